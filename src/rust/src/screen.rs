//! Reads the columns of a matrix or data frame where R keeps them.
//!
//! extendr protects every object that it touches, which would cost more than the screening itself
//! in a data frame of 40,000 columns. So this file reaches the columns through R's own interface.

use extendr_api::prelude::*;
use extendr_ffi::{
    INTEGER, R_DimSymbol, R_NilValue, REAL, Rf_allocMatrix, Rf_getAttrib, Rf_isObject, SEXP,
    SEXPTYPE, TYPEOF, VECTOR_ELT, XLENGTH,
};
use resem_core::data::alpha;
use resem_core::data::scaling::Scaling;
use resem_core::data::screen::{self, Column, Profile};
use resem_core::error::require_memory;

use crate::convert::{Args, Value, record};
use crate::job::run_now;

/// The cells of a double, integer or logical vector.
///
/// # Safety
/// `vector` must stay alive and unchanged for as long as the result is used.
unsafe fn cells<'a>(vector: SEXP) -> Option<Column<'a>> {
    use std::slice::from_raw_parts;
    unsafe {
        let length = || XLENGTH(vector) as usize;
        match TYPEOF(vector) {
            SEXPTYPE::REALSXP | SEXPTYPE::INTSXP | SEXPTYPE::LGLSXP if length() == 0 => {
                Some(Column::Reals(&[]))
            }
            SEXPTYPE::REALSXP => Some(Column::Reals(from_raw_parts(REAL(vector), length()))),
            SEXPTYPE::INTSXP | SEXPTYPE::LGLSXP => {
                Some(Column::Integers(from_raw_parts(INTEGER(vector), length())))
            }
            _ => None,
        }
    }
}

/// The columns `args$columns` of `table`, a matrix or a list of vectors, with `args$rows` cells.
fn columns<'a>(table: &'a Robj, args: &Args) -> Vec<Column<'a>> {
    let (rows, length, is_list) = (args.count("rows"), table.len(), table.is_list());
    let column = |j: usize| {
        // SAFETY: the borrow of `table` keeps it and its elements alive, and `j` is in bounds.
        let (vector, first) = unsafe {
            if is_list {
                assert!(j < length, "a column is out of bounds");
                (cells(VECTOR_ELT(table.get(), j as isize)), 0)
            } else {
                (cells(table.get()), j * rows)
            }
        };
        match vector.expect("a column holds numbers") {
            Column::Reals(cells) => Column::Reals(&cells[first..first + rows]),
            Column::Integers(cells) => Column::Integers(&cells[first..first + rows]),
        }
    };
    args.indices("columns").into_iter().map(column).collect()
}

/// Positions as R counts them.
fn positions(indices: impl Iterator<Item = usize>) -> Vec<usize> {
    indices.map(|i| i + 1).collect()
}

// Which elements of a list are anything but bare numbers, and which have a variable label?
#[extendr]
fn columns_sort(table: List) -> Robj {
    let label: Robj = sym!(label);
    let (mut special, mut labelled) = (Vec::new(), Vec::new());
    for j in 0..table.len() {
        // SAFETY: `table` protects its elements, and none of these calls allocates.
        unsafe {
            let column = VECTOR_ELT(table.get(), j as isize);
            let has = |name| Rf_getAttrib(column, name) != R_NilValue;
            let numbers = matches!(TYPEOF(column), SEXPTYPE::REALSXP | SEXPTYPE::INTSXP);
            if !numbers || Rf_isObject(column).into() || has(R_DimSymbol) {
                special.push(j + 1);
            }
            if has(label.get()) {
                labelled.push(j + 1);
            }
        }
    }
    record! { special: special, labelled: labelled }.into()
}

#[extendr]
fn columns_screen(table: Robj, args: Robj) -> Robj {
    run_now(args, |args| {
        // The profiles, their copies for R, and one widened column.
        require_memory(16 * args.count("width") + 3 * args.count("rows"))?;
        let found = screen::screen(&columns(&table, args));
        let profiles = &found.profiles;
        let each = |read: fn(&Profile) -> f64| profiles.iter().map(read).collect::<Vec<_>>();
        let which = |test: fn(&Profile) -> bool| {
            positions((0..profiles.len()).filter(|&j| test(&profiles[j])))
        };
        let codes = &found.codes;
        Ok(record! {
            low: each(|profile| profile.low),
            high: each(|profile| profile.high),
            missing: profiles.iter().map(|profile| profile.missing).collect::<Vec<_>>(),
            flat: which(|profile| profile.low >= profile.high),
            whole: which(|profile| profile.whole),
            rising: which(|profile| profile.rising),
            invalid_row: positions(found.invalid.iter().map(|cell| cell.0)),
            invalid_column: positions(found.invalid.iter().map(|cell| cell.1)),
            copy: positions(found.copies.iter().map(|pair| pair.0)),
            original: positions(found.copies.iter().map(|pair| pair.1)),
            code_column: positions(codes.iter().map(|code| code.column)),
            code_value: codes.iter().map(|code| code.value).collect::<Vec<_>>(),
        })
    })
}

#[extendr]
fn columns_spread(table: Robj, args: Robj) -> Robj {
    run_now(args, |args| {
        let spreads = columns(&table, args).into_iter().map(screen::spread);
        Ok(Value::Reals(spreads.collect()))
    })
}

#[extendr]
fn columns_missing_by_row(table: Robj, args: Robj) -> Robj {
    run_now(args, |args| {
        let rows = args.count("rows");
        require_memory(rows * (3 + args.counts("columns").len() / 64))?;
        let counts = screen::missing_by_row(&columns(&table, args), rows);
        Ok(Value::Integers(counts))
    })
}

// Cronbach's alpha of the columns, raw and standardized. A negative `scale` reverses an item.
#[extendr]
fn columns_alpha(table: Robj, args: Robj) -> Robj {
    run_now(args, |args| {
        let rows = args.count("rows");
        require_memory(rows * (5 + args.counts("columns").len() / 64))?;
        let (center, scale) = (args.reals("center"), args.reals("scale"));
        let alphas = alpha::keyed(&columns(&table, args), rows, &Scaling { center, scale });
        Ok(Value::Reals(alphas.into()))
    })
}

// The columns as one double matrix. R has asked `memory_probe()` for the room.
#[extendr]
fn columns_gather(table: Robj, args: Robj, dimnames: Robj) -> Robj {
    let args = Args::new(args);
    let columns = columns(&table, &args);
    let (rows, width) = (args.count("rows") as i32, columns.len() as i32);
    // SAFETY: `from_sexp` protects the new matrix, and `gather` writes each of its cells.
    let mut out = unsafe { Robj::from_sexp(Rf_allocMatrix(SEXPTYPE::REALSXP, rows, width)) };
    let cells = out.as_real_slice_mut().expect("the matrix holds doubles");
    screen::gather(&columns, &args.indices("blank"), cells);
    out.set_attrib(dimnames_symbol(), dimnames)
        .expect("there is a name for each row");
    out
}

#[extendr]
fn memory_probe(args: Robj) -> Robj {
    run_now(args, |args| {
        require_memory(args.count("doubles")).map(|()| Value::Null)
    })
}

extendr_module! {
    mod screen;
    fn columns_sort;
    fn columns_screen;
    fn columns_spread;
    fn columns_missing_by_row;
    fn columns_alpha;
    fn columns_gather;
    fn memory_probe;
}
