//! Results for R.

use std::ffi::c_void;

use extendr_api::{CanBeNA, Robj};
use extendr_ffi::{
    INTEGER, R_NamesSymbol, R_NilValue, R_UnwindProtect, REAL, Rboolean, Rf_allocMatrix,
    Rf_allocVector, Rf_mkCharLenCE, Rf_protect, Rf_setAttrib, Rf_unprotect, SET_STRING_ELT,
    SET_VECTOR_ELT, SEXP, SEXPTYPE, cetype_t,
};
use faer::Mat;

/// A result on its way to R. Unlike an `Robj`, it can be built on any thread.
pub enum Value {
    Null,
    Reals(Vec<f64>),
    Integers(Vec<i32>),
    Flags(Vec<i32>),
    Text(String),
    Matrix(Mat<f64>),
    /// With a name for each value, or with none.
    List(Vec<&'static str>, Vec<Value>),
}

/// A named list: `record! { loss: fit.loss, converged: fit.converged }`.
macro_rules! record {
    ($($name:ident: $value:expr),* $(,)?) => {
        $crate::value::Value::List(vec![$(stringify!($name)),*], vec![$($value.into()),*])
    };
}
pub(crate) use record;

/// Positions as R counts them.
pub fn positions(indices: impl IntoIterator<Item = usize>) -> Value {
    Value::Integers(indices.into_iter().map(|i| i as i32 + 1).collect())
}

/// A vector of one field of each item.
pub fn each<I, T>(items: &[I], field: impl Fn(&I) -> T) -> Vec<T> {
    items.iter().map(field).collect()
}

/// A list of resamples, with `NULL` for those that failed.
pub fn resampled<T>(results: Vec<Option<T>>, convert: fn(T) -> Value) -> Value {
    let values = results.into_iter().map(|result| result.map(convert).into());
    Value::List(Vec::new(), values.collect())
}

macro_rules! value_from {
    ($($type:ty => $convert:expr),* $(,)?) => {
        $(impl From<$type> for Value {
            fn from(value: $type) -> Self {
                $convert(value)
            }
        })*
    };
}

value_from! {
    f64 => |x| Value::Reals(vec![x]),
    usize => |x| Value::from(vec![x]),
    bool => |x| Value::from(vec![x]),
    String => Value::Text,
    Vec<f64> => Value::Reals,
    Vec<usize> => |x: Vec<usize>| Value::Integers(each(&x, |&count| count as i32)),
    Vec<bool> => |x: Vec<bool>| Value::Flags(each(&x, |&flag| flag.into())),
    Mat<f64> => Value::Matrix,
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Null, Into::into)
    }
}

/// When R cannot allocate, it jumps out past every destructor, and extendr would keep the parts
/// that it had made for ever. So R's own interface makes the copy, and R has the original dropped
/// whichever way it leaves.
impl From<Value> for Robj {
    fn from(value: Value) -> Self {
        unsafe extern "C" fn copy(value: *mut c_void) -> SEXP {
            unsafe { to_r(&*value.cast()) }
        }
        unsafe extern "C" fn release(value: *mut c_void, _jumped: Rboolean) {
            drop(unsafe { Box::from_raw(value.cast::<Value>()) });
        }
        let (value, token) = (Box::into_raw(Box::new(value)).cast(), std::ptr::null_mut());
        // SAFETY: R calls `release` once, after `copy`.
        unsafe {
            Robj::from_sexp(R_UnwindProtect(
                Some(copy),
                value,
                Some(release),
                value,
                token,
            ))
        }
    }
}

/// # Safety
/// This must be R's thread. The result is not protected. Nothing here may need dropping.
unsafe fn to_r(value: &Value) -> SEXP {
    unsafe {
        let vector = |kind, length: usize| Rf_allocVector(kind, length as isize);
        let with_reals = |out: SEXP, first: usize, values: &[f64]| {
            let (cells, missing) = (REAL(out).add(first), f64::na());
            for (k, &x) in values.iter().enumerate() {
                cells.add(k).write(if x.is_nan() { missing } else { x });
            }
            out
        };
        let with_integers = |out: SEXP, values: &[i32]| {
            let cells = INTEGER(out);
            (values.iter().enumerate()).for_each(|(k, &x)| cells.add(k).write(x));
            out
        };
        let strings = |texts: &[&str]| {
            let out = Rf_protect(vector(SEXPTYPE::STRSXP, texts.len()));
            for (k, text) in texts.iter().enumerate() {
                let (bytes, length) = (text.as_ptr().cast(), text.len() as i32);
                SET_STRING_ELT(
                    out,
                    k as isize,
                    Rf_mkCharLenCE(bytes, length, cetype_t::CE_UTF8),
                );
            }
            Rf_unprotect(1);
            out
        };
        match value {
            Value::Null => R_NilValue,
            Value::Reals(x) => with_reals(vector(SEXPTYPE::REALSXP, x.len()), 0, x),
            Value::Integers(x) => with_integers(vector(SEXPTYPE::INTSXP, x.len()), x),
            Value::Flags(x) => with_integers(vector(SEXPTYPE::LGLSXP, x.len()), x),
            Value::Text(text) => strings(&[text]),
            Value::Matrix(x) => {
                let out = Rf_allocMatrix(SEXPTYPE::REALSXP, x.nrows() as i32, x.ncols() as i32);
                (0..x.ncols()).fold(out, |out, j| {
                    with_reals(out, j * x.nrows(), x.col_as_slice(j))
                })
            }
            Value::List(names, values) => {
                let out = Rf_protect(vector(SEXPTYPE::VECSXP, values.len()));
                for (k, value) in values.iter().enumerate() {
                    SET_VECTOR_ELT(out, k as isize, to_r(value));
                }
                if !names.is_empty() {
                    Rf_setAttrib(out, R_NamesSymbol, strings(names));
                }
                Rf_unprotect(1);
                out
            }
        }
    }
}
