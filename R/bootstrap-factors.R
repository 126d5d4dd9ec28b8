# Refits a factor model in resamples. `args` holds the items' `values`, `correct` and any `design`.
# Each result has the nonzero `loadings` and their `cells`, with the factors matched to the fit's.
# A design may bring `imputations` that the fit lacks.
refit_resamples <- function(fit, args, plan, imputations = NULL) {
  if (fit$input$covariance && plan$type != "parametric") {
    abort_resem("covariance", c(
      "{.arg fit} was made from a covariance matrix, so there are no rows to draw.",
      i = "Use {.code type = \"parametric\"}."
    ))
  }
  spec <- fit$input[c("covariance", "n_obs", "imputations")]
  spec$imputations <- imputations %||% spec$imputations
  args <- c(args, list(
    spec = spec, settings = engine_settings(fit), target = fit$loadings, scheme = plan$type,
    least_squares = !reports_common(fit)
  ))
  draw_resamples(bootstrap_draws, args, plan)
}

loading_terms <- function(fit) {
  parameter_columns(loading_parameters(fit$loadings), c("term", "item", "factor", "estimate"))
}

loading_frequencies <- function(results, fit) {
  selection_frequencies(lapply(results, `[[`, "cells"), length(fit$loadings))
}

#' @rdname resem_stability
#' @param type For a factor fit: `"cases"` draws rows with replacement, `"subsample"` draws half of
#'   them without, and `"parametric"` draws normal data as in [resem_bootstrap()].
#' @param threshold A number from 0 to 1. The frequency from which a parameter counts as selected.
#' @param seed A whole number, or `NULL` to draw one from R's generator.
#' @param control The result of [resem_control()]. For a factor fit, only its `threads` and
#'   `progress` count.
#' @section Factor fits:
#' The factors of each resample are matched to those of `fit`. The table also has each loading's
#' `item`, `factor` and `estimate` in `fit`. The result's `frequency` holds the frequencies as a
#' matrix of items by factors, `mean_loadings` the loadings' means over the resamples, and
#' `congruence` each factor's mean congruence with its match. The result also holds `fit`, so that
#' [resem_cfa()] and [resem_syntax()] can take it for the pattern of the selected loadings.
#' @examples
#' fit <- resem_fit(lavaan::HolzingerSwineford1939, 3, items = x1:x9, seed = 1)
#' stability <- resem_stability(fit, seed = 1)
#' stability
#' stability$frequency
#' @export
resem_stability.resem <- function(fit, times = 100, ...,
                                  type = c("cases", "subsample", "parametric"), threshold = 0.8,
                                  seed = NULL, control = fit$control) {
  check_dots_empty(...)
  fit <- upgrade(fit)
  threshold <- check_number(threshold, 0, 1)
  plan <- resampling_plan(times, type, c("cases", "subsample", "parametric"), seed, control)
  check_memory(4 * plan$times * sum(fit$loadings != 0))
  args <- list(values = bake_items(fit$input, fit_data(fit)), correct = TRUE)
  results <- successful_resamples(refit_resamples(fit, args, plan))
  frequency <- loading_frequencies(results, fit)
  congruence <- Reduce(`+`, lapply(results, `[[`, "congruence")) / length(results)
  new_stability(
    new_frame(c(loading_terms(fit), list(frequency = frequency))), plan, results, threshold,
    frequency = array(frequency, dim(fit$loadings), dimnames(fit$loadings)),
    mean_loadings = mean_loadings(results, fit),
    congruence = stats::setNames(congruence, colnames(fit$loadings)), fit = fit
  )
}

mean_loadings <- function(results, fit) {
  total <- 0 * fit$loadings
  for (draw in results) {
    total[draw$cells] <- total[draw$cells] + draw$loadings
  }
  total / length(results)
}
