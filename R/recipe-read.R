# The one path from users' data to a double matrix. See ?resem_data for its rules.

# Returns `values` (rows x items, NA where missing) and `spec`, which says how they were read.
# `items` is a quosure.
prepare_items <- function(data, items, missing = "available", n_obs = NULL, missing_codes = NULL,
                       most_variable = NULL) {
  missing <- check_choice(missing, c("available", "listwise"))
  most_variable <- if (!is.null(most_variable)) check_count(most_variable, 2)
  table <- as_table(if (!base::missing(data)) data)
  codes <- read_missing_codes(missing_codes, table$names)
  everything <- rlang::quo_is_null(items) || selects_null(table, items)
  columns <- if (everything) seq_along(table$names) else select_items(table, items)
  named <- !everything && names_columns(rlang::quo_get_expr(items))
  if (is.null(n_obs)) {
    check_raw_data(table)
    table <- read_columns(table, columns, codes)
    read <- read_rows(table, columns, named, codes, missing, most_variable)
  } else {
    read <- read_covariance(table, columns, named, n_obs, most_variable)
  }
  spec <- input_spec(table, read, codes, missing, covariance = !is.null(n_obs))
  if (inherits(data, "mids")) {
    spec$imputations <- as.integer(data$m)
    read$values <- bake_items(spec, data)
  }
  note_input(spec, table)
  note_assay(data)
  list(values = read$values, spec = spec)
}

input_spec <- function(table, read, codes, missing, covariance) {
  items <- table$names[read$columns]
  labels <- table$labels[read$columns]
  ordered <- table$read[table$kinds == "ordered"]
  list(
    items = items,
    labels = if (!all(is.na(labels))) stats::setNames(labels, items),
    n_obs = read$n_obs,
    n_rows = if (covariance) 0L else table$rows,
    covariance = covariance,
    imputations = 1L,
    missing = missing,
    missing_cells = read$missing_cells %||% 0,
    coded_cells = count_coded(table, read$columns),
    empty_rows = read$empty_rows %||% 0L,
    deleted_rows = read$deleted_rows %||% 0L,
    left_out = read$left_out,
    less_variable = read$less_variable,
    copies = read$copies,
    codes = codes,
    levels = if (length(ordered) > 0) lapply(ordered, `[[`, "levels"),
    ratings = read$ratings,
    unnamed_width = if (table$unnamed) length(table$names)
  )
}

check_raw_data <- function(table) {
  if (looks_like_covariance(table)) {
    abort_resem("covariance", c(
      "{.arg data} looks like a correlation or covariance matrix.",
      i = "Give its sample size as {.arg n_obs}, or pass the raw data."
    ))
  }
  sets <- if (is.list(table$cells)) table$cells[[".imp"]]
  if (length(unique(sets)) > 1) {
    abort_resem("data", c(
      "{.arg data} holds several imputations, whose rows would count as different people.",
      i = "Pass the object that {.fn mice::mice} returned, or make one with {.fn mice::as.mids}."
    ))
  }
  if (table$rows < 3) {
    abort_resem("too_small", "{.arg data} must have at least 3 rows, not {table$rows}.")
  }
}

# The matrix of a fit's items, from its own data or from new data. Imputations are stacked.
bake_items <- function(spec, data) {
  if (inherits(data, "mids")) {
    check_size(nrow(data$data) * as.double(data$m), length(spec$items))
    check_memory(2 * nrow(data$data) * data$m * length(spec$items))
    sets <- lapply(seq_len(data$m), function(set) table_values(spec, as_table(data, set)))
    return(do.call(rbind, sets))
  }
  table_values(spec, as_table(as_rows(data)))
}

table_values <- function(spec, table) {
  if (table$unnamed && length(table$names) != (spec$unnamed_width %||% length(table$names))) {
    abort_resem("items", "Without names, the data must have the {spec$unnamed_width} columns that
                          the model was fitted to, not {length(table$names)}.")
  }
  columns <- match_columns(table, spec$items)
  if (spec$covariance && looks_like_covariance(table)) {
    return(covariance_values(table, columns))
  }
  table <- read_columns(table, columns, spec$codes, spec$levels)
  check_text(table)
  check_readable(table)
  found <- screen_columns(table, columns)
  check_new_codes(spec, found)
  incomplete <- spec$missing == "listwise" && any(found$missing > 0)
  blank <- if (incomplete) which(missing_by_row(table, columns, found$missing) > 0) else integer()
  gather_columns(table, columns, blank)
}
