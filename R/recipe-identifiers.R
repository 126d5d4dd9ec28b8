# Columns of numbers that describe the rows, and are no items.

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
  if (!any(roomy | span > largest_rating)) {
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
  distinct <- vapply(columns[candidates], function(column) {
    !anyDuplicated(column_cells(table, column), incomparables = NA)
  }, NA)
  # In repeated measures a person has several rows.
  sort(union(candidates[distinct], whole[sure & span > largest_rating]))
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
