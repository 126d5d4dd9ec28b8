# Checks of the cells, which Rust makes in one pass, and the matrix that the engines read.

column_args <- function(table, columns, ...) {
  list(rows = table$rows, columns = columns, ...)
}

# The findings refer to positions within `columns`. Identical columns are sought only with `copies`.
profile_columns <- function(table, columns, copies = FALSE) {
  rust_value(columns_screen(table$cells, column_args(table, columns, copies = copies)))
}

# The same, but Inf and NaN stop.
screen_columns <- function(table, columns, copies = FALSE) {
  found <- profile_columns(table, columns, copies)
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
