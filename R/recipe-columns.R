# Single columns as numbers: labelled, logical, ordered and text columns, and missing-value codes.

# `missing_codes` as a list: the codes for `all` columns, those for single `columns`, and whether
# to `check` for undeclared ones.
read_missing_codes <- function(missing_codes, names) {
  if (is.null(missing_codes)) {
    return(list(check = TRUE))
  }
  are_codes <- function(codes) is.numeric(codes) || is.character(codes)
  are_none <- function(codes) length(codes) == 0 || isFALSE(codes) || identical(codes, NA)
  if (are_none(missing_codes)) {
    return(list(check = FALSE))
  }
  codes <- if (is.list(missing_codes)) missing_codes else list(missing_codes)
  codes[vapply(codes, are_none, TRUE)] <- list(numeric())
  if (!all(vapply(codes, are_codes, TRUE))) {
    abort_argument("missing_codes", "numbers, text, a list of those, or FALSE", missing_codes)
  }
  named <- rlang::have_name(codes)
  unknown <- setdiff(names(codes)[named], names)
  if (length(unknown) > 0) {
    abort_resem("argument", "{.arg missing_codes} names {listing(unknown)}, not in {.arg data}.")
  }
  list(check = TRUE, all = unlist(codes[!named], use.names = FALSE), columns = codes[named])
}

# The cells that hold one of `codes`. "99" and 99 are the same code.
which_codes <- function(x, codes) {
  numbers <- if (is.character(codes)) text_numbers(codes) else codes
  numbers <- unique(numbers[!is.na(numbers)])
  if (is.character(x)) {
    which(!is.na(x) & (x %in% codes | text_numbers(x) %in% numbers))
  } else if (length(numbers) > 4) {
    which(x %in% numbers)
  } else {
    unlist(lapply(numbers, function(code) which(x == code)))
  }
}

# The cells of an SPSS column that its file declares missing.
declared_missing <- function(x) {
  values <- as.vector(unclass(x))
  range <- attr(x, "na_range", exact = TRUE)
  declared <- values %in% attr(x, "na_values", exact = TRUE)
  if (length(range) == 2) {
    declared <- declared | (values >= range[1] & values <= range[2])
  }
  which(declared & !is.na(values))
}

# One column's `kind`, its `values` if it can be an item, and the number of `coded` cells that
# became NA. `levels` are those that an ordered item had when the model was fitted.
read_column <- function(x, codes = NULL, levels = NULL) {
  if (is.factor(x) || (!is.null(levels) && is.character(x))) {
    read_factor(x, codes, levels)
  } else if (inherits(x, c("Date", "POSIXt", "difftime"))) {
    list(kind = "date")
  } else if (typeof(x) %in% c("double", "integer", "character") && length(dim(x)) < 2) {
    read_vector(x, codes)
  } else if (is.logical(x) && length(dim(x)) < 2) {
    list(kind = "logical", values = as.vector(unclass(x)), coded = 0L)
  } else {
    list(kind = "other")
  }
}

read_vector <- function(x, codes) {
  values <- if (inherits(x, "integer64")) as.double(x) else as.vector(unclass(x))
  if (is.character(values)) {
    values <- trim_text(values)
  }
  coded <- unique(c(
    if (inherits(x, "haven_labelled_spss")) declared_missing(x),
    if (length(codes) > 0) which_codes(values, codes)
  ))
  if (length(coded) > 0) {
    values[coded] <- NA
  }
  if (is.character(values)) {
    return(c(read_text(values), coded = length(coded)))
  }
  labels <- attr(x, "labels", exact = TRUE)
  list(
    kind = "number", values = values, coded = length(coded),
    no_answers = if (is.numeric(labels)) labelled_no_answers(values, labels)
  )
}

# The values at either end of a scale whose labels say that they are no answer.
labelled_no_answers <- function(values, labels) {
  codes <- labels[grepl(no_answer_pattern, names(labels), perl = TRUE, useBytes = TRUE)]
  codes <- unname(codes[!is.na(codes) & codes %in% values])
  if (length(codes) > 0) {
    answers <- values[!is.na(values) & !values %in% codes]
    codes[codes > max(answers, -Inf) | codes < min(answers, Inf)]
  }
}

read_factor <- function(x, codes, levels) {
  text <- trim_text(as.character(x))
  coded <- which_codes(text, codes)
  text[coded] <- NA
  column <- if (!is.null(levels)) {
    read_levels(text, levels)
  } else if (is.ordered(x)) {
    read_ordered(text, trim_text(levels(x)), codes)
  } else {
    read_grouping(x, text, coded)
  }
  c(column, coded = length(coded))
}

