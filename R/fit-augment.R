#' @rdname tidy.resem
#' @export
augment.resem <- function(x, data = NULL, newdata = NULL, imputation = NULL, ...) {
  if (!is.null(data) && !is.null(newdata)) {
    abort_resem("argument", "Give {.arg data} or {.arg newdata}, not both.")
  }
  given <- newdata %||% data
  data <- given %||% x$data
  if (!is.null(imputation)) {
    sets <- if (inherits(data, "mids")) data$m else 1
    given <- given_frame(x$input, data, check_count(imputation, 1, sets))
    data <- given
  }
  scores <- if (is.null(given)) own_scores(x) else stats::predict(x, given)
  frame <- given_frame(x$input, if (inherits(data, "mids")) data$data else data)
  scores <- stats::setNames(matrix_frame(scores), score_names(colnames(scores), names(frame)))
  structure(
    c(frame, scores),
    row.names = .row_names_info(frame, 0L),
    class = c(if (inherits(data, "tbl_df")) c("tbl_df", "tbl"), "data.frame")
  )
}
