# The result of resem_fit() as a model for resem_ml(): every item loads on every factor, and the
# loadings that the fit left at zero are penalized.

read_factor_fit <- function(fit, data, options) {
  input <- fit$input
  data <- data %||% fit$data
  if (inherits(data, "mids")) {
    refuse_imputations()
  }
  items <- rownames(fit$loadings)
  factors <- make.unique(c(items, colnames(fit$loadings)))[-seq_along(items)]
  check_model_size(length(items))
  values <- structure(bake_items(input, data), dimnames = list(NULL, items))
  defaults <- list(std.lv = TRUE, orthogonal = fit$settings$orthogonal)
  if (input$covariance && looks_like_covariance(as_table(data))) {
    defaults <- c(defaults, list(sample.cov = values, sample.nobs = input$n_obs))
    data <- NULL
  } else {
    defaults$missing <- if (input$missing == "available" && anyNA(values)) "ml"
    frame <- matrix_frame(values)
    for (group in options[["group"]]) {
      frame[[group]] <- group_column(data, group)
    }
    data <- frame
  }
  aliases <- lavaan_aliases(c(items, factors))
  own <- aliases[seq_along(items)]
  syntax <- paste(aliases[-seq_along(items)], "=~", paste(own, collapse = " + "))
  options <- utils::modifyList(defaults, options)
  if (!isTRUE(options$std.lv)) {
    refuse_model("marker loadings for the result of {.fn resem_fit}")
  }
  spec <- read_lavaan_syntax(structure(syntax, aliases = aliases), data, options, FALSE)

  loadings <- which(spec$table$op == "=~")
  cells <- cbind(
    match(spec$table$rhs[loadings], own), match(spec$table$lhs[loadings], aliases) - length(items)
  )
  deviations <- if (is.null(data)) sqrt(diag(values)) else apply(values, 2, stats::sd, na.rm = TRUE)
  start <- (fit$common$loadings * deviations)[cells]
  spec$table$ustart[loadings] <- if (isTRUE(options$std.ov)) fit$common$loadings[cells] else start
  zero <- which(fit$loadings == 0, arr.ind = TRUE)
  spec$default_terms <- sprintf("%s=~%s", factors[zero[, 2]], items[zero[, 1]])
  spec
}
