//! Reads the columns of a matrix or data frame where R keeps them.
//!
//! extendr protects every object that it touches, which would cost more than the screening itself
//! in a data frame of 40,000 columns. So this file reaches the columns through R's own interface.

use extendr_api::prelude::*;
use extendr_ffi::{
    R_DimNamesSymbol, R_DimSymbol, R_NilValue, Rf_allocMatrix, Rf_getAttrib, Rf_isObject,
    Rf_setAttrib, SEXPTYPE, TYPEOF, VECTOR_ELT,
};
use resem_core::Result;
use resem_core::data::alpha;
use resem_core::data::screen::{self, Column, Profile};
use resem_core::error::require_memory;

use crate::args::{Args, numbers};
use crate::factor::scaling;
use crate::job::run_now;
use crate::value::{Value, each, positions, record};

/// The columns `args$columns` of `table`, a matrix or a list of vectors, and their length.
fn columns<'a>(table: &'a Robj, args: &Args) -> Result<(Vec<Column<'a>>, usize)> {
    let (rows, length, is_list) = (args.get("rows")?, table.len(), table.is_list());
    let column = |&j: &usize| {
        // SAFETY: the borrow of `table` keeps it and its elements alive, and `j` is in bounds.
        let (vector, first) = unsafe {
            if is_list {
                assert!(j < length, "a column is out of bounds");
                (numbers(VECTOR_ELT(table.get(), j as isize)), 0)
            } else {
                (numbers(table.get()), j * rows)
            }
        };
        match vector.expect("a column holds numbers") {
            Column::Reals(cells) => Column::Reals(&cells[first..first + rows]),
            Column::Integers(cells) => Column::Integers(&cells[first..first + rows]),
        }
    };
    Ok((each(&args.indices("columns")?, column), rows))
}

// Which elements of a list are anything but bare numbers, and which have a variable label?
#[extendr]
fn columns_sort(table: List) -> Value {
    let label: Robj = sym!(label);
    let (mut special, mut labelled) = (Vec::new(), Vec::new());
    for j in 0..table.len() {
        // SAFETY: `table` protects its elements, and none of these calls allocates.
        unsafe {
            let column = VECTOR_ELT(table.get(), j as isize);
            let has = |name| Rf_getAttrib(column, name) != R_NilValue;
            let plain = matches!(TYPEOF(column), SEXPTYPE::REALSXP | SEXPTYPE::INTSXP);
            if !plain || Rf_isObject(column).into() || has(R_DimSymbol) {
                special.push(j + 1);
            }
            if has(label.get()) {
                labelled.push(j + 1);
            }
        }
    }
    record! { special: special, labelled: labelled }
}

#[extendr]
fn columns_screen(table: Robj, args: Robj) -> Value {
    run_now(args, |args| {
        let (columns, rows) = columns(&table, args)?;
        // The profiles, their copies for R, and one widened column.
        require_memory(16 * columns.len() + 3 * rows)?;
        let found = screen::screen(&columns);
        let (profiles, codes) = (&found.profiles, &found.codes);
        let copies = match args.get("copies")? {
            true => screen::find_copies(&columns, profiles),
            false => Vec::new(),
        };
        let which = |test: fn(&Profile) -> bool| {
            positions((0..profiles.len()).filter(|&j| test(&profiles[j])))
        };
        Ok(record! {
            low: each(profiles, |profile| profile.low),
            high: each(profiles, |profile| profile.high),
            missing: each(profiles, |profile| profile.missing),
            flat: which(|profile| profile.low >= profile.high),
            whole: which(|profile| profile.whole),
            rising: which(|profile| profile.rising),
            invalid_row: positions(found.invalid.iter().map(|cell| cell.0)),
            invalid_column: positions(found.invalid.iter().map(|cell| cell.1)),
            copy: positions(copies.iter().map(|pair| pair.0)),
            original: positions(copies.iter().map(|pair| pair.1)),
            code_column: positions(codes.iter().map(|code| code.column)),
            code_value: each(codes, |code| code.value),
        })
    })
}

#[extendr]
fn columns_spread(table: Robj, args: Robj) -> Value {
    run_now(args, |args| {
        Ok(each(&columns(&table, args)?.0, |&column| screen::spread(column)).into())
    })
}

#[extendr]
fn columns_missing_by_row(table: Robj, args: Robj) -> Value {
    run_now(args, |args| {
        let (columns, rows) = columns(&table, args)?;
        require_memory(rows * (3 + columns.len() / 64))?;
        let counts = screen::missing_by_row(&columns, rows);
        Ok(Value::Integers(counts))
    })
}

// Cronbach's alpha of the columns, raw and standardized. A negative `scale` reverses an item.
#[extendr]
fn columns_alpha(table: Robj, args: Robj) -> Value {
    run_now(args, |args| {
        let (columns, rows) = columns(&table, args)?;
        require_memory(rows * (5 + columns.len() / 64))?;
        let alphas = alpha::keyed(&columns, rows, &scaling(args)?);
        Ok(Value::Reals(alphas.into()))
    })
}

// The columns as one double matrix. R has asked `memory_probe()` for the room.
#[extendr]
fn columns_gather(table: Robj, args: Robj, dimnames: Robj) -> Robj {
    // SAFETY: R protects the arguments of a call. extendr lets go of them while the matrix is made,
    // or a failure would keep them for ever. `gather` writes each cell.
    unsafe {
        let [table, args, dimnames] = [table, args, dimnames].map(|argument| argument.get());
        let shape = |args: Args| Ok((args.get::<usize>("rows")?, args.indices("columns")?.len()));
        let shape: Result<_> = shape(Args::borrow(args));
        let (rows, width) = shape.expect("R gives the shape");
        let mut out = Robj::from_sexp(Rf_allocMatrix(SEXPTYPE::REALSXP, rows as i32, width as i32));
        let (table, args) = (Robj::from_sexp(table), Args::borrow(args));
        let (columns, _) = columns(&table, &args).expect("R gives the columns");
        let blank = args.indices("blank").expect("R gives the blank columns");
        screen::gather(
            &columns,
            &blank,
            out.as_real_slice_mut().expect("it holds doubles"),
        );
        Rf_setAttrib(out.get(), R_DimNamesSymbol, dimnames);
        out
    }
}

#[extendr]
fn memory_probe(args: Robj) -> Value {
    run_now(args, |args| {
        require_memory(args.get("doubles")?).map(|()| Value::Null)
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
