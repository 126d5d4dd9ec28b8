# Which columns are items?

# A wrapper may pass its own `items = NULL` on as a variable.
selects_null <- function(table, items) {
  expr <- rlang::quo_get_expr(items)
  is.symbol(expr) && !as.character(expr) %in% table$names &&
    is.null(get0(as.character(expr), rlang::quo_get_env(items), ifnotfound = NA))
}

# The positions that `items`, a quosure, selects.
select_items <- function(table, items) {
  quick <- quick_selection(table, items)
  if (!is.null(quick)) {
    return(quick)
  }
  # Only predicates, as in where(), look at the cells.
  columns <- if (is.list(table$cells)) {
    table$cells
  } else if ("where" %in% all.names(rlang::quo_squash(items))) {
    matrix_frame(table$cells)
  } else {
    vector("list", length(table$names))
  }
  columns <- new_frame(stats::setNames(columns, table$names), table$rows)
  tryCatch(
    unname(tidyselect::eval_select(items, columns, allow_rename = FALSE)),
    error = function(cause) {
      abort_resem("items", "{.arg items} must select columns of {.arg data}.", parent = cause)
    }
  )
}

# Names, positions and ranges need no tidyselect, which costs more than a small fit.
quick_selection <- function(table, items) {
  expr <- rlang::quo_get_expr(items)
  symbols <- all.vars(expr)
  calls <- setdiff(all.names(expr), symbols)
  known <- match(symbols, table$names)
  by_value <- all(is.na(known)) && all(calls %in% c("c", ":", "(", "paste0", "all_of"))
  if (!by_value && !all(calls %in% c("c", ":", "("))) {
    return(NULL)
  }
  mask <- c(as.list(stats::setNames(known, symbols)[!is.na(known)]), all_of = identity)
  value <- tryCatch(eval(expr, mask, rlang::quo_get_env(items)), condition = function(cause) NULL)
  positions <- if (is.character(value)) match(value, table$names) else if (is.numeric(value)) value
  if (length(positions) > 0 && all(positions %in% seq_along(table$names))) {
    unique(as.integer(positions))
  }
}

# Does a selection name its columns? One that only says what to leave out, or what kind of
# column to take, leaves the rest to be screened as with no selection.
names_columns <- function(expr) {
  if (rlang::is_call(expr, c("everything", "where")) || rlang::is_call(expr, c("-", "!"), n = 1)) {
    FALSE
  } else if (rlang::is_call(expr, c("c", "(", "&", "|"))) {
    any(vapply(as.list(expr)[-1], names_columns, TRUE))
  } else {
    !is.null(expr) && !(is.numeric(expr) && isTRUE(all(expr < 0)))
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

# Stops at a column that must be an item, but cannot be read as numbers.
check_readable <- function(table) {
  unusable <- table$read[!table$usable %||% TRUE]
  if (length(unusable) == 0) {
    return()
  }
  text <- Filter(function(column) length(column$stray) > 0, unusable)
  if (length(text) == 0) {
    abort_resem("items", c(
      "{listing(names(unusable))} cannot be {cli::qty(length(unusable))}{?an item/items}.",
      i = "Items are numbers, logical values or ordered factors. Convert other columns first."
    ))
  }
  abort_text(
    "{listing(names(text))} cannot be read as numbers.", text,
    if (text[[1]]$kind == "new level") {
      "The item had no such level when the model was fitted."
    } else {
      "Items are numbers, logical values or ordered factors. To use text answers, make each item
       an ordered factor with its levels in order."
    }
  )
}

# Names that say that a column identifies people, names that may, and those that readers give to
# a file's row numbers.
identifier_names <- c(
  sure = "^(?i:subject|participant|respondent)$|(^|[^A-Za-z])(?i:id)$|[a-z](ID|Id)$",
  likely = "^(?i:nr|no|row|case|caseid|index|subj|person|pid|[.]{3}1)$|^(?i:id)[^A-Za-z]",
  blank = "^(X|V1)$"
)

# Which of the screened `columns` number the rows? Mostly, all their values are different whole
# numbers. That can be chance in a few rows, and is the rule in ranks and in time series.
find_identifiers <- function(table, columns, found) {
  # Among thousands of columns, those that describe the rows stand at either end.
  whole <- found$whole[found$whole <= 1000 | found$whole > length(columns) - 100]
  count <- table$rows - found$missing[whole]
  span <- found$high[whole] - found$low[whole] + 1
  roomy <- span >= count & count >= max(3, table$rows / 2)
  if (!any(roomy | span > 11)) {
    return(integer())
  }
  called <- function(kind) {
    grepl(identifier_names[[kind]], table$names[columns[whole]], perl = TRUE, useBytes = TRUE)
  }
  rising <- whole %in% found$rising
  dense <- rising & span <= 2 * count
  by_values <- roomy & count >= 20 & (span == count | dense)
  if (sum(by_values) > min(3, length(columns) / 2)) {
    by_values <- FALSE
  }
  sure <- called("sure")
  by_name <- (sure | called("likely")) & (rising | count >= 8)
  counter <- count >= 8 & dense & (span == count | (called("blank") & !table$unnamed))
  candidates <- whole[roomy & (by_values | by_name | counter)]
  distinct <- vapply(columns[candidates], function(j) {
    cells <- if (is.list(table$cells)) table$cells[[j]] else table$cells[, j]
    !anyDuplicated(cells, incomparables = NA)
  }, TRUE)
  # In repeated measures a person has several rows.
  sort(union(candidates[distinct], whole[sure & span > 11]))
}

# The numbers that Qualtrics adds to every export, under the names that R's readers give them.
qualtrics_columns <- c(
  "Status", "Progress", "Finished", "LocationLatitude", "LocationLongitude", "ExternalReference",
  "Duration (in seconds)", "Duration..in.seconds.", "Duration__in_seconds_", "Q_RecaptchaScore"
)

find_metadata <- function(table, columns) {
  if (length(table$special) > 0 && "ResponseId" %in% table$names[table$special]) {
    which(table$names[columns] %in% qualtrics_columns)
  }
}

# Dates that a spreadsheet has turned into day numbers (from 1970 to 2050), under a date's name.
find_day_numbers <- function(table, columns, found) {
  days <- which(found$low > 25568)
  days <- days[found$high[days] < 55000]
  if (length(days) > 0) {
    days[grepl("(?i)date|day$|timestamp", table$names[columns[days]], perl = TRUE, useBytes = TRUE)]
  }
}
