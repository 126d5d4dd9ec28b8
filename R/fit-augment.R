#' @rdname tidy.resem
#' @export
augment.resem <- function(x, data = NULL, newdata = NULL, imputation = NULL, ...) {
  x <- upgrade(x)
  data <- data_or_newdata(data, newdata)
  if (!is.null(imputation)) {
    data <- data %||% fit_data(x)
    data <- imputed_sets(data, check_count(imputation, 1, count_sets(data)))[[1]]
  }
  scores <- stats::predict(x, data)
  data <- data %||% fit_data(x)
  frame <- add_columns(given_frame(x$input, data), scores)
  class(frame) <- c(if (inherits(data, "tbl_df")) c("tbl_df", "tbl"), "data.frame")
  frame
}
