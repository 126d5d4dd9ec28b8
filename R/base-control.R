#' Settings of the estimators
#'
#' The defaults suit most data. No setting of `threads` or `progress` changes a result.
#'
#' @param starts A whole number, or `NULL`. The number of starts. With `NULL`, the default method of
#'   [resem_fit()] takes one to five, the paper's methods stop early when their starts agree and
#'   search near the best one when they do not, and `resem_ml()` follows one path.
#' @param tolerance A positive number, or `NULL` for the estimator's own. [resem_fit()] stops when
#'   an iteration changes the least-squares loss by less than this share of the total variance
#'   (`1e-12`).
#'   `resem_ml()` stops when the optimality conditions hold to within it.
#' @param max_iterations A whole number, or `NULL` for the estimator's own. The limit for one start
#'   or one lambda.
#' @param threads A whole number, or `NULL` for the option `resem.threads`, and otherwise
#'   [parallelly::availableCores()], up to 8. That respects the limits of a scheduler such as Slurm,
#'   a container, the option `mc.cores`, a future that resem runs in, and `R CMD check`.
#'   Where memory is short, resem uses fewer.
#' @param progress `TRUE` or `FALSE`. Show a progress bar once work has taken a few seconds? The
#'   workers of a [future::plan()] also report to the handlers of the package progressr.
#' @param min_items A whole number. The fewest items that the `"refined"` method leaves on a factor.
#' @param min_loading A number from 0 to 1, or `NULL` to let the data set the line. The smallest
#'   loading that the `"refined"` method keeps, unless `pattern` or `min_items` requires it.
#' @param start A numeric matrix of items by factors, or `NULL`. Loadings from which [resem_fit()]
#'   runs the paper's plain iteration once, in place of its own starts. It needs `nonzero` or
#'   `lambda`.
#' @param keep_data `TRUE` or `FALSE`. The result of [resem_fit()] holds its data, every column of
#'   them, and so does a file that you save it in. `FALSE` leaves them out; the scores stay. Such a
#'   fit still prints, plots and scores new data, and its summary lacks only alpha. `augment()`,
#'   `update()`, [resem_structural()], [resem_cfa()], [resem_ml()] and a [resem_bootstrap()] with a
#'   `model` then need their `data` argument. `residuals()`, [resem_tuning()], [resem_stability()]
#'   and a bootstrap without a model need a fit that holds its data.
#' @return A list of class `resem_control`.
#' @examples
#' resem_control(starts = 100, threads = 1)
#' @export
resem_control <- function(starts = NULL, tolerance = NULL, max_iterations = NULL, threads = NULL,
                          progress = TRUE, min_items = 2, min_loading = NULL, start = NULL,
                          keep_data = TRUE) {
  if (!is.null(start) && !(is.matrix(start) && is.numeric(start) && all(is.finite(start)))) {
    abort_argument("start", "a matrix of finite numbers", start)
  }
  structure(
    list(
      starts = if (!is.null(starts)) check_count(starts, 1, 1e6),
      tolerance = if (!is.null(tolerance)) check_number(tolerance, 0, 1),
      max_iterations = if (!is.null(max_iterations)) check_count(max_iterations),
      threads = if (!is.null(threads)) check_count(threads, 1, 256),
      progress = check_flag(progress),
      min_items = check_count(min_items),
      min_loading = if (!is.null(min_loading)) check_number(min_loading, 0, 1),
      start = if (!is.null(start)) start + 0,
      keep_data = check_flag(keep_data)
    ),
    class = "resem_control"
  )
}

# A saved control takes the default of each setting that it predates.
check_control <- function(control) {
  check_class(control, "resem_control", "resem_control")
  control$keep_data <- control$keep_data %||% TRUE
  control
}

# The count is looked up when the work runs, so a saved fit suits the machine that opens it.
control_threads <- function(control) {
  threads <- control$threads %||% getOption("resem.threads")
  if (!is.null(threads)) {
    return(check_count(threads, 1, 256, name = "resem.threads"))
  }
  min(permitted_cores(), 8L)
}

# Asking parallelly takes longer than a small fit. So its answer stands until the process forks, or
# one of the limits changes that are set from within R, as future does with `mc.cores`.
permitted_cores <- local({
  asked_under <- cores <- NULL
  function() {
    limits <- list(Sys.getpid(), getOption("mc.cores"), Sys.getenv("_R_CHECK_LIMIT_CORES_"))
    if (!identical(limits, asked_under)) {
      cores <<- as.integer(parallelly::availableCores())
      asked_under <<- limits
    }
    cores
  }
})
