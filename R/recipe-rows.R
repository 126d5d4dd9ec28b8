# Raw data: the columns that can be items, and the rows that count.

# Chooses the items among `columns`, and the rows that count.
read_rows <- function(table, columns, named, codes, missing, most_variable) {
  left_out <- NULL
  if (named) {
    check_numbers(table$read, table$rows)
  } else if (length(table$kinds) > 0) {
    check_text(table$read, table$rows)
    reasons <- c(text = "text", factor = "unordered factor", date = "date", other = "not numbers")
    other <- table$kinds[table$kinds %in% names(reasons)]
    left_out <- leave_out(NULL, names(other), reasons[other])
    columns <- columns[!table$names[columns] %in% names(other)]
  }
  found <- screen_columns(table, columns, copies = TRUE)
  unfit <- unfit_columns(table, columns, found, named)
  left_out <- leave_out(left_out, table$names[columns[unfit]], names(unfit), named)
  kept <- if (length(unfit) > 0) seq_along(columns)[-unfit] else seq_along(columns)
  check_text_answers(table, length(kept))
  if (length(kept) < 2 && !named) {
    check_separator(table)
  }
  check_item_count(length(kept), left_out)
  check_codes(table, columns, found, codes, exempt = unfit)
  less_variable <- max(length(kept) - most_variable %||% Inf, 0)
  if (less_variable > 0) {
    kept <- kept[most_variable_columns(table, columns[kept], most_variable)]
  }
  rows <- count_rows(table, columns[kept], found$missing[kept], missing)
  values <- gather_columns(table, columns[kept], rows$blank)
  flat <- if (length(rows$blank) > 0) screen_columns(as_table(values), seq_along(kept))$flat
  if (length(flat) > 0) {
    flat_names <- table$names[columns[kept[flat]]]
    left_out <- leave_out(left_out, flat_names, "constant in the complete rows", named)
    kept <- kept[-flat]
    check_item_count(length(kept), left_out)
    rows <- count_rows(table, columns[kept], found$missing[kept], missing)
    values <- gather_columns(table, columns[kept], rows$blank)
  }
  c(rows, list(
    values = values, columns = columns[kept], left_out = left_out, less_variable = less_variable,
    copies = copies_among(table$names[columns], found, kept),
    ratings = if (codes$check) ratings_among(found, kept)
  ))
}

# The positions among the screened `columns` that are no items, named by the reason.
unfit_columns <- function(table, columns, found, named) {
  empty <- found$missing[found$flat] == table$rows
  reasons <- list(
    "Qualtrics metadata" = if (!named) find_metadata(table, columns),
    date = if (!named) find_day_numbers(table, columns, found),
    "row identifier" = if (!named) find_identifiers(table, columns, found),
    constant = found$flat[!empty],
    "all missing" = found$flat[empty]
  )
  unfit <- unlist(reasons, use.names = FALSE)
  if (length(unfit) > 0) {
    stats::setNames(unfit, rep(names(reasons), lengths(reasons)))[!duplicated(unfit)]
  }
}

# Adds columns to those left out. It is an error if the user has `named` them as items.
leave_out <- function(left_out, names, reasons, named = FALSE) {
  if (length(names) == 0) {
    return(left_out)
  }
  more <- stats::setNames(rep_len(reasons, length(names)), names)
  if (named) {
    abort_resem("items", c(
      "An item must vary, unlike {describe_left_out(more)}.",
      i = "Take {cli::qty(length(more))}{?it/them} out of {.arg items}."
    ))
  }
  c(left_out, more)
}

check_item_count <- function(count, left_out) {
  if (count < 2) {
    abort_resem("too_small", c(
      "{.arg data} must have at least 2 items, not {count}.",
      i = if (length(left_out) > 0) "Not used as items: {describe_left_out(left_out)}.",
      i = if ("unordered factor" %in% left_out) "A factor is an item only if it is ordered."
    ))
  }
}

# `gaps` counts the missing cells of each of `columns`. `blank` lists the rows to delete.
count_rows <- function(table, columns, gaps, missing) {
  listwise <- missing == "listwise"
  by_row <- if (if (listwise) any(gaps > 0) else all(gaps > 0)) missing_by_row(table, columns, gaps)
  empty <- sum(by_row == length(columns))
  blank <- if (listwise) which(by_row > 0) else integer()
  n_obs <- table$rows - max(empty, length(blank))
  if (n_obs < 3) {
    abort_resem("too_small", c(
      "{.arg data} must have at least 3 rows {if (listwise) 'without missing values' else
       'with values'}, not {n_obs}.",
      i = if (listwise) "The default, {.code missing = \"available\"}, uses incomplete rows too."
    ))
  }
  list(
    n_obs = n_obs, blank = blank, empty_rows = empty, deleted_rows = length(blank),
    missing_cells = if (listwise) 0 else sum(as.double(gaps)) - as.double(empty) * length(columns)
  )
}

# The name of the earlier item that each item repeats, under its own name.
copies_among <- function(names, found, kept) {
  if (length(found$copy) > 0) {
    both <- found$copy %in% kept & found$original %in% kept
    stats::setNames(names[found$original[both]], names[found$copy[both]])
  }
}
