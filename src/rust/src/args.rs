//! Arguments from R. R has checked them, so one of the wrong type is a fault in resem.

use std::ffi::CStr;
use std::slice::from_raw_parts;

use extendr_ffi::{
    DATAPTR_RO, R_CHAR, R_NamesSymbol, R_NilValue, Rf_getAttrib, Rf_ncols, Rf_nrows, SEXP,
    SEXPTYPE, STRING_ELT, TYPEOF, VECTOR_ELT, XLENGTH,
};
use faer::MatRef;
use resem_core::data::screen::Column;
use resem_core::{Error, Result};

/// An R value whose vectors are borrowed. Unlike R's own objects, it can be read on any thread.
pub enum Args<'a> {
    Null,
    /// With the numbers of rows and columns.
    Numbers(Column<'a>, usize, usize),
    Text(&'a str),
    List(Vec<(&'a str, Args<'a>)>),
    Other,
}

/// The cells of a double, integer or logical vector.
///
/// # Safety
/// `vector` must stay alive and unchanged for `'a`, and this must be R's thread.
pub unsafe fn numbers<'a>(vector: SEXP) -> Option<Column<'a>> {
    use SEXPTYPE::{INTSXP, LGLSXP, REALSXP};
    unsafe {
        let length = || XLENGTH(vector) as usize;
        Some(match TYPEOF(vector) {
            REALSXP | INTSXP | LGLSXP if length() == 0 => Column::Reals(&[]),
            REALSXP => Column::Reals(from_raw_parts(DATAPTR_RO(vector).cast(), length())),
            INTSXP | LGLSXP => {
                Column::Integers(from_raw_parts(DATAPTR_RO(vector).cast(), length()))
            }
            _ => return None,
        })
    }
}

impl<'a> Args<'a> {
    /// # Safety
    /// As for [`numbers`]. R neither moves a vector nor changes one that a live list refers to.
    pub unsafe fn borrow(value: SEXP) -> Self {
        unsafe {
            let text = |strings, k| CStr::from_ptr(R_CHAR(STRING_ELT(strings, k))).to_str();
            match TYPEOF(value) {
                SEXPTYPE::NILSXP => Self::Null,
                SEXPTYPE::STRSXP if XLENGTH(value) == 1 => {
                    text(value, 0).map_or(Self::Other, Self::Text)
                }
                SEXPTYPE::VECSXP => {
                    let names = Rf_getAttrib(value, R_NamesSymbol);
                    let name = |k| (names != R_NilValue).then(|| text(names, k).ok()).flatten();
                    let field = |k| (name(k).unwrap_or(""), Self::borrow(VECTOR_ELT(value, k)));
                    Self::List((0..XLENGTH(value)).map(field).collect())
                }
                _ => numbers(value).map_or(Self::Other, |cells| {
                    Self::Numbers(cells, Rf_nrows(value) as usize, Rf_ncols(value) as usize)
                }),
            }
        }
    }

    /// The field `name` of a list. As an `Option`, it may be absent or `NULL`.
    pub fn get<T: Read<'a>>(&'a self, name: &str) -> Result<T> {
        let field = match self {
            Self::List(fields) => fields.iter().find(|field| field.0 == name),
            _ => None,
        };
        T::read(field.map_or(&Self::Null, |field| &field.1)).ok_or_else(|| mismatch(name))
    }

    pub fn get_or<T: Read<'a>>(&'a self, name: &str, default: T) -> Result<T> {
        Ok(self.get::<Option<T>>(name)?.unwrap_or(default))
    }

    /// Reads each element of the list `name`.
    pub fn each<T>(&self, name: &str, read: impl Fn(&Args) -> Result<T>) -> Result<Vec<T>> {
        let elements: &[(&str, Args)] = self.get(name)?;
        elements.iter().map(|element| read(&element.1)).collect()
    }

    pub fn list(&'a self, name: &str) -> Result<&'a Self> {
        self.get(name)
    }

    /// Positions that R counts from 1, counted from 0.
    pub fn indices(&self, name: &str) -> Result<Vec<usize>> {
        let positions = self.get::<Vec<usize>>(name)?.into_iter();
        positions
            .map(|i| i.checked_sub(1).ok_or_else(|| mismatch(name)))
            .collect()
    }

    pub fn seed(&self) -> Result<u64> {
        Ok(self.get::<f64>("seed")? as i64 as u64)
    }
}

fn mismatch(name: &str) -> Error {
    Error::Internal(format!(
        "argument `{name}` is missing or has the wrong type"
    ))
}

/// The error for a string that is none of a setting's choices, as in an object that was edited.
pub fn unknown(name: &str, value: &str) -> Error {
    Error::Argument(format!("This version of resem has no {name} \"{value}\"."))
}

/// A type that an argument can have.
pub trait Read<'a>: Sized {
    fn read(value: &'a Args<'a>) -> Option<Self>;
}

macro_rules! readers {
    ($($type:ty: $pattern:pat => $read:expr),* $(,)?) => {
        $(impl<'a> Read<'a> for $type {
            fn read(value: &'a Args<'a>) -> Option<Self> {
                match value {
                    $pattern => $read,
                    _ => None,
                }
            }
        })*
    };
}

readers! {
    &'a Args<'a>: list @ Args::List(_) => Some(list),
    &'a [(&'a str, Args<'a>)]: Args::List(fields) => Some(fields),
    &'a str: Args::Text(text) => Some(text),
    MatRef<'a, f64>: Args::Numbers(Column::Reals(cells), rows, columns) =>
        Some(MatRef::from_column_major_slice(cells, *rows, *columns)),
    // `NA` becomes NaN.
    Vec<f64>: Args::Numbers(cells, ..) => Some(cells.to_reals().into_owned()),
    Vec<usize>: Args::Numbers(cells, ..) => cells.to_reals().iter().map(|&x| count(x)).collect(),
    f64: Args::Numbers(cells, 1, 1) => Some(cells.to_reals()[0]),
    usize: Args::Numbers(cells, 1, 1) => count(cells.to_reals()[0]),
    bool: Args::Numbers(cells, 1, 1) => count(cells.to_reals()[0]).map(|flag| flag > 0),
}

impl<'a, T: Read<'a>> Read<'a> for Option<T> {
    fn read(value: &'a Args<'a>) -> Option<Self> {
        match value {
            Args::Null => Some(None),
            _ => T::read(value).map(Some),
        }
    }
}

fn count(x: f64) -> Option<usize> {
    (x >= 0.0).then_some(x as usize)
}
