#' Bootstrap the selection, the loadings and the paths
#'
#' Repeats the whole of [resem_fit()], tuning and selection included, in each of many samples, and
#' matches the factors of each to those of `fit`. With a `model`, it also repeats
#' [resem_structural()]. The percentile intervals so carry the uncertainty of both stages. The
#' number of factors stays that of `fit`.
#'
#' Samples run on threads. Under a [future::plan()] they go to its workers in chunks, which need
#' resem installed. The result is the same either way.
#'
#' @param fit The result of [resem_fit()].
#' @param model `NULL`, or a formula or 'lavaan' syntax that [resem_structural()] can correct.
#'   A nonlinear constraint is slow, because 'lavaan' then fits every sample.
#' @param times A whole number. The number of samples.
#' @param type `"cases"` draws rows with replacement. `"parametric"` draws normal data with the
#'   correlations of the items and the model's variables, as Le et al. (2026) suggest, and blanks
#'   the same cells as in the data. It also serves a fit to a covariance matrix, but not a model in
#'   which a factor interacts. With 'mice' data, the samples take the imputations in turn.
#' @param ... With syntax, further arguments of [lavaan::sem()]. Otherwise it must be empty.
#' @param data `NULL`, or a data frame that adds the model's variables to the fit's data, row for
#'   row. If the fit did not keep its data, they must be here too.
#' @param correct `TRUE` or `FALSE`. Correct the paths and correlations for measurement error?
#' @param level A number between 0 and 1. The level of the intervals.
#' @param seed A whole number, or `NULL` to draw one from R's generator.
#' @param control The result of [resem_control()], for its `threads` and `progress`. The other
#'   settings are always those of `fit`.
#' @return A list of class `resem_bootstrap`, with the methods of [resem_bootstrap_methods].
#'   `failed` counts the samples, out of `times`, that gave no estimate. `draws` has a row for each
#'   of the others, and `congruence` says how well each of its factors matched. `table` has a row
#'   for each column of `draws`, in one of these `component`s:
#'
#' * `"path"`, a coefficient of the model;
#' * `"correlation"`, such as `cor(f1, f2)`: that of two factors, as in `fit$common$phi`, or with
#'   `correct = FALSE` of their scores, as in `fit$phi`. An orthogonal fit has none;
#' * `"loading"`, such as `f1=~x1`, as in `fit$loadings`. It is 0 in a sample that did not select
#'   it, and `frequency` is the share of the samples that did.
#' @references Le, Vermunt, Ballhausen and Van Deun (2026). Exploratory structural equation
#'   modeling and the curse of dimensionality. \doi{10.3758/s13428-026-02960-y}
#' @seealso [resem_stability()] for the selection frequencies alone.
#' @examples
#' fit <- resem_fit(lavaan::HolzingerSwineford1939, 3, items = x1:x9, seed = 1)
#' resem_bootstrap(fit, ageyr ~ f1 + f2 + f3, times = 200, seed = 1)
#' @export
resem_bootstrap <- function(fit, model = NULL, times = 1000, type = c("cases", "parametric"), ...,
                            data = NULL, correct = TRUE, level = 0.95, seed = NULL,
                            control = fit$control) {
  fit <- check_result(fit, "resem", "resem_fit")
  plan <- resampling_plan(times, type, c("cases", "parametric"), seed, control, fewest = 2)
  correct <- check_flag(correct)
  level <- check_level(level)
  own_rows <- holds_items(fit, data)
  if (own_rows) {
    check_own_rows(fit, data)
  }
  if (is.null(model)) {
    check_dots_empty(...)
    source <- if (own_rows) data else fit_data(fit)
    paths <- list(args = list(values = bake_items(fit$input, source)))
  } else {
    paths <- plan_paths(read_structure(model, fit, correct, ...), fit, data, plan$type)
  }
  check_memory(3 * plan$times * length(fit$loadings))
  results <- refit_resamples(fit, c(paths$args, correct = correct), plan, paths$imputations)
  if (is.character(model)) {
    results <- fit_drawn_moments(results, paths$model, paths$whole$n_obs, plan$control)
  }
  results <- successful_resamples(results)

  table <- bootstrap_terms(fit, paths$whole$coefficients, correct)
  draws <- draws_matrix(results, fit, table)
  frequency <- c(rep(NA, sum(table$component != "loading")), loading_frequencies(results, fit))
  congruence <- do.call(rbind, lapply(results, `[[`, "congruence"))
  colnames(congruence) <- colnames(fit$loadings)
  new_result(list(
    table = new_frame(c(table, summarize_draws(draws, level), list(frequency = frequency))),
    draws = draws, congruence = congruence,
    times = plan$times, failed = plan$times - length(results), type = plan$type, level = level,
    model = paths$model$text, correct = correct, n_obs = fit$n_obs, seed = plan$seed,
    parameters = if (!is.null(model)) structural_parameters(paths$whole)
  ), "resem_bootstrap")
}

# A fit knows its own rows by their scores, even if it did not keep them.
check_own_rows <- function(fit, data) {
  same <- !fit$input$covariance && count_sets(data) == fit$input$imputations &&
    isTRUE(all.equal(unname(stats::predict(fit, data)), unname(fit$scores), tolerance = 1e-6))
  if (!same) {
    abort_resem("data", "{.arg data} must have the rows that {.arg fit} was made from.")
  }
}

correlated_pairs <- function(fit) {
  which(lower.tri(fit$phi) & !fit$settings$orthogonal, arr.ind = TRUE)
}

bootstrap_terms <- function(fit, paths, correct) {
  pairs <- correlated_pairs(fit)
  factors <- colnames(fit$loadings)
  loadings <- loading_terms(fit)
  counts <- c(path = length(paths), correlation = nrow(pairs), loading = length(fit$loadings))
  others <- rep(NA, length(paths) + nrow(pairs))
  correlations <- sprintf("cor(%s, %s)", factors[pairs[, 2]], factors[pairs[, 1]])
  phi <- if (correct) fit$common$phi else fit$phi
  list(
    component = rep(names(counts), counts), term = c(names(paths), correlations, loadings$term),
    item = c(others, loadings$item), factor = c(others, loadings$factor),
    estimate = c(unname(paths), phi[pairs], loadings$estimate)
  )
}

# A row for each of the `results`, and a column for each term of the `table`.
draws_matrix <- function(results, fit, table) {
  others <- sum(table$component != "loading")
  pairs <- correlated_pairs(fit)
  # What the data leave open, no sample of them can tell.
  unknown <- 0 * fit$common$phi[pairs]
  draws <- matrix(0, length(results), length(table$term), dimnames = list(NULL, table$term))
  for (i in seq_along(results)) {
    draw <- results[[i]]
    columns <- c(seq_len(others), others + draw$cells)
    draws[i, columns] <- c(draw$paths, draw$phi[pairs] + unknown, draw$loadings)
  }
  draws
}

# A draw is NA when its sample lacks a category.
summarize_draws <- function(draws, level) {
  summary <- rust_value(bootstrap_summary(list(draws = draws, level = level)))
  list(std.error = summary[, 1], conf.low = summary[, 2], conf.high = summary[, 3])
}
