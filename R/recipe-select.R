# Columns by name, and by a tidyselect expression.

# The names of the columns that a quosure selects. `argument` is the one that it came in.
select_columns <- function(data, selection, argument) {
  table <- as_table(observed_data(data))
  table$names[select_positions(table, selection, argument)]
}

# NULL if the selection is NULL, which a wrapper may pass on as a variable.
select_positions <- function(table, selection, argument = "items") {
  expr <- rlang::quo_get_expr(selection)
  variable <- is.symbol(expr) && !as.character(expr) %in% table$names
  if (variable) {
    expr <- get0(as.character(expr), rlang::quo_get_env(selection), ifnotfound = expr)
  }
  if (is.null(expr)) {
    return(NULL)
  }
  # Only predicates, as in where(), look at the cells.
  columns <- if (is.list(table$cells)) {
    table$cells
  } else if ("where" %in% all.names(rlang::quo_squash(selection))) {
    unclass(matrix_frame(table$cells))
  } else {
    vector("list", length(table$names))
  }
  # A vector of names or positions is a documented selection, also without all_of().
  rlang::local_options(lifecycle_verbosity = "quiet")
  tryCatch(
    unique(unname(tidyselect::eval_select(selection, stats::setNames(columns, table$names)))),
    error = function(cause) {
      abort_resem("items", "{.arg {argument}} must select columns of {.arg data}.", parent = cause)
    }
  )
}

# Does a selection name its columns? One that only says what to leave out, or what kind of
# column to take, leaves the rest to be screened as with no selection.
names_columns <- function(expr) {
  if (rlang::is_call(expr, c("everything", "where")) || rlang::is_call(expr, c("-", "!"), n = 1)) {
    FALSE
  } else if (rlang::is_call(expr, c("c", "(", "&", "|"))) {
    any(vapply(as.list(expr)[-1], names_columns, NA))
  } else {
    !is.null(expr) && !(is.numeric(expr) && isTRUE(all(expr < 0)))
  }
}

# An expression that selects these `columns` again, and needs no variable of the user's.
lasting_selection <- function(names, columns, named) {
  if (named) {
    names[columns]
  } else if (length(columns) < length(names)) {
    call("-", call("any_of", names[-columns]))
  }
}

match_columns <- function(table, names) {
  if (identical(names, table$names)) {
    return(seq_along(names))
  }
  columns <- match(names, table$names)
  if (anyNA(columns)) {
    abort_resem("items", c(
      "The data lack the {cli::qty(sum(is.na(columns)))}column{?s}
       {listing(names[is.na(columns)])}.",
      i = if (table$unnamed) "Columns are matched by name, and these data have no names."
    ))
  }
  columns
}
