# A recipe says how a user's columns are read. prepare() learns it, bake() applies it to any data,
# and a result keeps it, so that new data are read as its own were. See ?resem_data for the rules.
#
# Items are too many to be read one by one: recipe-items.R learns and bakes them as a matrix.

new_recipe <- function(data, missing_codes = NULL) {
  recipe <- list(assay = first_assay(data), codes = list(check = TRUE))
  with_codes(recipe, data, missing_codes)
}

# Learns how the columns that `roles` names are read, and returns the `recipe` with their `frame`.
#
# * A "covariate" becomes what lm() takes: numbers, flags, dates, text or a factor. So does an
#   "operand", which a formula uses only inside functions, where it may mix words and numbers.
# * A "variable" becomes what lavaan takes: numbers or a factor. A "weight" is zero or more.
# * A "group" or a "cluster" becomes a factor with its levels in order of appearance, as in lavaan.
prepare <- function(recipe, data, roles) {
  table <- read_variables(recipe, data, names(roles))
  recipe$variables[names(roles)] <- Map(learn_column, table$read, table$given, roles, names(roles))
  baked <- bake_table(recipe, table)
  for (name in names(roles)[baked$ratings]) {
    recipe$variables[[name]]$rating <- TRUE
  }
  note_variables(table, baked$frame)
  list(recipe = recipe, frame = baked$frame)
}

# The recipe of columns that others have read. `levels` holds those of the categorical ones.
known_recipe <- function(roles, levels = NULL, codes = NULL) {
  variables <- Map(function(role, name) {
    list(role = role, template = if (!is.null(levels[[name]])) factor(NULL, levels[[name]]))
  }, roles, names(roles))
  list(codes = codes %||% list(check = TRUE), variables = variables)
}

# The prepared `columns` of any data, as a data frame with a row for each of theirs.
bake <- function(recipe, data, columns) {
  bake_table(recipe, read_variables(recipe, as_rows(data), columns))$frame
}

# A table of only these columns, all `read`, and as they were `given`.
read_variables <- function(recipe, data, names) {
  table <- variable_table(data, recipe, names)
  given <- stats::setNames(lapply(match_columns(table, names), column_cells, table = table), names)
  read <- Map(read_column, given, lapply(names, column_codes, recipe$codes))
  c(list(given = given, read = read, names = names), table[c("rows", "row_names")])
}

# A column's `role`. One that is not to be numbers has a `template`: empty text, or an empty factor.
learn_column <- function(column, x, role, name) {
  if (role %in% c("group", "cluster")) {
    labels <- if (column$kind != "other") unique(column_labels(column, x))
    if (all(is.na(labels))) {
      abort_resem("data", "{listing(name)} holds no values that could name a {role}.")
    }
    return(list(role = role, template = factor(NULL, labels)))
  }
  if (role %in% c("covariate", "operand")) {
    words <- names_categories(column) || (role == "operand" && column$kind == "mixed")
    template <- if (is.factor(x)) factor_template(column, x) else if (words) character()
    return(list(role = "covariate", template = template))
  }
  categories <- role == "variable" && (is.factor(x) || column$kind == "text")
  list(role = role, template = if (categories) factor_template(column, x))
}

factor_template <- function(column, x) {
  levels <- column$categories %||% sort(unique(column$text))
  # Unless they are a scale or have contrasts, categories without a row do not count.
  contrasts <- if (identical(levels, levels(x))) attr(x, "contrasts", exact = TRUE)
  if (!is.ordered(x) && is.null(contrasts)) {
    levels <- levels[levels %in% column$text]
  }
  structure(factor(NULL, levels, ordered = is.ordered(x)), contrasts = contrasts)
}

