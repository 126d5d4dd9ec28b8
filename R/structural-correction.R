# The correction for measurement error: what Rust needs for it, and what it cannot correct.

# What Rust reads: the observed `multipliers` of each column, the factor that each multiplies (0 for
# none), and whether to `regress` the last on the others. `scored` marks the rows with any item.
model_design <- function(model, fit, frame, scored) {
  frame <- with_columns(frame, rlang::rep_named(model$factors, list(c(NA, 1)[scored + 1])))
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
  args <- list(values = values, common = working_model(fit), design = design)
  solution <- run_job(structural_solve, args, fit$control, "Correcting")
  if (!solution$converged) {
    warn_resem("convergence", c(
      "The common-factor model did not converge, so the correction is approximate.",
      i = "Fit fewer factors, or fewer nonzero loadings."
    ))
  }
  result <- if (design$regress) {
    formula_result(design, solution)
  } else {
    syntax_result(model, solution)
  }
  by_factor <- function(values) stats::setNames(values, colnames(fit$loadings))[model$factors]
  c(result, list(n_obs = solution$rows), lapply(solution[c("reliability", "share")], by_factor))
}

check_correctable <- function(model, fit) {
  loads <- fit$common$loadings != 0
  used <- loads[, model$factors, drop = FALSE]
  crowded <- sum(rowSums(used) > 0) < 2 * ncol(used)
  few <- model$factors[colSums(used) < 2]
  if (length(few) > 0 || crowded) {
    refuse_terms(
      if (length(few) > 0) few else model$factors,
      "Each factor needs at least two items of its own to tell its measurement error."
    )
  }
  items <- intersect(names(model$roles), fit$input$items)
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
