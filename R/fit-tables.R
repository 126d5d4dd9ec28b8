# The order of a fit's loadings, and tables of them as lines of text.

# Each item's `factor`, on which it loads most (0 for none), with that `loading`, and the `order`
# that sorts the items by factor and then by size. Items that load nowhere come last.
main_loadings <- function(loadings) {
  factor <- max.col(abs(loadings), ties.method = "first")
  loading <- loadings[seq_along(factor) + (factor - 1) * length(factor)]
  factor[loading == 0] <- 0L
  list(factor = factor, loading = loading, order = order(factor == 0, factor, -abs(loading)))
}

# At most `most` of the items that load, sorted.
leading_items <- function(main, most) {
  sorted <- main$order[seq_len(sum(main$factor > 0))]
  sorted[taken_in_turns(main$factor[sorted], most)]
}

# The positions of `most` entries, when their sorted `groups` take turns to add their next one.
taken_in_turns <- function(groups, most) {
  turn <- sequence(tabulate(groups))
  near <- which(turn <= most)
  sort(near[utils::head(order(turn[near]), most)])
}

# The rows of the `most` largest nonzero entries of `column`.
largest_rows <- function(column, most) {
  nonzero <- which(column != 0)
  utils::head(nonzero[order(abs(column[nonzero]), decreasing = TRUE)], most)
}

# The row and column of the `most` largest correlations, of those that reach `least`.
largest_pairs <- function(phi, most, least = 0) {
  pairs <- which(upper.tri(phi) & abs(phi) >= least, arr.ind = TRUE, useNames = FALSE)
  pairs[utils::head(order(-abs(phi[pairs])), most), , drop = FALSE]
}

format_loadings <- function(x, digits = 2) replace(format_decimals(x, digits), x == 0, "")

# Is there room for a column per factor, beside the rows' names?
has_room <- function(factors, digits) {
  sum(pmax(nchar(shorten(factors, 14), "width"), digits + 2) + 2) <= console_width() - 14
}

# The sorted loadings of at most `most` items, with a heading.
loading_lines <- function(loadings, main, labels, most, digits, communalities = NULL) {
  if (!has_room(c(colnames(loadings), if (!is.null(communalities)) "h2"), digits)) {
    return(loading_list(loadings, most, digits))
  }
  shown <- leading_items(main, most)
  loading <- sum(main$factor > 0)
  heading <- if (length(shown) < loading) {
    sprintf("Largest loadings (%d of the %s items that load)", length(shown), format_count(loading))
  } else {
    "Loadings"
  }
  cells <- format_loadings(loadings[shown, , drop = FALSE], digits)
  if (!is.null(communalities)) {
    heading <- paste(heading, "and communalities (h2)")
    cells <- cbind(cells, h2 = format_decimals(communalities[shown], digits))
  }
  c(
    heading, table_lines(cells, notes = labels[shown]),
    if (any(abs(loadings[shown, ]) > 1.005)) "Loadings on correlated factors can exceed 1."
  )
}

# A line per factor, for more factors than fit side by side.
loading_list <- function(loadings, most, digits) {
  factors <- seq_len(min(ncol(loadings), most))
  counts <- colSums(loadings != 0)[factors]
  starts <- format(sprintf("%s (%s)", shorten(names(counts), 20), format_count(counts)))
  room <- console_width() - nchar(starts[1], "width") - 7
  items <- vapply(factors, function(q) {
    rows <- largest_rows(loadings[, q], 20)
    entries <- paste(
      shorten_middle(rownames(loadings)[rows], 20), format_decimals(loadings[rows, q], digits)
    )
    fitting <- entries[cumsum(nchar(entries, "width") + 2) <= room + 2]
    toString(c(fitting, if (length(fitting) < counts[q]) "..."))
  }, "")
  c(
    "Largest loadings of each factor (and its number of items)", paste(starts, items, sep = "  "),
    if (ncol(loadings) > most) paste("...and", counted(ncol(loadings) - most, "more factor"))
  )
}

correlation_lines <- function(model, digits) {
  phi <- model$phi
  if (ncol(phi) == 1) {
    return(NULL)
  }
  if (model$orthogonal) {
    return(c("", "The factors are orthogonal."))
  }
  whose <- if (reports_common(model)) "of the factors" else "of the scores"
  if (ncol(phi) <= 10 && has_room(colnames(phi), digits)) {
    cells <- replace(format_decimals(phi, digits), !lower.tri(phi), "")
    return(c("", paste("Correlations", whose), table_lines(cells[-1, -ncol(phi), drop = FALSE])))
  }
  pairs <- largest_pairs(phi, 5)
  names <- shorten(colnames(phi), 24)
  rows <- paste(names[pairs[, 1]], "with", names[pairs[, 2]])
  cells <- format_decimals(cbind(r = phi[pairs]), digits)
  c("", paste("Largest correlations", whose), table_lines(cells, rows))
}
