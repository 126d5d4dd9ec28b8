# The result of resem_fit() as a model for resem_ml(): every item loads on every factor, and the
# loadings that the fit left at zero are penalized.

read_factor_fit <- function(fit, data, arguments, missing_codes) {
  items <- rownames(fit$loadings)
  factors <- make.unique(c(items, colnames(fit$loadings)))[-seq_along(items)]
  check_model_size(length(items))
  sample <- if (is.null(arguments[["sample.cov"]])) factor_fit_sample(fit, data, missing_codes)
  sample <- sample %||% list(data = data, recipe = fit$input)
  defaults <- c(sample$arguments, std.lv = TRUE, orthogonal = fit$settings$orthogonal)
  arguments <- with_defaults(arguments, defaults)
  if (!isTRUE(arguments[["std.lv"]])) {
    refuse_model("{.code std.lv = FALSE} for the result of {.fn resem_fit}")
  }
  loadings <- new_parameters(rep(factors, each = length(items)), "=~", items)
  syntax <- write_syntax(loadings, lavaan_aliases(c(items, factors)))
  spec <- read_ml_syntax(syntax, sample$data, arguments, NULL, sample$recipe)

  # The search starts from the fit's loadings, in the units of the data.
  deviations <- if (is.null(sample$data)) {
    sqrt(diag(spec$data$groups[[1]]$covariance))
  } else {
    apply(spec$data$values, 2, stats::sd, na.rm = TRUE)
  }
  spec$table$ustart[spec$table$op == "=~"] <- fit$common$loadings * deviations
  spec$default_terms <- loadings$term[fit$loadings == 0]
  spec
}

# The `data` with their `recipe`, and lavaan's `arguments` for treating them as the fit would.
factor_fit_sample <- function(fit, new_data, missing_codes) {
  data <- new_data %||% fit_data(fit)
  recipe <- with_codes(fit$input, data, missing_codes)
  values <- bake_items(recipe, observed_data(data))
  if (recipe$covariance && is_covariance(data)) {
    dimnames(values) <- list(recipe$items, recipe$items)
    moments <- list(sample.cov = values, sample.nobs = if (is.null(new_data)) fit$n_obs)
    return(list(recipe = recipe, arguments = moments))
  }
  fiml <- is_imputed(data) || (recipe$missing == "available" && anyNA(values))
  list(data = data, recipe = recipe, arguments = if (fiml) list(missing = "ml"))
}
