# The recipe of a fit's items, which the engines read as one double matrix.

# Returns the `recipe`, and the `values`: rows by items, with NA where a cell is missing and with
# imputations stacked. `items` is a quosure.
prepare_items <- function(data, items, missing = "available", n_obs = NULL, missing_codes = NULL,
                          most_variable = NULL) {
  missing <- check_choice(missing, c("available", "listwise"))
  most_variable <- if (!is.null(most_variable)) check_count(most_variable, 2)
  table <- as_table(imputed_sets(if (!base::missing(data)) data, 1)[[1]])
  recipe <- new_recipe(data, missing_codes)
  columns <- select_positions(table, items)
  named <- !is.null(columns) && names_columns(rlang::quo_get_expr(items))
  columns <- columns %||% seq_along(table$names)
  if (is.null(n_obs)) {
    check_rows(table)
    table <- read_columns(table, columns, recipe$codes)
    read <- read_rows(table, columns, named, recipe$codes, missing, most_variable)
  } else {
    read <- read_covariance(table, columns, named, n_obs, most_variable)
  }
  recipe <- c(recipe, describe_items(table, read), list(
    selection = lasting_selection(table$names, columns, named), most_variable = most_variable,
    missing = missing, covariance = !is.null(n_obs), imputations = count_sets(data)
  ))
  note_items(recipe, table)
  list(recipe = recipe, values = if (is_imputed(data)) bake_items(recipe, data) else read$values)
}

# What reading has shown of the items and the rows.
describe_items <- function(table, read) {
  items <- table$names[read$columns]
  labels <- table$labels[read$columns]
  ordered <- table$read[table$kinds == "ordered"]
  list(
    items = items,
    labels = if (!all(is.na(labels))) stats::setNames(labels, items),
    levels = if (length(ordered) > 0) lapply(ordered, `[[`, "levels"),
    ratings = read$ratings,
    unnamed_width = if (table$unnamed) length(table$names),
    left_out = read$left_out,
    less_variable = read$less_variable,
    copies = read$copies,
    n_obs = read$n_obs,
    missing_cells = read$missing_cells %||% 0,
    coded_cells = count_coded(table, read$columns),
    empty_rows = read$empty_rows %||% 0L,
    deleted_rows = read$deleted_rows %||% 0L
  )
}

# The arguments with which prepare_items() learns this recipe again.
recipe_arguments <- function(recipe) {
  list(
    missing = recipe$missing, n_obs = if (recipe$covariance) recipe$n_obs,
    missing_codes = codes_argument(recipe$codes), most_variable = recipe$most_variable
  )
}

# Stops unless the rows of `data` are a sample of different people.
check_sample <- function(data) {
  if (!is_assay(data)) check_rows(as_table(observed_data(data)))
}

check_rows <- function(table) {
  if (looks_like_covariance(table)) {
    abort_resem("covariance", c(
      "{.arg data} looks like a correlation or covariance matrix.",
      i = "Pass the raw data, or give {.fn resem_fit} the matrix with its sample size as
           {.arg n_obs}."
    ))
  }
  check_unstacked(table)
  if (table$rows < 3) {
    abort_resem("too_small", "{.arg data} must have at least 3 rows, not {table$rows}.")
  }
}

# The matrix of a recipe's items in any data. Imputations are stacked.
bake_items <- function(recipe, data) {
  if (is_imputed(data)) {
    check_memory(3 * nrow(data$data) * data$m * length(recipe$items))
    return(do.call(rbind, lapply(imputed_sets(data), bake_items, recipe = recipe)))
  }
  table <- as_table(as_rows(data), recipe$assay)
  if (table$unnamed && length(table$names) != (recipe$unnamed_width %||% length(table$names))) {
    abort_resem("items", "Without names, the data must have the {recipe$unnamed_width} columns that
                          the model was fitted to, not {length(table$names)}.")
  }
  columns <- match_columns(table, recipe$items)
  if (recipe$covariance && looks_like_covariance(table)) {
    return(covariance_values(table, columns))
  }
  table <- read_columns(table, columns, recipe$codes, as.list(recipe$levels))
  check_numbers(table$read, table$rows)
  found <- screen_columns(table, columns)
  check_new_codes(recipe$items, found, recipe$ratings)
  incomplete <- recipe$missing == "listwise" && any(found$missing > 0)
  blank <- if (incomplete) which(missing_by_row(table, columns, found$missing) > 0) else integer()
  gather_columns(table, columns, blank)
}

# Which rows of the items' `values` have any?
has_items <- function(values) {
  scored <- !is.na(values[, 1])
  scored[!scored] <- rowSums(!is.na(values[!scored, , drop = FALSE])) > 0
  scored
}
