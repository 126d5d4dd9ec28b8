# The one printer of tables, and the way it writes parameters and numbers.

# A character matrix under its column names. The names of the `rows` are cut to the room that is
# left, but not below `narrowest`. `notes` follow the rows as far as there is room.
table_lines <- function(cells, rows = rownames(cells), notes = NULL, narrowest = 12) {
  headed <- rbind(shorten(colnames(cells), 14), unname(cells))
  columns <- lapply(seq_len(ncol(cells)), function(q) format(headed[, q], justify = "right"))
  body <- do.call(paste, c(columns, sep = "  "))
  room <- max(console_width() - nchar(body[1], "width") - 2, narrowest)
  names <- shorten(rows, room)
  if (anyDuplicated(names)) {
    alike <- names %in% names[duplicated(names)]
    names[alike] <- shorten_middle(rows[alike], room)
  }
  names <- cli::ansi_align(c("", names), max(nchar(names, "width"), 0))
  lines <- paste(names, body, sep = "  ")
  room <- console_width() - nchar(lines[1], "width") - 2
  if (!is.null(notes) && room >= 12) {
    lines <- paste(lines, c("", shorten(replace(notes, is.na(notes), ""), room)), sep = "  ")
  }
  sub(" +$", "", lines, perl = TRUE)
}

# A parameter table, with those of the usual columns that it has. Its intervals are at `level`.
# `groups` names each row's group, and `status` follows its numbers.
parameter_lines <- function(parameters, digits = 3, level = NULL, rows = spelled_terms(parameters),
                            groups = NULL, status = NULL) {
  estimates <- if (is.null(parameters[["std.error"]])) {
    cbind(estimate = format_estimates(parameters$estimate, digits))
  } else {
    format_intervals(parameters, digits, level)
  }
  frequency <- parameters[["frequency"]]
  cells <- cbind(
    group = groups, estimates,
    p.value = if (!is.null(parameters[["p.value"]])) format_p(parameters$p.value),
    selected = if (!all(is.na(frequency))) sprintf("%.2f", frequency),
    status = if (any(nzchar(status))) status
  )
  table_lines(replace(cells, is.na(cells), ""), rows, narrowest = 40)
}

# "b ~ a", and "b ~ a (s)" where the term is a user's label. lavaan's own labels look like ".p2.".
spelled_terms <- function(parameters, gap = " ") {
  sides <- lapply(parameters[c("lhs", "rhs")], shorten_middle, 30)
  spelled <- trimws(paste(sides$lhs, parameters$op, sides$rhs, sep = gap))
  labelled <- parameters$op != ":=" & !grepl("~|^[.]p[0-9]+[.]$", parameters$term)
  paste0(spelled, ifelse(labelled, paste0(" (", parameters$term, ")"), ""))
}

# A small effect in large units must not look like a zero.
format_estimates <- function(x, digits = 3) {
  text <- sprintf("%.*f", digits, x)
  small <- which(abs(x) < 0.5 / 10^digits)
  replace(text, small, ifelse(x[small] == 0, "0", sprintf("%.1e", x[small])))
}

# With `digits` decimals, or more where a standard error needs them.
format_intervals <- function(parameters, digits, level) {
  numbers <- do.call(cbind, parameters[c("estimate", "std.error", "conf.low", "conf.high")])
  errors <- parameters$std.error
  telling <- which(errors > pmax(rounding_error, abs(parameters$estimate) / 1000))
  decimals <- max(digits, 1 - floor(log10(errors[telling])))
  # Adding 0 takes the sign from a negative zero.
  cells <- array(sprintf("%.*f", decimals, round(numbers, decimals) + 0), dim(numbers))
  colnames(cells) <- c("estimate", "std.error", percent_labels(level))
  cells
}

# As in lavaan, a smaller standard error marks a constant, such as a factor's own mean and variance.
rounding_error <- sqrt(.Machine$double.eps)

format_p <- function(p) ifelse(p < 0.001, "<0.001", sprintf("%.3f", p))

format_percent <- function(x) sprintf("%.1f%%", 100 * x)

# Without the leading zero, as journals print numbers that cannot exceed 1.
format_decimals <- function(x, digits = 2) {
  x[] <- sub("^(-?)0[.]", "\\1.", sprintf("%.*f", digits, x), perl = TRUE)
  x
}

console_width <- function() max(getOption("width"), 40)

wrapped_lines <- function(...) {
  text <- paste0(...)
  if (nchar(text, "width") <= console_width()) text else strwrap(text, console_width(), exdent = 2)
}
