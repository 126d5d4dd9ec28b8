# The one reader of a column: labelled, logical, ordered and text columns, and their codes.

# A column's `kind`, and the rows that a code has made missing (`coded`). It has `values` if it can
# be read as numbers. Text and factors have their trimmed `text`, and its `stray` rows.
# `levels` are those that an item had when the model was fitted, and empty if it held numbers.
read_column <- function(x, codes = NULL, levels = NULL) {
  cells <- plain_cells(x)
  if (is.null(cells)) {
    return(list(kind = if (is_date(x)) "date" else "other"))
  }
  coded <- which_coded(x, cells, codes)
  if (length(coded) > 0) {
    cells[coded] <- NA
  }
  column <- if (is.character(cells)) {
    c(read_words(x, cells, codes, coded, levels), list(text = cells))
  } else if (is.logical(cells)) {
    list(kind = "logical", values = cells)
  } else if (length(levels) > 0 && !anyNA(text_numbers(levels))) {
    c(read_levels(cells, text_numbers(levels)), list(text = as.character(cells)))
  } else {
    list(kind = "number", values = cells, no_answers = labelled_no_answers(x, cells))
  }
  c(column, list(coded = coded))
}

is_date <- function(x) inherits(x, c("Date", "POSIXt", "difftime"))

# Bare numbers, flags or trimmed text. NULL for dates, lists and the like.
plain_cells <- function(x) {
  if (is.factor(x)) {
    factor_labels(x)[x]
  } else if (is_date(x) || length(dim(x)) > 1) {
    NULL
  } else if (inherits(x, "integer64")) {
    # Without bit64's methods, R would take the bits for those of a double.
    rlang::check_installed("bit64", "to read a column of 64-bit integers.")
    suppressWarnings(as.double(x))
  } else if (is.character(x)) {
    trim_text(as.vector(unclass(x)))
  } else if (typeof(x) %in% c("double", "integer", "logical")) {
    as.vector(unclass(x))
  }
}

# The level that addNA() makes is a category, which lm() calls "NA".
factor_labels <- function(x) trim_text(replace(levels(x), is.na(levels(x)), "NA"))

read_words <- function(x, text, codes, coded, levels) {
  if (length(levels) > 0) {
    return(read_levels(text, levels))
  }
  if (!is.factor(x) || !is.null(levels)) {
    return(read_text(text))
  }
  labels <- factor_labels(x)
  labels <- setdiff(labels, c(NA, labels[which_codes(labels, codes)]))
  column <- if (is.ordered(x)) read_ordered(text, labels) else read_grouping(x, text, coded)
  c(column, list(categories = labels))
}

# A factor is a grouping, unless "n/a" or a decimal comma has made it out of a column of numbers.
read_grouping <- function(x, text, coded) {
  column <- read_text(text)
  words <- as.character(x[c(column$stray, coded)])
  if (column$kind == "text" || length(words) == 0 || nlevels(x) <= 4 || !all(is_misread(words))) {
    column$kind <- "factor"
  }
  column
}

read_ordered <- function(text, levels) {
  levels <- setdiff(levels, "NA")
  # As a level, a 99 after 1 to 5 would pass for a 6. As a number it is checked.
  sizes <- abs(text_numbers(levels))
  rating <- sizes <= largest_rating
  if (isTRUE(any(!rating) && sum(rating) > 1 && all(rating | sizes >= smallest_far_code))) {
    return(read_text(text))
  }
  read_levels(text, levels)
}

read_levels <- function(cells, levels) {
  values <- match(cells, levels)
  unknown <- which(is.na(values) & !is.na(cells))
  stray <- unknown[!cells[unknown] %in% "NA"]
  if (length(stray) > 0) {
    return(list(kind = "new level", stray = stray))
  }
  list(kind = "ordered", values = values, levels = levels)
}

# The text of each cell of a read `column`, as the name of its category. Among numbers, and unless
# it is one of the `known` categories, "NA" is a missing cell. Among words it may be North America.
column_labels <- function(column, x, known = NULL) {
  if (is.null(column$text)) {
    exact <- is.null(column$values) || inherits(x, "integer64")
    labels <- as.character(if (exact) x else column$values)
    return(replace(labels, c(column$coded, which(labels == "NaN")), NA))
  }
  named <- if (is.null(known)) column$kind != "numeric text" else "NA" %in% known
  if (named) column$text else replace(column$text, column$text %in% "NA", NA)
}

# A column as it was given, with NA for its codes. If words for a missing answer were all that made
# it text, it becomes numbers.
without_codes <- function(x, codes) {
  column <- read_column(x, codes)
  coded <- column$coded
  if (length(coded) == 0) {
    return(x)
  }
  if (is.factor(x)) {
    return(factor(x, levels(x)[-unique(unclass(x)[coded])], exclude = if (!anyNA(levels(x))) NA))
  }
  if (column$kind == "numeric text" && !names_categories(column) && anyNA(text_numbers(x[coded]))) {
    return(structure(column$values, label = attr(x, "label", exact = TRUE)))
  }
  replace(x, coded, NA)
}

# A column for a plot: numbers, or a factor of its categories or of its value labels.
shown_column <- function(x) {
  column <- read_column(x)
  labels <- attr(x, "labels", exact = TRUE)
  if (length(labels) > 0 && all((column$text %||% column$values) %in% c(labels, NA))) {
    factor(column$text %||% column$values, labels, names(labels))
  } else if (column$kind == "number") {
    column$values
  } else if (is.factor(x)) {
    factor(column$text, column$categories)
  } else {
    factor(column_labels(column, x))
  }
}

# Reads those of a table's `columns` that are not bare numbers, or that may hold a code. Returns
# the table with their values in place, and with `read`: what was found, by column name.
# `levels` is NULL while a recipe is learned, and afterwards a list for its ordered items.
read_columns <- function(table, columns, codes, levels = NULL) {
  if (is.matrix(table$cells)) {
    return(blank_matrix_codes(table, codes))
  }
  others <- c(table$special, match(names(levels), table$names))
  columns <- coded_columns(table, columns, codes, others)
  if (length(columns) > 0) {
    check_memory((length(columns) + 8) * as.double(table$rows))
    table$read <- Map(function(name, x) {
      known <- if (!is.null(levels)) as.character(levels[[name]])
      read_column(x, column_codes(name, codes), known)
    }, table$names[columns], table$cells[columns])
    values <- lapply(table$read, `[[`, "values")
    readable <- !vapply(values, is.null, NA)
    table$cells[columns[readable]] <- values[readable]
    table$kinds <- vapply(table$read, `[[`, "", "kind")
  }
  table
}

# Stops at the `read` columns that must be numbers, but are not. `role` is "item" or "variable".
check_numbers <- function(read, rows, role = "item") {
  check_text(read, rows)
  unreadable <- Filter(function(column) is.null(column$values), read)
  if (length(unreadable) == 0) {
    return()
  }
  text <- Filter(function(column) length(column$stray) > 0, unreadable)
  kinds <- if (role == "item") {
    "Items are numbers, logical values or ordered factors."
  } else {
    "The model needs numbers there."
  }
  if (length(text) == 0) {
    abort_resem("items", c(
      "{listing(names(unreadable))} cannot be read as numbers.",
      i = paste(kinds, "Convert other columns first.")
    ))
  }
  advice <- if (text[[1]]$kind == "new level") {
    "The item had no such level when the model was fitted."
  } else if (role == "item") {
    paste(kinds, "To use text answers, make each item an ordered factor with its levels in order.")
  }
  abort_text("{listing(names(text))} cannot be read as numbers.", text, advice %||% kinds)
}
