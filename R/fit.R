#' Find sparse factors
#'
#' Fits a regularized exploratory factor model: loadings with exact zeros, and a score on each
#' factor for every row. It works with far more variables than rows, and with missing cells.
#'
#' @section The default method:
#' `"refined"` fits a common-factor model in which every loading has a small part, and a few have a
#' salient part too. It learns from the data how large each kind is, so there is no cut-off to
#' choose. It reports the loadings that are more likely salient than not, each with its standard
#' error and that probability. Where the data show small loadings, they stay in the model, so that
#' they do not distort the factors' correlations. The result does not depend on the order, sign or
#' scale of the columns, or on the seed. `vignette("methods", "resem")` has the criterion.
#'
#' @section The paper's methods:
#' The other methods are those of Le et al. (2026). Their loadings and scores minimize the squared
#' residuals of the standardized data, as principal components do, so their loadings are larger
#' than those of a factor analysis. Their Index of Sparseness acts as a fixed cut-off, which drops
#' sound items when there are few factors.
#'
#' | Call | What runs |
#' |---|---|
#' | `method = "two_step"` | An orthogonal fit tuned by the index, then the LASSO at that count |
#' | `method = "cardinality"` | The count with the best index; rESEM-CC if `orthogonal = TRUE` |
#' | `nonzero = 25` | The best 25 loadings |
#' | `method = "lasso"` | rESEM-l1, at the penalty with the best index |
#' | `lambda = 40` | rESEM-l1 at that penalty |
#' | `method = "lasso", nonzero = 25` | The penalty that leaves 25 loadings, or the nearest count |
#'
#' @section Diagnostics:
#' `diagnostics` says when not to trust a fit. Each row is also given as a note, and printed.
#' For the paper's methods, only the summary shows those that concern the common factors.
#'
#' | `kind` | Meaning |
#' |---|---|
#' | `weak_factor` | A factor is no stronger than noise (default method) |
#' | `few_rows` | The expected errors in the pattern exceed 15% of its loadings (default method) |
#' | `keys` | A factor has none of its keys |
#' | `heywood` | A unique variance is at its bound |
#' | `merged_factors` | Two factors correlate at 0.9 or more |
#' | `indefinite` | The given matrix has a negative eigenvalue |
#' | `unidentified` | The data cannot tell some estimates. This is a warning |
#' | `convergence` | The common-factor estimates are approximate |
#'
#' @inheritParams resem_data
#' @param factors A whole number, a named list of keys, a character vector of names, or `NULL`. With
#'   `NULL`, the number comes from `pattern` or `nonzero` if they give it, and otherwise from
#'   [resem_factors()].
#'
#'   Keys are the items by which you know each factor, with a minus sign for a reversed one:
#'   `list(calm = c("-N1", "-N2"), warm = "A3")`. They name, order and sign the factors, and start
#'   the default method's search, but fix no loading. Plain names go to the factors from the largest
#'   down, so another sample may swap them.
#' @param ... Must be empty.
#' @param method A string, or `NULL`: `"refined"`, `"two_step"`, `"cardinality"` or `"lasso"`.
#'   `NULL` means `"lasso"` with `lambda`, `"cardinality"` with `nonzero`, and otherwise
#'   `"refined"`.
#' @param nonzero Whole numbers, or `NULL`. The number of nonzero loadings: one total or, for
#'   `"cardinality"`, one per factor. It includes those that `pattern` frees.
#' @param lambda A number, or `NULL`. The LASSO's penalty on the sum of absolute loadings, beside
#'   the residual sum of squares. It shrinks a loading by about `lambda / (2 * nobs)`.
#' @param pattern A logical matrix of items by factors, a list of keys, or `NULL`. `TRUE` is a free,
#'   unpenalized loading, `FALSE` is zero, and `NA` is left to the method. Row names are matched to
#'   the items, and column names name the factors. A list frees its items, and makes all other
#'   loadings zero.
#' @param orthogonal `TRUE` or `FALSE`. Keep the factors uncorrelated? For `"refined"` and
#'   `"cardinality"`. It biases later regressions if the factors do correlate.
#' @param unshrink `TRUE` or `FALSE`. Refit a LASSO solution on its pattern without the penalty?
#'   The index that tunes `lambda` is that of the solution as it is returned.
#' @param seed A whole number, or `NULL` to draw one from R's generator. It fixes the random starts
#'   of the paper's methods.
#' @param control The result of [resem_control()].
#' @return A list of class `resem`. Factors are ordered by `variance`, and signed so that their
#'   loadings sum to a positive number, unless keys, `pattern` or `nonzero` tell them apart.
#'
#'   | Field | Content |
#'   |---|---|
#'   | `loadings` | Items by factors, standardized, with exact zeros |
#'   | `probability`, `std_error` | By default: that a loading is salient, and its error if it is |
#'   | `scores` | A row per input row, `NA` if it cannot be scored; `NULL` with `n_obs` |
#'   | `common` | Common-factor `loadings`, `uniqueness`, `phi` and `reliability` on this pattern |
#'   | `diagnostics` | A data frame of `kind` and `message`, without rows for a sound fit |
#'   | `phi` | The correlations of the scores |
#'   | `pev`, `pev_pca`, `index` | The share of variance that the scores explain; PCA's; the index |
#'   | `variance`, `communalities` | That share by factor, and within each item |
#'   | `weights`, `center`, `scale` | Scores are the standardized items times `weights` |
#'   | `method`, `nonzero`, `lambda`, `loss`, `seed` | How the solution was found |
#'   | `converged`, `iterations`, `starts`, `starts_at_best` | The record of the search |
#'   | `selection` | For `"two_step"`, the first count, and how many were `added` and `dropped` |
#'   | `retention` | The result of [resem_factors()], if that chose the number of factors |
#'
#'   With the default method, `loadings` are the salient common-factor loadings. `common` then also
#'   has `all` the loadings, and `small_sd`, the standard deviation of the small ones, which is 0
#'   if the data show none.
#'
#'   Every method's scores are those of least squares on its pattern. They contain measurement
#'   error, so they correlate less than the factors do. A correlation in `common$phi` is `NA` if no
#'   row has items of both factors.
#'
#'   A fit holds its `data`, with every column, and so does a file that it is saved in. To leave
#'   them out, pass `control = resem_control(keep_data = FALSE)`.
#' @references Le, Vermunt, Ballhausen and Van Deun (2026). Exploratory structural equation modeling
#'   and the curse of dimensionality. \doi{10.3758/s13428-026-02960-y}
#' @seealso [predict.resem()], [resem_tuning()], and [resem_structural()] for the next stage.
#' @examples
#' tests <- lavaan::HolzingerSwineford1939
#' fit <- resem_fit(tests, list(visual = "x3", verbal = "x4", speed = "x7"), items = x1:x9)
#' fit
#' tidy(fit)
#'
#' # The cardinality constraint with uncorrelated scores, at nine loadings
#' coef(resem_fit(tests, 3, items = x1:x9, nonzero = 9, orthogonal = TRUE, seed = 1))
#' @export
resem_fit <- function(data, factors = NULL, ..., items = NULL, method = NULL, nonzero = NULL,
                      lambda = NULL, pattern = NULL, orthogonal = FALSE, unshrink = TRUE,
                      missing = c("available", "listwise"), n_obs = NULL, missing_codes = NULL,
                      most_variable = NULL, seed = NULL, control = resem_control()) {
  check_dots_empty(...)
  control <- check_control(control)
  settings <- list(
    factors = factors, method = method, nonzero = nonzero, lambda = lambda, pattern = pattern,
    orthogonal = orthogonal, unshrink = unshrink
  )
  method_settings(settings, control)
  input <- prepare_items(data, rlang::enquo(items), missing, n_obs, missing_codes, most_variable)
  recipe <- input$recipe
  seed <- check_seed(seed)
  settings <- listed_pattern(settings, recipe$items)
  names <- given_factors(settings$factors, settings$pattern, nonzero)
  retention <- if (is.null(names)) choose_factors(input, seed, control)
  names <- factor_names(names %||% retention$factors, recipe)
  engine <- sized_settings(method_settings(settings, control), names, recipe$items)

  args <- list(values = input$values, spec = recipe, settings = engine, seed = seed)
  found <- run_job(factor_fit, args, control, "Fitting factors")
  keep <- !isFALSE(control$keep_data)
  fit <- new_result(class = "resem", c(with_salience(found[names(found) != "together"]), list(
    method = engine$method, seed = seed, n_obs = recipe$n_obs, retention = retention,
    settings = settings, control = control, input = recipe, data = if (keep) unshared(data),
    call = if (keep) match.call() else without_data(match.call())
  )))
  fit <- name_factors(name_rows(finish_scores(fit, input$values, found$together), input), names)
  fit$diagnostics <- diagnose(fit)
  fit$agreement <- if (!keep) agreement(fit, data)
  if (length(factors) > 1 && is.character(factors) && is.null(pattern) && length(nonzero) < 2) {
    note_names(fit)
  }
  warn_about_fit(fit)
  fit
}

