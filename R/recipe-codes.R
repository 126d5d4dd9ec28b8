# Codes for a missing answer: those that are declared, and the check for those that are not.
#
# A recipe's `codes` hold those for `all` columns, those for single `columns`, the identifiers in
# which some of the former are `spared`, and whether to `check` for undeclared ones.

# Rating scales end by 11, and the customary codes that no rating can reach begin at 66.
largest_rating <- 11
smallest_far_code <- 66

# Adds a user's `missing_codes` to those that the recipe has.
with_codes <- function(recipe, data, missing_codes) {
  are_none <- function(codes) length(codes) == 0 || isFALSE(codes) || identical(codes, NA)
  if (are_none(missing_codes)) {
    recipe$codes$check <- recipe$codes$check && is.null(missing_codes)
    return(recipe)
  }
  codes <- if (is.list(missing_codes)) missing_codes else list(missing_codes)
  codes[vapply(codes, are_none, NA)] <- list(numeric())
  if (!all(vapply(codes, function(set) is.numeric(set) || is.character(set), NA))) {
    abort_argument("missing_codes", "numbers, text, a list of those, or FALSE", missing_codes)
  }
  named <- rlang::have_name(codes)
  unknown <- if (any(named)) setdiff(names(codes)[named], column_names(data))
  if (length(unknown) > 0) {
    abort_resem("argument", "{.arg missing_codes} names {listing(unknown)}, not in {.arg data}.")
  }
  recipe$codes$all <- c(recipe$codes$all, unlist(codes[!named], use.names = FALSE))
  recipe$codes$columns <- c(recipe$codes$columns, codes[named])
  recipe$codes$spared <- spared_codes(variable_table(observed_data(data), recipe), recipe$codes$all)
  recipe
}

# The `missing_codes` that give these codes again.
codes_argument <- function(codes) {
  given <- c(if (length(codes$all) > 0) list(codes$all), codes$columns)
  if (length(given) > 0) given else if (!codes$check) FALSE
}

# Person 99 is no missing answer. Returns, for each identifier, the codes that lie among its values.
spared_codes <- function(table, codes) {
  numbers <- code_numbers(codes)
  if (length(numbers) == 0) {
    return(NULL)
  }
  columns <- setdiff(seq_along(table$names), table$special)
  columns <- columns[find_identifiers(table, columns, profile_columns(table, columns))]
  spared <- lapply(columns, function(column) {
    others <- setdiff(column_cells(table, column), c(numbers, NA))
    numbers[numbers >= min(others) & numbers <= max(others) + 1]
  })
  stats::setNames(spared, table$names[columns])[lengths(spared) > 0]
}

column_codes <- function(name, codes) {
  general <- codes$all
  if (name %in% names(codes$spared)) {
    general <- general[!general %in% codes$spared[[name]]]
  }
  c(general, unlist(codes$columns[names(codes$columns) == name], use.names = FALSE))
}

# Those of a table's `columns` that may hold a code, or are among the `others`.
coded_columns <- function(table, columns, codes, others = NULL) {
  if (length(codes$all) > 0) {
    return(columns)
  }
  declaring <- table$special[vapply(table$cells[table$special], declares_missing, NA)]
  wanted <- c(declaring, others, match(names(codes$columns), table$names))
  if (length(wanted) > 0) columns[columns %in% wanted] else integer()
}

# "99" and 99 are the same code.
code_numbers <- function(codes) {
  numbers <- if (is.character(codes)) text_numbers(codes) else codes
  unique(numbers[!is.na(numbers)])
}

# The plain cells that hold one of `codes`.
which_codes <- function(cells, codes) {
  numbers <- code_numbers(codes)
  if (length(codes) == 0 || is.logical(cells)) {
    integer()
  } else if (is.character(cells)) {
    words <- if (is.character(codes)) trim_text(codes)
    which(!is.na(cells) & (cells %in% words | text_numbers(cells) %in% numbers))
  } else {
    unlist(lapply(numbers, function(code) which(cells == code)))
  }
}

