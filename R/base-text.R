# Counts, lists and users' names as text.

format_count <- function(count) {
  text <- sprintf("%.0f", count)
  long <- which(count >= 1e4)
  if (length(long) > 0) {
    text[long] <- prettyNum(text[long], big.mark = ",")
  }
  text
}

format_number <- function(x) format(x, digits = 15, scientific = 10)

# "1 row", "2 rows". In a message, use cli's {?s}. That would double the time of a printout.
counted <- function(count, noun) {
  paste(format_count(count), ngettext(min(count, 2), noun, paste0(noun, "s"), domain = NA))
}

# Users' text on one line, safe to print and at most `width` wide.
shorten <- function(text, width) {
  text <- enc2utf8(as.character(text))
  invalid <- !validUTF8(text)
  text[invalid] <- iconv(text[invalid], "UTF-8", "UTF-8", sub = "byte")
  text <- gsub("[[:cntrl:]]+", " ", text)
  long <- which(nchar(text, "width") > width)
  if (length(long) > 0) {
    text[long] <- cli::ansi_strtrim(text[long], width, ellipsis = "...")
  }
  text
}

# Questions in a battery share their beginning, so a cut name keeps its end too.
shorten_middle <- function(text, width) {
  text <- shorten(text, 1e4)
  long <- nchar(text, "width") > width
  tail <- substring(text[long], nchar(text[long]) - width %/% 3 + 1)
  text[long] <- paste0(strtrim(text[long], pmax(width - 3 - nchar(tail, "width"), 1)), "...", tail)
  text
}

# "`a`, `b` and 3 more".
listing <- function(values, most = 6, quote = TRUE) {
  shown <- values[seq_len(if (length(values) > most) most - 1 else length(values))]
  shown <- if (is.numeric(shown)) vapply(shown, format_number, "") else shorten(shown, 40)
  if (quote) {
    shown <- paste0("`", shown, "`")
  }
  if (length(values) > most) {
    shown <- c(shown, paste(format_count(length(values) - length(shown)), "more"))
  }
  cli::ansi_collapse(shown, last = " and ")
}