# do.call() writes the data themselves into the call.
without_data <- function(call) {
  if (is.language(call$data)) call else rlang::call_modify(call, data = quote(data))
}

# One row of scores per input row. Where cells were filled in, the scores' own correlations differ
# slightly from those that complete data would give.
finish_scores <- function(fit, values, together) {
  recipe <- fit$input
  if (recipe$covariance || (recipe$imputations == 1 && recipe$missing_cells == 0)) {
    return(fit)
  }
  fit$scores <- mean_over_sets(fit$scores, recipe$imputations)
  live <- colSums(fit$loadings != 0) > 0
  if (any(live)) {
    fit$phi[live, live] <- stats::cor(fit$scores[, live, drop = FALSE], use = "complete.obs")
  }
  fit <- mark_unidentified(fit, together)
  fit$scores <- blank_unmeasured(fit$scores, fit, values)
  fit
}

name_rows <- function(fit, input) {
  items <- input$recipe$items
  name <- function(x) `rownames<-`(x, items)
  by_item <- lapply(factor_fields, setdiff, "scores")
  fit <- edit_fields(fit, by_item, columns = name, unsigned = name)
  names(fit$communalities) <- names(fit$common$uniqueness) <- items
  names(fit$center) <- names(fit$scale) <- items
  if (!is.null(fit$scores)) {
    rownames(fit$scores) <- score_row_names(input$values, fit$scores)
  }
  fit
}