# A factor is a grouping, unless "n/a" or a decimal comma has made it out of a column of numbers.
read_grouping <- function(x, text, coded) {
  column <- read_text(text)
  words <- as.character(x[c(column$stray, coded)])
  misread <- grepl(no_answer_pattern, words, perl = TRUE, useBytes = TRUE) |
    is_formatted_number(words)
  if (column$kind == "text" || length(words) == 0 || nlevels(x) <= 4 || !all(misread)) {
    column$kind <- "factor"
  }
  column
}

read_ordered <- function(text, levels, codes) {
  levels <- setdiff(levels, c(NA, levels[which_codes(levels, codes)]))
  # As a level, a 99 after 1 to 5 would pass for a 6. As a number it is checked.
  sizes <- abs(text_numbers(levels))
  if (isTRUE(any(sizes >= 66) && sum(sizes <= 11) > 1 && all(sizes <= 11 | sizes >= 66))) {
    return(read_text(text))
  }
  read_levels(text, levels)
}

read_levels <- function(text, levels) {
  values <- match(text, levels)
  stray <- which(is.na(values) & !is.na(text))
  if (length(stray) > 0) {
    return(list(kind = "new level", text = text, stray = stray))
  }
  list(kind = "ordered", values = values, levels = levels)
}

# Reads those of a table's `columns` that are not bare numbers, or that may hold a code. Returns
# the table with their values in place, and with `read`: what was found, by column name.
read_columns <- function(table, columns, codes, levels = NULL) {
  own <- match(names(codes$columns), table$names)
  if (is.matrix(table$cells)) {
    return(blank_matrix_codes(table, codes, own))
  }
  todo <- if (length(codes$all) > 0) columns else among(columns, c(table$special, own))
  if (length(todo) > 0) {
    check_memory((length(todo) + 8) * as.double(table$rows))
    read <- lapply(todo, function(j) {
      name <- table$names[j]
      read_column(table$cells[[j]], c(codes$all, codes$columns[[name]]), levels[[name]])
    })
    values <- lapply(read, `[[`, "values")
    usable <- !vapply(values, is.null, TRUE)
    table$cells[todo[usable]] <- values[usable]
    table$read <- stats::setNames(read, table$names[todo])
    table$kinds <- vapply(table$read, `[[`, "", "kind")
    table$usable <- usable
  }
  table
}

among <- function(x, set) if (length(set) > 0) x[x %in% set] else integer()

blank_matrix_codes <- function(table, codes, own) {
  if (length(codes$all) + length(own) == 0 || is.logical(table$cells)) {
    return(table)
  }
  check_memory(3 * length(table$cells))
  cells <- unclass(table$cells)
  coded <- if (length(codes$all) > 0) which_codes(cells, codes$all)
  for (k in which(!is.na(own))) {
    rows <- which_codes(cells[, own[k]], codes$columns[[k]])
    coded <- union(coded, (own[k] - 1) * table$rows + rows)
  }
  cells[coded] <- NA
  table$cells <- cells
  table$coded_by_column <- tabulate((coded - 1) %/% table$rows + 1, ncol(cells))
  table
}

# The number of cells in `columns` that a code has made NA.
count_coded <- function(table, columns) {
  read <- if (length(table$read) > 0) table$read[names(table$read) %in% table$names[columns]]
  sum(table$coded_by_column[columns], unlist(lapply(read, `[[`, "coded")))
}

# Other variables than items, for a model: the columns `names` of `frame`, cleaned as items are.
# Labelled and logical columns and numbers stored as text become doubles, and codes become NA.
# Factors, dates and real text stay what they are. Stray text, Inf and undeclared codes stop.
# `codes` comes from read_missing_codes(), or is a fit's `input$codes`.
clean_variables <- function(frame, names = base::names(frame), codes = list(check = TRUE)) {
  table <- as_table(frame)
  columns <- match_columns(table, names)
  original <- if (is.list(table$cells)) table$cells else matrix_frame(table$cells)
  table$cells <- unclass(original)
  table <- read_columns(table, columns, codes)
  check_text(table)
  kinds <- c(character(), table$kinds)[match(names, base::names(table$kinds))]
  numbers <- kinds %in% c(NA, "number", "logical", "numeric text")
  found <- screen_columns(table, columns[numbers])
  check_codes(table, columns[numbers], found, codes)
  cleaned <- stats::setNames(unclass(original)[columns], names)
  cleaned[numbers] <- lapply(table$cells[columns[numbers]], as.double)
  for (name in names[kinds %in% "text"]) {
    cleaned[[name]] <- table$read[[name]]$text
  }
  new_frame(cleaned, table$rows)
}
