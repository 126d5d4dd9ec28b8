#' Find sparse factors
#'
#' Fits a regularized exploratory factor model: loadings with exact zeros, and a score on each
#' factor for every row. It works with far more variables than rows, and with missing cells.
#'
#' @section Methods:
#' Every method returns loadings and scores that minimize the squared residuals of the standardized
#' data. They differ in how they choose the zeros.
#'
#' | Call | What runs |
#' |---|---|
#' | `resem_fit(d)` | [resem_factors()] chooses the number of factors, then the next row |
#' | `resem_fit(d, 5)` | `"refined"`: the Index of Sparseness solution, then re-tested |
#' | `method = "two_step"` | An orthogonal fit tuned by the index, then the LASSO at that count |
#' | `method = "cardinality"` | The count with the best index; rESEM-CC if `orthogonal = TRUE` |
#' | `nonzero = 25` | The best 25 loadings |
#' | `method = "lasso"` | rESEM-l1, at the penalty with the best index |
#' | `lambda = 40` | rESEM-l1 at that penalty |
#' | `method = "lasso", nonzero = 25` | The penalty that leaves 25 loadings, or the nearest count |
#'
#' All but `"refined"` are the methods of Le et al. (2026). Their Index of Sparseness acts as a
#' fixed cut-off, which drops sound items when there are few factors. `"refined"` therefore tests
#' each loading again under the common-factor model. See `vignette("methods", "resem")`.
#'
#' @inheritParams resem_data
#' @param factors A whole number, a character vector of factor names, or `NULL`. With `NULL`, the
#'   number comes from `pattern` or `nonzero` if they give it, and otherwise from [resem_factors()].
#' @param ... Must be empty.
#' @param method A string, or `NULL`: `"refined"`, `"two_step"`, `"cardinality"` or `"lasso"`.
#'   `NULL` means `"lasso"` with `lambda`, `"cardinality"` with `nonzero`, and otherwise
#'   `"refined"`.
#' @param nonzero Whole numbers, or `NULL`. The number of nonzero loadings: one total or, for
#'   `"cardinality"`, one per factor. It includes those that `pattern` frees.
#' @param lambda A number, or `NULL`. The LASSO's penalty on the sum of absolute loadings, beside
#'   the residual sum of squares. It shrinks a loading by about `lambda / (2 * nobs)`.
#' @param pattern A logical matrix of items by factors, or `NULL`. `TRUE` is a free, unpenalized
#'   loading, `FALSE` is zero, and `NA` is left to the method. Row names are matched to the items,
#'   and column names name the factors.
#' @param orthogonal `TRUE` or `FALSE`. Keep the scores uncorrelated? For `"refined"` and
#'   `"cardinality"`. It biases later regressions if the factors do correlate.
#' @param unshrink `TRUE` or `FALSE`. Refit a LASSO solution on its pattern without the penalty?
#'   The index that tunes `lambda` is that of the solution as it is returned.
#' @param seed A whole number, or `NULL` to draw one from R's generator. It fixes the random starts.
#' @param control The result of [resem_control()].
#' @return A list of class `resem`. Factors are ordered by explained variance, unless `pattern` or
#'   `nonzero` tells them apart, and each is signed so that its loadings sum to a positive number.
#'
#'   | Field | Content |
#'   |---|---|
#'   | `loadings` | Items by factors, standardized, with exact zeros |
#'   | `scores` | A row per input row, `NA` if it cannot be scored; `NULL` with `n_obs` |
#'   | `phi` | The correlations of the scores |
#'   | `pev`, `pev_pca`, `index` | The share of variance explained; that of PCA; the index |
#'   | `variance`, `communalities` | That share by factor, and within each item |
#'   | `common` | Common-factor `loadings`, `uniqueness`, `phi` and `reliability` on this pattern |
#'   | `weights`, `center`, `scale` | Scores are the standardized items times `weights` |
#'   | `method`, `nonzero`, `lambda`, `loss`, `seed` | How the solution was found |
#'   | `converged`, `iterations`, `starts`, `starts_at_best` | The record of the search |
#'   | `selection` | The count that the index chose first, and how many were `added` and `dropped` |
#'   | `retention` | The result of [resem_factors()], if that chose the number of factors |
#'
#'   Least-squares loadings are larger than common-factor ones, and scores correlate less than the
#'   factors do, because scores contain measurement error. `common` is free of both effects. If the
#'   pattern leaves the factors' correlations open, `common$phi` stays near that of the scores, and
#'   `common$converged` is `FALSE`.
#'
#'   A fit holds its `data`, with every column, and so does a file that it is saved in. To leave
#'   them out, pass `control = resem_control(keep_data = FALSE)`.
#' @references Le, Vermunt, Ballhausen and Van Deun (2026). Exploratory structural equation modeling
#'   and the curse of dimensionality. \doi{10.3758/s13428-026-02960-y}
#' @seealso [predict.resem()], [resem_tuning()], and [resem_structural()] for the next stage.
#' @examples
#' tests <- lavaan::HolzingerSwineford1939
#' fit <- resem_fit(tests, 3, items = x1:x9, seed = 1)
#' fit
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
  engine <- method_settings(settings, control)
  input <- prepare_items(data, rlang::enquo(items), missing, n_obs, missing_codes, most_variable)
  recipe <- input$recipe
  seed <- check_seed(seed)
  factors <- given_factors(factors, pattern, nonzero)
  retention <- if (is.null(factors)) choose_factors(input, seed, control)
  factors <- factor_names(factors %||% retention$factors, recipe)
  engine <- sized_settings(engine, factors, recipe$items)

  args <- list(values = input$values, spec = recipe, settings = engine, seed = seed)
  fit <- run_job(factor_fit, args, control, "Fitting factors")
  fit <- name_factors(name_rows(average_imputations(fit, recipe), input), factors)
  keep <- !isFALSE(control$keep_data)
  fit <- new_result(class = "resem", c(fit, list(
    method = engine$method, seed = seed, n_obs = recipe$n_obs, retention = retention,
    settings = settings, control = control, input = recipe, data = if (keep) unshared(data),
    call = if (keep) match.call() else without_data(match.call())
  )))
  warn_about_fit(fit)
  fit
}

# do.call() writes the data themselves into the call.
without_data <- function(call) {
  if (is.language(call$data)) call else rlang::call_modify(call, data = quote(data))
}

# One row of scores per input row. Where cells were filled in, the scores' own correlations differ
# slightly from those that complete data would give.
average_imputations <- function(fit, recipe) {
  if (recipe$covariance || (recipe$imputations == 1 && recipe$missing_cells == 0)) {
    return(fit)
  }
  fit$scores <- mean_over_sets(fit$scores, recipe$imputations)
  live <- colSums(fit$loadings != 0) > 0
  if (any(live)) {
    fit$phi[live, live] <- stats::cor(fit$scores[, live, drop = FALSE], use = "complete.obs")
  }
  fit
}

name_rows <- function(fit, input) {
  items <- input$recipe$items
  rownames(fit$loadings) <- rownames(fit$weights) <- rownames(fit$common$loadings) <- items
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
  merged <- colnames(fit$phi)[colSums(abs(fit$phi) > 0.99) > 1]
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
