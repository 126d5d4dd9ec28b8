# Data frames and matrices, made without the checks that cost more than a small fit.

new_frame <- function(columns, rows = length(columns[[1]])) {
  attributes(columns) <- list(
    names = names(columns), class = "data.frame", row.names = .set_row_names(rows)
  )
  columns
}

matrix_frame <- function(x) {
  check_memory(length(x) + 8 * ncol(x))
  rows <- seq_len(nrow(x))
  columns <- lapply(seq_len(ncol(x)), function(j) `names<-`(.subset(x, rows, j), NULL))
  new_frame(stats::setNames(columns, colnames(x)), nrow(x))
}