# With imputations, the first set names the rows.
score_row_names <- function(values, scores) {
  rownames(values)[seq_len(nrow(scores))]
}

warn_about_fit <- function(fit) {
  signal_diagnostics(reported_diagnostics(fit))
  if (!fit$converged) {
    warn_resem("convergence", c(
      "The fit did not converge.",
      i = "Raise {.arg max_iterations} in {.fn resem_control}, or ask for fewer factors."
    ))
  }
  empty <- colnames(fit$loadings)[colSums(fit$loadings != 0) == 0]
  if (length(empty) > 0) {
    warn_resem("empty_factor", c(
      "No loading is left on {.val {empty}}, so {?its/their} scores are zero.",
      i = "Lower {.arg lambda}, or ask for fewer factors."
    ))
  }
  merged <- colnames(fit$phi)[colSums(abs(fit$phi) > 0.99, na.rm = TRUE) > 1]
  if (length(merged) > 0) {
    warn_resem("merged_factors", c(
      "The factors {.val {merged}} have almost the same scores.",
      i = "Ask for fewer factors."
    ))
  }
  wanted <- fit$settings$nonzero
  if (fit$method == "lasso" && !is.null(wanted) && fit$nonzero != wanted) {
    warn_resem("count", c(
      "No penalty was found that leaves {wanted} loadings; the nearest count is {fit$nonzero}.",
      i = "{.code method = \"cardinality\"} reaches any count."
    ))
  }
}
