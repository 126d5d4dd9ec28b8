#' Stability selection for a penalized model
#'
#' Traces the path again in each resample. A parameter's `frequency` is the largest share of the
#' resamples in which it is kept, over a range of lambdas. This selects fewer false parameters than
#' one fit does.
#'
#' Without `lambda`, the range is found from the data. It is the middle half of the lambdas that
#' the resamples choose, by the fit's own information criterion or else by BIC, at half the sample
#' size. A resample counts as failed if it does not converge throughout the range. Several groups
#' are resampled apart.
#'
#' @param fit The result of [resem_ml()] or [resem_mediators()], on raw data.
#' @param times A whole number. The number of resamples.
#' @param ... Not used.
#' @param lambda A vector of numbers, or `NULL`. The lambdas of the range.
#' @param threshold A number from 0 to 1: the frequency that a parameter must reach. `"bic"` or
#'   `"aic"` takes the one from 0.5 to 1 whose model, refitted without the penalty, is best.
#' @param type A string. `"cases"` (or `"bootstrap"`) draws rows with replacement, and `"subsample"`
#'   draws half of them without.
#' @param impute `TRUE` or `FALSE`, for a fit by FIML. Fill each resample's missing cells with draws
#'   from its multivariate normal model, instead of using FIML again?
#' @param seed A whole number, or `NULL` to draw one.
#' @param control The result of [resem_control()], for `threads` and `progress`.
#' @return A list of class `resem_stability`, as described in [resem_stability()]. It also has the
#'   `lambda` of the range, the `frequencies` at each of them, and `tuning`, a data frame of the
#'   thresholds that were tried. [resem_refit()] fits the model of the selected parameters.
#' @inherit resem_ml references
#' @examples
#' fit <- resem_ml("f =~ x1 + x2 + x3; f ~ x4 + x5 + x6 + x7 + x8 + x9",
#'                 lavaan::HolzingerSwineford1939)
#' resem_stability(fit, times = 50, seed = 1)
#' @export
# nolint start: object_name_linter. The generic is in another file.
resem_stability.resem_ml <- function(fit, times = 100, ..., lambda = NULL, threshold = 0.8,
                                     type = c("cases", "subsample"), impute = FALSE,
                                     seed = NULL, control = fit$control) {
  # nolint end
  check_dots_empty(...)
  fit <- upgrade(fit)
  plan <- resampling_plan(times, type, c("cases", "subsample"), seed, control, fewest = 2)
  tuned <- rlang::is_string(threshold, c("bic", "aic"))
  if (!tuned && !is_number(threshold, 0, 1)) {
    abort_argument("threshold", 'a number between 0 and 1, "bic" or "aic"', threshold)
  }
  spec <- fit$spec
  check_raw_rows(spec, "Stability selection")
  if (fit$settings$alpha == 0 || nrow(spec$penalized) == 0) {
    abort_resem("argument", "{.arg fit} selects nothing: it needs a penalty that gives zeros.")
  }
  if (check_flag(impute) && spec$options$missing == "listwise") {
    abort_resem("argument", '{.arg impute} needs a fit made with `missing = "fiml"`.')
  }
  grid <- sort(check_grid(lambda %||% fit$path$lambda)$lambda, decreasing = TRUE)
  model <- spec$model
  model$parameters$start <- fit$theta[, match(fit$lambda, fit$path$lambda)]
  args <- ml_args(
    fit,
    model = model, lambda = grid, impute = impute,
    share = if (plan$type == "subsample") 0.5, penalized = spec$penalized$index
  )
  args$settings$tolerance <- fit$control$tolerance %||% 1e-4
  paths <- draw_resamples(ml_stability_start, args, plan)

  range <- if (is.null(lambda)) chosen_range(paths, fit) else seq_along(grid)
  converged <- vapply(paths, function(path) length(path) > 0 && all(path$converged[range]), NA)
  paths <- successful_resamples(paths, converged)
  terms <- spec$penalized$term
  kept <- lapply(paths, function(path) which(matrix(path$kept, length(terms))[, range] > 0))
  frequencies <- matrix(
    selection_frequencies(kept, length(terms) * length(range)), length(terms),
    dimnames = list(terms, signif(grid[range], 4))
  )
  frequency <- unname(apply(frequencies, 1, max))
  tuning <- if (tuned) tune_threshold(fit, frequency)
  if (tuned) {
    threshold <- tuning$threshold[which.min(tuning[[threshold]])]
  }
  new_stability(
    new_frame(list(term = terms, frequency = frequency)), plan, paths, threshold,
    lambda = grid[range], frequencies = frequencies, tuning = tuning, fit = fit
  )
}

# The positions on the grid that span the middle half of the resamples' own choices. Either kind of
# resample has twice the sample's noise around the truth, so its criterion counts half the rows.
chosen_range <- function(paths, fit) {
  n <- fit$n_obs / 2
  cost <- switch(fit$select, aic = 2, ebic = log(n * nrow(fit$penalized)), log(n))
  choose <- function(path) {
    which.min(replace(n * path$deviance + cost * path$complexity, !as.logical(path$converged), NA))
  }
  choices <- unlist(lapply(paths, choose))
  if (length(choices) == 0) {
    return(1)
  }
  ends <- stats::quantile(choices, c(0.25, 0.75), type = 1)
  seq(ends[1], ends[2])
}

# The criteria of the unpenalized model at each threshold, from the strictest down.
tune_threshold <- function(fit, frequency) {
  thresholds <- (20:10) / 20
  counts <- vapply(thresholds, function(least) sum(frequency >= least), 0L)
  distinct <- !duplicated(counts)
  paths <- lapply(thresholds[distinct], function(least) relax(fit, frequency >= least)$path)
  criterion <- function(name) {
    values <- vapply(paths, function(path) if (path$converged) path[[name]] else Inf, 0)
    values[cumsum(distinct)]
  }
  new_frame(list(
    threshold = thresholds, selected = counts, aic = criterion("aic"), bic = criterion("bic")
  ))
}

# The fit without a penalty, and with only the `kept` penalized parameters.
relax <- function(fit, kept) {
  start <- fit$theta[, match(fit$lambda, fit$path$lambda)]
  fit$settings$penalty <- "lasso"
  trace_path(fit, list(lambda = 0), relaxed_model(fit$spec, kept, start))
}
