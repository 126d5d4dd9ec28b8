#' The curve on which a fit is tuned
#'
#' Gives the explained variance and the Index of Sparseness (the product of PCA's explained
#' variance, the model's, and the share of zero loadings) from few loadings to many. The path is
#' computed on request, by warm starts from its peak.
#'
#' For `"lasso"` it runs over penalties. For `"cardinality"` it runs over counts: every one, or 300
#' evenly spaced when there are more. For `"two_step"` it is the orthogonal cardinality curve with
#' which that method begins. The default method needs no tuning, and gets that curve to compare
#' with.
#'
#' @param fit The result of [resem_fit()].
#' @return A data frame with the columns `nonzero`, `lambda` (for the LASSO), `pev`, `index` and
#'   `chosen`, which marks the highest index.
#' @examples
#' fit <- resem_fit(lavaan::HolzingerSwineford1939, 3, items = x1:x9, seed = 1)
#' resem_tuning(fit)
#' @export
resem_tuning <- function(fit) {
  fit <- check_result(fit, "resem", "resem_fit")
  args <- list(
    values = bake_items(fit$input, fit_data(fit)), spec = fit$input,
    settings = engine_settings(fit), seed = fit$seed
  )
  curve <- run_job(factor_curve, args, fit$control, "Tracing the curve")
  # Neighbouring penalties can give one pattern, and so one index.
  peak <- order(-curve$index, curve$lambda != fit$lambda)[1]
  curve$chosen <- seq_along(curve$index) == peak
  if (fit$method != "lasso") {
    curve$lambda <- NULL
  }
  new_frame(curve)
}
