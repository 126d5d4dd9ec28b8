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
#' Factors have mean 0 and variance 1, and other variables keep their units.
#'
#' These cannot be corrected, and are refused by name: a function or a product of factors, a factor
#' with one item, and an item that loads on a factor.
#'
#' @section The correction:
#' The common factor model is estimated on the fit's pattern of zeros, with correlated factors. Its
#' Bartlett scores are the factors plus errors of known covariance, which is subtracted from their
#' sums of squares and products. In small samples a little less is subtracted, as in Fuller's
#' estimator. The standard errors are a sandwich that does not assume normal data or equal
#' variances. They take the pattern as given; [resem_bootstrap()] also repeats its selection.
#'
#' A row is scored from its observed items. It is left out if it lacks an observed variable of the
#' model, or has no item, or only a very weak one, on one of the model's factors. Data imputed by
#' 'mice' are analysed set by set, and pooled by Rubin's rules.
#'
#' @param fit The result of [resem_fit()].
#' @param model A formula, or a character string of 'lavaan' syntax.
#' @param data `NULL` for the fit's own data, or a data frame. Without the items, it adds variables
#'   to the fit's data, row for row. With the items it is a new sample, of any kind that
#'   [resem_fit()] takes. The correction is then estimated in it, for factors of variance 1 there.
#' @param correct `TRUE` or `FALSE`. With `FALSE`, the result is that of [lm()] or [lavaan::sem()]
#'   on the factor scores.
#' @param ... With syntax, further arguments of [lavaan::sem()]. With a formula, it must be empty.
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
#' fit <- resem_fit(pupils, c("verbal", "visual", "speed"), items = x1:x9, seed = 1)
#' resem_structural(fit, speed ~ visual * school + verbal + ageyr)
#'
#' resem_structural(fit, "
#'   visual ~ a * verbal
#'   speed ~ b * visual + verbal
#'   indirect := a * b
#' ")
#' @export
resem_structural <- function(fit, model, data = NULL, correct = TRUE, ...) {
  check_class(fit, "resem", "resem_fit")
  correct <- check_flag(correct)
  model <- read_model(if (!missing(model)) model, fit, ...)
  sample <- read_sample(fit, data, model$variables)
  results <- lapply(seq_along(sample$frames), function(set) {
    frame <- sample$frames[[set]]
    if (correct) {
      fit_corrected(model, fit, set_values(sample, set), frame)
    } else {
      frame[model$factors] <- as.data.frame(set_scores(sample, set, fit))[model$factors]
      if (model$kind == "formula") fit_lm(model, frame) else fit_lavaan(model, frame)
    }
  })
  result <- pool_imputations(results)
  structure(
    c(result, list(
      n_omitted = nrow(sample$frames[[1]]) - result$n_obs, correct = correct, model = model$text,
      factors = model$factors, imputations = length(results),
      data = sample$frames[[1]], format = format_version
    )),
    class = "resem_structural"
  )
}

# A model has its `kind`, its `text`, the `factors` that it uses, and its other `variables`.
read_model <- function(model, fit, ...) {
  factors <- colnames(fit$loadings)
  if (inherits(model, "formula")) {
    check_dots_empty(...)
    read_formula(model, factors)
  } else if (is.character(model) && length(model) > 0 && !anyNA(model)) {
    read_syntax(model, factors, list(...))
  } else {
    abort_argument("model", "a formula or lavaan syntax", model)
  }
}

# What Rust reads: the observed `multipliers` of each column, the factor that each multiplies (0 for
# none), and whether to `regress` the last on the others. `scored` marks the rows with any item.
model_design <- function(model, fit, frame, scored) {
  frame[model$factors] <- list(ifelse(scored, 1, NA))
  regress <- model$kind == "formula"
  design <- if (regress) formula_design(model, frame) else syntax_design(model, frame)
  infinite <- design$names[colSums(is.infinite(design$multipliers)) > 0]
  if (length(infinite) > 0) {
    abort_resem("data", "{.var {infinite}} must be finite, or {.code NA} where missing.")
  }
  design$factor_of <- match(design$factor_of, colnames(fit$loadings), nomatch = 0L)
  c(design, regress = regress)
}

fit_corrected <- function(model, fit, values, frame) {
  check_correctable(model, fit)
  design <- model_design(model, fit, frame, has_items(values))
  args <- list(values = values, common = fit$common, design = design)
  solution <- run_job(structural_solve, args, fit$control, "Correcting")
  result <- if (design$regress) {
    formula_result(design, solution)
  } else {
    syntax_result(model, solution)
  }
  own <- function(values) stats::setNames(values, colnames(fit$loadings))[model$factors]
  c(result, list(n_obs = solution$rows), lapply(solution[c("reliability", "share")], own))
}

check_correctable <- function(model, fit) {
  loads <- fit$common$loadings != 0
  few <- model$factors[colSums(loads)[model$factors] < 2]
  if (length(few) > 0) {
    refuse_terms(few, "A factor needs at least two items to tell its measurement error.")
  }
  items <- intersect(model$variables, fit$input$items)
  items <- items[rowSums(loads[items, , drop = FALSE]) > 0]
  if (length(items) > 0) {
    refuse_terms(items, "An item that loads on a factor shares its error with the scores. Leave it
                         out of {.arg items} in {.fn resem_fit}.")
  }
}

refuse_products <- function(terms) {
  if (length(terms) > 0) {
    refuse_terms(terms, "A factor can only interact with observed variables.")
  }
}

refuse_terms <- function(terms, reason) {
  abort_resem("uncorrectable", c(
    "{.code {terms}} cannot be corrected for measurement error.",
    i = reason,
    i = "{.code resem_structural(correct = FALSE)} uses the scores as they are."
  ), terms = terms)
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
  between <- (1 + 1 / sets) * stats::cov(do.call(rbind, estimates))
  pooled$vcov <- pooled$vcov + between
  missing_share <- diag(between) / pmax(diag(pooled$vcov), .Machine$double.xmin)
  observed_df <- (1 - 2 / (pooled$df + 3)) * pooled$df * (1 - missing_share)
  pooled$df <- unname(1 / (missing_share^2 / (sets - 1) + 1 / observed_df))
  pooled
}