declares_missing <- function(x) inherits(x, "haven_labelled_spss")

# The same for the `cells` of a column `x`, with the codes and the range that an SPSS file declares.
which_coded <- function(x, cells, codes) {
  if (!declares_missing(x)) {
    return(which_codes(cells, codes))
  }
  range <- attr(x, "na_range", exact = TRUE)
  union(
    which_codes(cells, c(codes, attr(x, "na_values", exact = TRUE))),
    if (length(range) == 2) which(cells >= range[1] & cells <= range[2])
  )
}

blank_matrix_codes <- function(table, codes) {
  if (length(codes$all) + length(codes$columns) == 0) {
    return(table)
  }
  check_memory(3 * length(table$cells))
  cells <- unclass(table$cells)
  column_of <- function(cell) (cell - 1) %/% table$rows + 1
  coded <- which_codes(cells, codes$all)
  for (column in which(table$names %in% c(names(codes$columns), names(codes$spared)))) {
    rows <- which_codes(cells[, column], column_codes(table$names[column], codes))
    coded <- c(coded[column_of(coded) != column], (column - 1) * table$rows + rows)
  }
  cells[coded] <- NA
  table$cells <- cells
  table$coded_by_column <- tabulate(column_of(coded), ncol(cells))
  table
}

# The number of cells in `columns` that a code has made NA.
count_coded <- function(table, columns) {
  read <- if (length(table$read) > 0) table$read[names(table$read) %in% table$names[columns]]
  sum(table$coded_by_column[columns], lengths(lapply(read, `[[`, "coded")))
}

# The values at either end of a scale whose labels say that they are no answer.
labelled_no_answers <- function(x, values) {
  labels <- attr(x, "labels", exact = TRUE)
  if (!is.numeric(labels)) {
    return(NULL)
  }
  codes <- unname(labels[is_no_answer(names(labels)) & !is.na(labels) & labels %in% values])
  if (length(codes) > 0) {
    answers <- values[!is.na(values) & !values %in% codes]
    codes[codes > max(answers, -Inf) | codes < min(answers, Inf)]
  }
}

format_codes <- function(values) {
  listing(vapply(values, format, "", digits = 15, scientific = FALSE), quote = FALSE)
}

# Stops at undeclared codes. `exempt` columns, and those with codes of their own, may hold any
# value. `to` names the function that takes `missing_codes`, if the user has called another.
check_codes <- function(table, columns, found, codes, exempt = NULL, to = NULL) {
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
    to <- if (is.null(to)) "" else paste0(" to ", to, "()")
    abort_resem("missing_code", c(
      "{format_codes(values)} in {listing(unique(names[suspect]))} may be
       {cli::qty(length(values))}{?a code/codes} for a missing answer.",
      i = "If so, set those cells to NA, or pass {.code missing_codes = {declared}}{to}.",
      i = "If they are real values, pass {.code missing_codes = FALSE}{to}."
    ))
  }
}

# The positions among the `kept` screened columns that are answers on a short scale.
ratings_among <- function(found, kept) {
  whole <- found$whole
  short <- whole[found$low[whole] >= -largest_rating & found$high[whole] <= largest_rating]
  if (length(short) > 0) which(kept %in% short)
}

# New data may be a single row, so its values are judged by the answers that the fit saw.
check_new_codes <- function(names, found, ratings) {
  high <- found$high[ratings]
  extreme <- ifelse(high >= smallest_far_code, high, found$low[ratings])
  far <- is.finite(extreme) & abs(extreme) >= smallest_far_code
  if (any(far)) {
    abort_resem("missing_code", c(
      "{format_codes(unique(extreme[far]))} in {listing(names[ratings[far]])} is far outside the
       answers that the model was fitted to.",
      i = "If it is a code for a missing answer, set those cells to NA."
    ))
  }
}
