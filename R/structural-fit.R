#' Relate the factors to each other and to other variables
#'
#' Fits a regression or a path model in which the factors of a fit are variables. Factor scores
#' contain measurement error, which pulls their effects toward zero and hands part of them to
#' correlated predictors. By default that bias is removed, and the standard errors include the
#' uncertainty of the loadings. It works with more items than rows.
#'
#' @section The model:
#' A formula may hold covariates, categorical predictors, any function of observed variables,
#' interactions of a factor with observed variables, and a factor as the outcome. A `.` stands for
#' all factors. 'lavaan' syntax may hold paths, covariances, second-order factors, constraints and
#' `:=` definitions; put names such as `` `my outcome` `` between backticks. Exogenous variables
#' covary freely unless the syntax says otherwise.
#'
#' Factors have mean 0 and variance 1, and other variables keep their units. They are read as
#' [resem_data] says, with the fit's `missing_codes`, also if a formula finds them outside the data.
#' Syntax has the limit on its size that [resem_cfa()] describes.
#'
#' These cannot be corrected, and are refused by name: a function or a product of factors, a factor
#' with one item, factors with fewer than two items each between them, and an item that loads on a
#' factor.
#'
#' @section The correction:
#' The common factor model is estimated on the fit's pattern, with correlated factors, and with the
#' small loadings that the default method found. Its Bartlett scores are the factors plus errors of
#' known covariance, which is subtracted from their sums of squares and products. In small samples a
#' little less is subtracted, as in Fuller's estimator. The standard errors are a sandwich that does
#' not assume normal data or equal variances. They take the pattern and the small loadings as given;
#' [resem_bootstrap()] also repeats their selection.
#'
#' A row is scored from its observed items. It is left out if it lacks an observed variable of the
#' model, or has no item, or only a very weak one, on one of the model's factors. Data imputed by
#' 'mice' are analysed set by set, and pooled by Rubin's rules.
#'
#' @param fit The result of [resem_fit()].
#' @param model A formula, or a character string of 'lavaan' syntax.
#' @param data `NULL` for the fit's own data, or data of any kind that [resem_fit()] takes. Without
#'   the items, they add variables to the fit's data, row for row. With the items they are a new
#'   sample. The correction is then estimated in it, for factors of variance 1 there.
#' @param correct `TRUE` or `FALSE`. With `FALSE`, the result is that of [lm()] or [lavaan::sem()]
#'   on the factor scores.
#' @param ... With syntax, further arguments of [lavaan::sem()]. Those that choose the estimator,
#'   the standard errors or groups need `correct = FALSE`. With a formula, it must be empty.
#' @return A list of class `resem_structural`, with the methods of [resem_structural_methods]:
#'
#' * `coefficients`, named as `lm()` or 'lavaan' names them, with `:=` definitions last;
#' * `vcov`, their covariance, and `df`, the degrees of freedom of each one's t distribution;
#' * `n_obs`, the rows analysed, and `n_omitted`;
#' * `r_squared` for a formula, and the chi-square `test` for syntax, scaled when corrected;
#' * when corrected, the `reliability` of each factor's scores, and the `share` of their error
#'   that was removed.
#' @references Fuller (1987). *Measurement Error Models*. Wiley.
#' @examples
#' pupils <- lavaan::HolzingerSwineford1939
#' keys <- list(verbal = "x4", visual = "x3", speed = "x7")
#' fit <- resem_fit(pupils, keys, items = x1:x9)
#' resem_structural(fit, speed ~ visual * school + verbal + ageyr)
#'
#' resem_structural(fit, "
#'   visual ~ a * verbal
#'   speed ~ b * visual + verbal
#'   indirect := a * b
#' ")
#' @export
resem_structural <- function(fit, model, data = NULL, correct = TRUE, ...) {
  fit <- check_result(fit, "resem", "resem_fit")
  correct <- check_flag(correct)
  model <- read_structure(if (!missing(model)) model, fit, correct, ...)
  fit_structure(model, fit, read_sample(fit, model, data, items = correct))
}

# A model has its `kind`, its `text`, the `factors` that it uses, the recipe's `roles` of its other
# variables, and whether to `correct` it.
read_structure <- function(model, fit, correct, ...) {
  factors <- colnames(fit$loadings)
  if (inherits(model, "formula")) {
    check_dots_empty(...)
    model <- with_model_errors(read_formula(model, factors))
  } else {
    text <- check_syntax(model, "a formula or lavaan syntax")
    model <- read_paths(text, factors, lavaan_arguments(list(...)))
  }
  c(model, correct = correct)
}

fit_structure <- function(model, fit, sample) {
  fit_set <- function(frame, set) {
    if (model$correct) {
      return(fit_corrected(model, fit, bake_items(fit$input, set), frame))
    }
    scores <- stats::predict(fit, if (!sample$scored) set)
    frame <- with_columns(frame, matrix_frame(scores[, model$factors, drop = FALSE]))
    if (model$kind == "formula") fit_lm(model, frame) else fit_sem(model, frame)
  }
  result <- pool_imputations(Map(fit_set, sample$frames, sample$sets))
  new_result(c(result, list(
    n_omitted = nrow(sample$observed) - result$n_obs, correct = model$correct, model = model$text,
    factors = model$factors, imputations = length(sample$frames), data = sample$observed
  )), "resem_structural")
}

# Rubin's rules, with the degrees of freedom of Barnard and Rubin (1999).
pool_imputations <- function(results) {
  pooled <- results[[1]]
  sets <- length(results)
  if (sets == 1) {
    return(pooled)
  }
  pooled$test <- NULL
  estimates <- lapply(results, `[[`, "coefficients")
  if (!all(vapply(estimates, function(set) identical(names(set), names(estimates[[1]])), NA))) {
    abort_resem("model", "A category occurs in only some imputations, so they cannot be pooled.")
  }
  for (field in setdiff(names(Filter(is.numeric, pooled)), "n_obs")) {
    pooled[[field]] <- Reduce(`+`, lapply(results, `[[`, field)) / sets
  }
  # A constant, such as a factor's variance, differs between the sets only by the optimizer's error.
  constant <- !is.null(pooled$parameters) & diag(pooled$vcov) <= rounding_error^2
  between <- (1 + 1 / sets) * stats::cov(do.call(rbind, estimates))
  between[which(constant), ] <- between[, which(constant)] <- 0
  pooled$vcov <- pooled$vcov + between
  missing_share <- diag(between) / pmax(diag(pooled$vcov), .Machine$double.xmin)
  observed_df <- (1 - 2 / (pooled$df + 3)) * pooled$df * (1 - missing_share)
  pooled$df <- unname(1 / (missing_share^2 / (sets - 1) + 1 / observed_df))
  pooled
}
