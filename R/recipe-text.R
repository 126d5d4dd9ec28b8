# Columns of text: numbers in disguise, real text, and the mixtures that come from a misread file.
# Patterns match bytes, so text in a wrong encoding is no obstacle.

number_pattern <- "^[-+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?|Inf|NaN)$"
# 3,5 or 1,234.5 or 1 234,5 or 12% or $4: numbers, but only their writer knows which.
formatted_pattern <- "^[-+]?[$]?[0-9]+([.' ][0-9]{3})*(,[0-9]+)*([.][0-9]+)? ?%?$"

is_no_answer <- function(text) {
  pattern <- paste0(
    "(?i)^\\s*([.?-]+|n[./]?a[.]?|null|#.*|missing.*|refus.*|no (answer|response)|not applicable|",
    "do(n.{1,3}t| not) know|prefer not to.*)\\s*$"
  )
  grepl(pattern, text, perl = TRUE, useBytes = TRUE)
}

# Without the space around it (no-break spaces too), and NA where nothing else is left.
trim_text <- function(text) {
  distinct <- unique(text)
  trimmed <- distinct
  valid <- validEnc(distinct)
  trimmed[valid] <- trimws(distinct[valid], whitespace = "[\\h\\v]")
  trimmed[trimmed %in% ""] <- NA
  trimmed[match(text, distinct)]
}

text_numbers <- function(text) {
  distinct <- unique(text)
  numbers <- rep(NA_real_, length(distinct))
  readable <- grepl(number_pattern, distinct, perl = TRUE, useBytes = TRUE)
  numbers[readable] <- as.double(distinct[readable])
  numbers[match(text, distinct)]
}

is_formatted_number <- function(text) {
  grepl(formatted_pattern, text, perl = TRUE, useBytes = TRUE)
}

# Words that turn a column of numbers into text when a file is read.
is_misread <- function(words) is_no_answer(words) | is_formatted_number(words)

# The `stray` cells are those that are not numbers. Free text may hold a few numbers too.
read_text <- function(text) {
  values <- text_numbers(text)
  filled <- !is.na(text) & text != "NA"
  stray <- which(filled & is.na(values) & !is.nan(values))
  if (length(stray) == 0) {
    return(list(kind = "numeric text", values = values))
  }
  numbers <- sum(!is.na(values)) + sum(is_formatted_number(text[stray]))
  list(kind = if (numbers >= sum(filled) / 4) "mixed" else "text", stray = stray)
}

# Does a read column of text name categories? Among numbers it does if it has leading zeros, as
# postcodes have, or a few values of which some are real words, as in "0", "1" and "2+".
names_categories <- function(column) {
  labels <- unique(column$text)
  switch(column$kind,
    mixed = length(labels) <= most_answers && !any(is_misread(unique(column$text[column$stray]))),
    "numeric text" = any(grepl("^0[0-9]+$", labels, useBytes = TRUE)),
    column$kind == "text"
  )
}

# A column with more different values is not a closed question.
most_answers <- 15

# One line for each of the first few columns, which shows its first stray cells.
show_cells <- function(read) {
  shown <- utils::head(read, 3)
  cells <- vapply(shown, function(column) {
    rows <- utils::head(column$stray[!duplicated(column$text[column$stray])], 3)
    toString(sprintf("\"%s\" (row %d)", shorten(column$text[rows], 30), rows))
  }, "")
  paste0(shorten(names(shown), 30), ": ", cells)
}

abort_text <- function(headline, read, cause, .envir = parent.frame()) {
  details <- rlang::env(.envir, cells = show_cells(read))
  lines <- sprintf("{cells[%d]}", seq_along(details$cells))
  abort_resem("text", c(headline, rlang::set_names(lines, "x"), i = cause), .envir = details)
}

# Stops at the `read` columns that hold both numbers and text.
check_text <- function(read, rows) {
  mixed <- Filter(function(column) column$kind == "mixed", read)
  if (length(mixed) > 0) {
    abort_text(
      "{listing(names(mixed))} {cli::qty(length(mixed))}hold{?s/} text among numbers.",
      mixed, text_cause(mixed, rows)
    )
  }
}

text_cause <- function(mixed, rows) {
  cells <- unlist(lapply(mixed, function(column) unique(column$text[column$stray])))
  stray <- lapply(mixed, `[[`, "stray")
  # The rows in which most of these columns have text.
  shared <- if (length(mixed) > 1) which(tabulate(unlist(stray), rows) > length(mixed) / 2)
  formatted <- is_formatted_number(cells)
  if (mean(formatted) > 0.5 && any(grepl(",", cells[formatted], fixed = TRUE))) {
    "Commas mark decimals or thousands here. For decimal commas, read the file with
     {.fn read.csv2} or {.code dec = \",\"}; for thousands, use {.fn readr::parse_number}."
  } else if (mean(formatted) > 0.5) {
    "These numbers carry units or separators. Convert them, as with {.fn readr::parse_number}."
  } else if (length(shared) %in% 1:5 && max(shared) <= 10) {
    sprintf(
      "The data seem to start in row %d, below a title or extra header rows such as Qualtrics
       writes. Read the file with the right header, and drop the other rows above the data.",
      max(shared) + 1
    )
  } else if (length(shared) %in% 1:5 || all(unlist(stray) == rows)) {
    sprintf(
      "Row %d may be a repeated header, a total or a note. If so, drop it. If the text means a
       missing answer, list it in {.arg missing_codes}.",
      c(shared, rows)[1]
    )
  } else {
    "If such text means a missing answer, list it in {.arg missing_codes}. Otherwise correct the
     cells, make a column of categories a factor, or leave the column out."
  }
}

# Stops if the answers themselves are text: several columns share a few values, and outnumber the
# `items` that are left.
check_text_answers <- function(table, items) {
  text <- table$read[table$kinds %in% c("text", "factor")]
  if (length(text) <= max(items, 2)) {
    return()
  }
  answers <- lapply(text, function(column) setdiff(column$text, c(NA, "NA")))
  few <- lengths(answers) <= most_answers
  pooled <- unlist(answers[few])
  repeated <- pooled[duplicated(pooled)]
  battery <- few & vapply(answers, function(values) sum(values %in% repeated) >= 2, NA)
  if (sum(battery) > max(items, 2)) {
    abort_text(
      "The answers in {listing(names(text)[battery])} are text, not numbers.", text[battery],
      "Export numeric values, or make each item an ordered factor with its levels in order. If
       these are not items, choose the items with {.arg items}."
    )
  }
}

# Stops if whole lines of a file have landed in a column or, before a decimal comma, in the names
# of the rows.
check_separator <- function(table) {
  cells <- c(
    lapply(table$read[table$kinds %in% c("text", "factor")], `[[`, "text"),
    list(`Row names` = as.character(table$row_names))
  )
  unsplit <- lapply(cells, function(text) {
    list(text = text, stray = grep("[;,\t| ].*[;,\t| ]", text, useBytes = TRUE))
  })
  unsplit <- Filter(function(column) length(column$stray) > table$rows / 2, unsplit)
  if (length(unsplit) > 0) {
    abort_text(
      "{.arg data} has text where the items should be.", unsplit,
      "The file may have another separator than it was read with: try {.fn read.csv2} or
       {.fn read.delim}, and skip any title rows."
    )
  }
}