# The `frame`, and which of its columns are `ratings`.
bake_table <- function(recipe, table) {
  learned <- recipe$variables[table$names]
  roles <- vapply(learned, `[[`, "", "role")
  categories <- vapply(learned, function(column) !is.null(column$template), NA)
  readable <- vapply(table$read, function(column) !is.null(column$values), NA)
  worded <- vapply(table$read, function(column) !is.null(column$text), NA)
  check_numbers(table$read[!categories & (worded | roles != "covariate")], table$rows, "variable")

  columns <- table$given
  columns[readable] <- lapply(table$read[readable], `[[`, "values")
  # As in lm(), a covariate's NaN is missing, and a function in the formula may mend its Inf.
  table$cells <- columns
  lenient <- readable & (roles == "covariate" | categories)
  table$cells[lenient] <- lapply(columns[lenient], function(x) replace(x, !is.finite(x), NA))
  screened <- which(readable & roles != "cluster")
  found <- screen_columns(table, screened)
  check_codes(table, screened, found, recipe$codes, to = if (length(recipe$items) > 0) "resem_fit")
  ratings <- vapply(learned[screened], function(column) isTRUE(column$rating), NA)
  check_new_codes(table$names[screened], found, which(ratings))

  numbers <- readable & !(roles == "covariate" & vapply(columns, is.logical, NA))
  columns[numbers] <- lapply(columns[numbers], as.double)
  columns[categories] <- Map(
    bake_categories, table$read[categories], table$given[categories], learned[categories],
    table$names[categories]
  )
  check_weights(columns[roles == "weight"])
  list(
    frame = table_frame(table, unshared(columns)),
    ratings = if (recipe$codes$check) screened[ratings_among(found, seq_along(screened))]
  )
}

# A row of a group that was not learned belongs to none. Any other new category stops.
bake_categories <- function(column, x, learned, name) {
  template <- learned$template
  labels <- column_labels(column, x, levels(template))
  if (is.character(template)) {
    return(labels)
  }
  places <- match(labels, levels(template))
  new <- unique(labels[is.na(places) & !is.na(labels)])
  if (length(new) > 0 && learned$role != "group") {
    abort_resem("items", "{listing(name)} had no level {listing(new)} when the model was fitted.")
  }
  `attributes<-`(places, attributes(template))
}

check_weights <- function(weights) {
  negative <- names(weights)[vapply(weights, function(x) any(x < 0, na.rm = TRUE), NA)]
  if (length(negative) > 0) {
    abort_resem("data", "The weights in {listing(negative)} must be zero or more.")
  }
}

# The data as a plain data frame, under the names that a fit uses, with NA for each code. Imputed
# data give their incomplete form, and genomic data the variables of their samples.
given_frame <- function(recipe, data) {
  table <- variable_table(as_rows(observed_data(data)), recipe)
  if (is.list(table$cells)) {
    columns <- coded_columns(table, seq_along(table$names), recipe$codes)
    table$cells[columns] <- Map(
      without_codes, table$cells[columns], lapply(table$names[columns], column_codes, recipe$codes)
    )
    cells <- unshared(table$cells)
  } else {
    cells <- matrix_frame(blank_matrix_codes(table, recipe$codes)$cells)
  }
  table_frame(table, cells)
}

table_frame <- function(table, columns) {
  frame <- new_frame(stats::setNames(columns, table$names), table$rows)
  row_names <- table$row_names
  if (!is.null(row_names) && !anyNA(row_names) && !anyDuplicated(row_names)) {
    frame <- structure(frame, row.names = row_names)
  }
  frame
}

# `frame` with the named columns of the matrix `added`. No column is overwritten.
add_columns <- function(frame, added) {
  names <- colnames(added)
  taken <- names %in% names(frame)
  if (any(taken)) {
    others <- c(names(frame), names[!taken])
    renamed <- make.unique(c(others, paste0(names[taken], "_score")))[-seq_along(others)]
    warn_resem("name", c(
      "The data already have {listing(names[taken])}, so those scores are {listing(renamed)}.",
      i = "Give the factors other names with {.fn resem_rename}."
    ))
    names[taken] <- renamed
  }
  columns <- c(frame, stats::setNames(matrix_frame(added), names))
  structure(columns, row.names = .row_names_info(frame, 0L), class = "data.frame")
}
