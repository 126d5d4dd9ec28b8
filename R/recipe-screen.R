# Checks of the cells, which Rust makes in one pass, and the matrix that the engines read.

column_args <- function(table, columns, ...) {
  list(rows = table$rows, width = length(columns), columns = columns, ...)
}

# The findings refer to positions within `columns`. Inf and NaN stop here.
screen_columns <- function(table, columns) {
  found <- rust_value(columns_screen(table$cells, column_args(table, columns)))
  if (length(found$invalid_row) > 0) {
    row <- found$invalid_row[1]
    bad <- columns[found$invalid_column]
    value <- gather_columns(table, bad[1])[row] # nolint: object_usage_linter.
    abort_resem("not_finite", c(
      "Row {row} of column {listing(table$names[bad[1]])} is {value}.",
      x = if (length(bad) > 1) "Inf or NaN is also in {listing(table$names[bad[-1]])}.",
      i = "Correct such cells, or set them to NA. They often come from 0 / 0 or log(0)."
    ))
  }
  found
}

# `exempt` columns, and those with codes of their own, may hold any value.
check_codes <- function(table, columns, found, codes, exempt = NULL, to = "") {
  labelled <- lapply(table$read, `[[`, "no_answers")
  values <- c(found$code_value, unlist(labelled, use.names = FALSE))
  if (!codes$check || length(values) == 0) {
    return()
  }
  names <- c(table$names[columns[found$code_column]], rep(names(labelled), lengths(labelled)))
  suspect <- !names %in% c(table$names[columns[exempt]], names(codes$columns))
  if (any(suspect)) {
    values <- unique(values[suspect])
    declared <- deparse1(c(codes$all, values)) # nolint: object_usage_linter.
    abort_resem("missing_code", c(
      "{listing(values, quote = FALSE)} in {listing(unique(names[suspect]))} may be
       {cli::qty(length(values))}{?a code/codes} for a missing answer.",
      i = "If so, set those cells to NA, or pass {.code missing_codes = {declared}}{to}.",
      i = "If they are real values, pass {.code missing_codes = FALSE}{to}."
    ))
  }
}

# The numeric variables of a structural model, whose `codes` are those of the fit.
check_covariate_codes <- function(frame, codes) {
  numeric <- Filter(function(x) is.numeric(x) && is.null(dim(x)), unclass(frame))
  if (codes$check && length(numeric) > 0) {
    table <- as_table(new_frame(lapply(numeric, function(x) replace(x, !is.finite(x), NA))))
    columns <- seq_along(numeric)
    check_codes(table, columns, screen_columns(table, columns), codes, to = " to resem_fit()")
  }
}

# New data may be a single row, so its values are judged by the answers that the fit saw.
check_new_codes <- function(spec, found) {
  ratings <- spec$ratings
  extreme <- ifelse(found$high[ratings] >= 66, found$high[ratings], found$low[ratings])
  far <- is.finite(extreme) & abs(extreme) >= 66
  if (any(far)) {
    abort_resem("missing_code", c(
      "{listing(unique(extreme[far]), quote = FALSE)} in {listing(spec$items[ratings[far]])} is far
       outside the answers that the model was fitted to.",
      i = "If it is a code for a missing answer, set those cells to NA."
    ))
  }
}

# `missing` counts the missing cells of each of `columns`.
missing_by_row <- function(table, columns, missing) {
  rust_value(columns_missing_by_row(table$cells, column_args(table, columns[missing > 0])))
}

# The rows that `blank` lists are NA throughout. A double matrix that needs no change is not copied.
gather_columns <- function(table, columns, blank = integer()) {
  cells <- table$cells
  plain <- is.double(cells) & !is.object(cells) & length(blank) == 0
  if (plain && length(columns) == ncol(cells) && !is.unsorted(columns)) {
    return(cells)
  }
  check_memory((table$rows + 4) * length(columns))
  dimnames <- if (!is.null(table$row_names)) list(table$row_names, NULL)
  columns_gather(cells, column_args(table, columns, blank = blank), dimnames)
}

# Positions, in their own order, of the `count` columns with the largest standard deviations.
most_variable_columns <- function(table, columns, count) {
  spread <- rust_value(columns_spread(table$cells, column_args(table, columns)))
  sort(order(spread, decreasing = TRUE)[seq_len(count)])
}
