# Counts, lists and users' names as text.

format_count <- function(count) {
  text <- sprintf("%.0f", count)
  long <- which(count >= 1e4)
  if (length(long) > 0) {
    text[long] <- prettyNum(text[long], big.mark = ",")
  }
  text
}

# "1 row", "2 rows".
counted <- function(count, noun) {
  paste0(format_count(count), " ", noun, if (count != 1) "s")
}

# Users' text on one line, safe to print and at most `width` wide.
shorten <- function(text, width) {
  text <- enc2utf8(as.character(text))
  invalid <- !validUTF8(text)
  text[invalid] <- iconv(text[invalid], "UTF-8", "UTF-8", sub = "byte")
  text <- gsub("[[:cntrl:]]+", " ", text)
  long <- which(nchar(text, "width") > width)
  text[long] <- paste0(strtrim(text[long], width - 3), "...")
  text
}

# "`a`, `b` and 3 more".
listing <- function(values, most = 6, quote = TRUE) {
  shown <- values[seq_len(if (length(values) > most) most - 1 else length(values))]
  shown <- if (is.numeric(shown)) format(shown, trim = TRUE) else shorten(shown, 40)
  if (quote) {
    shown <- paste0("`", shown, "`")
  }
  if (length(values) > most) {
    shown <- c(shown, paste(format_count(length(values) - length(shown)), "more"))
  }
  last <- length(shown)
  if (last > 1) paste(toString(shown[-last]), "and", shown[last]) else toString(shown)
}
