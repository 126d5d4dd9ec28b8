# A fit's pattern of zeros as a confirmatory factor model.

# The standardized estimates of the items and factors that have loadings, the `fit` that they come
# from, and lavaan's `aliases` for those `items` and `factors`.
cfa_model <- function(fit) {
  fit <- check_result(fit, c("resem", "resem_stability"), c("resem_fit", "resem_stability"))
  pattern <- if (inherits(fit, "resem")) fit_pattern(fit) else stable_pattern(fit)
  fit <- pattern$fit
  used <- rowSums(pattern$loads) > 0
  filled <- colSums(pattern$loads) > 0
  if (!any(filled)) {
    abort_resem("model", "{.arg fit} has selected no loading.")
  }
  model <- list(
    fit = fit, loads = pattern$loads[used, filled, drop = FALSE],
    loadings = pattern$loadings[used, filled, drop = FALSE],
    phi = fit$common$phi[filled, filled, drop = FALSE], uniqueness = fit$common$uniqueness[used],
    orthogonal = fit$settings$orthogonal
  )
  check_rotation(model)
  # An item keeps its name if it can, so that the syntax suits the user's data.
  model$items <- lavaan_aliases(rownames(model$loadings))
  model$factors <- lavaan_aliases(colnames(model$loadings), reserved = model$items)
  model$aliases <- c(model$items, model$factors)
  model
}

fit_pattern <- function(fit) {
  list(fit = fit, loads = fit$loadings != 0, loadings = fit$common$loadings)
}

# A stable loading that the fit itself lacks takes its mean over the resamples.
stable_pattern <- function(stability) {
  if (!inherits(stability[["fit"]], "resem")) {
    abort_resem("argument", c(
      "{.arg fit} does not hold a result of {.fn resem_fit}.",
      i = "For a result of {.fn resem_ml}, use {.fn resem_refit}. For one that resem 0.1.0 saved,
           run {.fn resem_stability} again."
    ))
  }
  fit <- upgrade(stability[["fit"]])
  loads <- stability$frequency >= stability$threshold
  loadings <- ifelse(fit$loadings != 0, fit$common$loadings, stability$mean_loadings)
  list(fit = fit, loads = loads, loadings = loadings * loads)
}

# Zeros identify a correlated factor if the items without it tell all the other factors apart.
check_rotation <- function(model) {
  count <- ncol(model$loadings)
  spanned <- vapply(seq_len(count), function(q) {
    qr(model$loadings[!model$loads[, q], -q, drop = FALSE])$rank
  }, 0L)
  wanted <- if (model$orthogonal) rank(spanned, ties.method = "first") - 1 else count - 1
  loose <- colnames(model$loadings)[spanned < wanted]
  if (length(loose) > 0) {
    abort_resem("unidentified", c(
      "The pattern has too few zeros to identify {.var {loose}}, so no confirmatory model has it.",
      i = "Fit fewer factors, or fewer nonzero loadings."
    ))
  }
}

# The model's parameters under lavaan's names. `units` has the items' standard deviations as lavaan
# will see them, in a column for each group; groups with the same column name share their loadings.
# With `scaled`, the table itself gives the factors unit variance. The factors that are `restated`
# are the user's to identify.
cfa_parameters <- function(model, units, scaled, restated = character()) {
  items <- unname(model$items)
  factors <- unname(model$factors)
  cells <- which(model$loads, arr.ind = TRUE, useNames = FALSE)
  # lavaan points a factor the way of its first item, whose loading is 1 unless it is freed.
  cells <- cells[order(cells[, 2], -model$loadings[cells]), , drop = FALSE]
  loadings <- cfa_rows(
    factors[cells[, 2]], "=~", items[cells[, 1]], freed = scaled & !duplicated(cells[, 2])
  )
  sizes <- colSums(model$loads) * !factors %in% restated
  constraints <- list()
  for (q in which(sizes == 2 & unrelated_factors(model))) {
    rows <- which(cells[, 2] == q)
    signed <- sign(model$loadings[cells[rows, ]]) * units[cells[rows, 1], , drop = FALSE]
    pair <- equal_loadings(factors[q], signed, model$aliases)
    loadings$label[rows] <- pair$labels
    constraints <- c(constraints, list(pair$constraints))
  }
  alone <- unique(items[cells[sizes[cells[, 2]] == 1, 1]])
  variances <- factors[rep(scaled, length(factors))]
  pairs <- which(upper.tri(model$phi) & model$orthogonal, arr.ind = TRUE)
  bind_parameters(c(list(
    loadings, cfa_rows(variances, "~~", variances, fixed = 1),
    cfa_rows(factors[pairs[, 1]], "~~", factors[pairs[, 2]], fixed = 0),
    cfa_rows(alone, "~~", alone, fixed = 0)
  ), constraints))
}

cfa_rows <- function(lhs, op, rhs, fixed = NA, freed = FALSE) {
  new_parameters(lhs, op, rhs, fixed = fixed, freed = freed)
}

bind_parameters <- function(tables) {
  new_frame(do.call(Map, c(f = c, tables)))
}

# The factors whose every correlation is within three standard errors of zero.
unrelated_factors <- function(model) {
  related <- abs(model$phi) * sqrt(model$fit$n_obs) > 3 & row(model$phi) != col(model$phi)
  model$orthogonal | rowSums(related) == 0
}

# Two items identify only the product of their loadings, so these are made equal in size on the
# standardized items. `signed` has the two items' units in each group, with their loadings' signs.
equal_loadings <- function(factor, signed, reserved) {
  stems <- unname(lavaan_aliases(paste0(factor, "_", 1:2), reserved))
  labels <- outer(stems, colnames(signed) %||% "", paste0)
  ratios <- vapply(signed[2, ] / signed[1, ], format, "",
                   digits = 6, scientific = FALSE, decimal.mark = ".")
  first <- !duplicated(labels[1, ])
  list(
    labels = if (ncol(labels) == 1) stems else sprintf("c(%s)", apply(labels, 1, toString)),
    constraints = cfa_rows(labels[2, first], "==", paste0(ratios, "*", labels[1, ])[first])
  )
}

# The fit's own common-factor estimates, for items with standard deviations `units`.
cfa_starts <- function(model, units) {
  cells <- which(model$loads, arr.ind = TRUE)
  pairs <- which(upper.tri(model$phi) & !model$orthogonal, arr.ind = TRUE)
  free <- rowSums(model$loads[, colSums(model$loads) == 1, drop = FALSE]) == 0
  errors <- model$uniqueness * units^2
  items <- unname(model$items)
  factors <- unname(model$factors)
  new_frame(list(
    lhs = c(factors[cells[, 2]], items[free], factors[pairs[, 1]]),
    op = rep(c("=~", "~~"), c(nrow(cells), sum(free) + nrow(pairs))),
    rhs = c(items[cells[, 1]], items[free], factors[pairs[, 2]]),
    est = c((model$loadings * units)[cells], unname(errors[free]), model$phi[pairs])
  ))
}
