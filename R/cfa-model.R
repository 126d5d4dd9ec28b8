# A fit's pattern of zeros as a confirmatory factor model.

# The standardized estimates of the items and factors that have loadings, the `fit` that they come
# from, and lavaan's `aliases` for those `items` and `factors`.
cfa_model <- function(fit) {
  fit <- check_result(fit, c("resem", "resem_stability"), c("resem_fit", "resem_stability"))
  pattern <- if (inherits(fit, "resem")) {
    list(fit = fit, loads = fit$loadings != 0, loadings = fit$common$loadings)
  } else {
    stable_pattern(fit)
  }
  fit <- pattern$fit
  used <- rowSums(pattern$loads) > 0
  filled <- colSums(pattern$loads) > 0
  if (!any(filled)) {
    abort_resem("model", "{.arg fit} has selected no loading.")
  }
  model <- list(
    fit = fit, loads = pattern$loads[used, filled, drop = FALSE],
    loadings = pattern$loadings[used, filled, drop = FALSE],
    phi = working_phi(fit)[filled, filled, drop = FALSE],
    uniqueness = fit$common$uniqueness[used],
    orthogonal = fit$settings$orthogonal
  )
  check_rotation(model)
  # An item keeps its name if it can, so that the syntax suits the user's data.
  model$items <- lavaan_aliases(rownames(model$loadings))
  model$factors <- lavaan_aliases(colnames(model$loadings), reserved = model$items)
  model$aliases <- c(model$items, model$factors)
  model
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
  factors <- unname(model$factors)
  cells <- which(model$loads, arr.ind = TRUE, useNames = FALSE)
  # lavaan points a factor the way of its first item, whose loading is 1 unless it is freed.
  cells <- cells[order(cells[, 2], -model$loadings[cells]), , drop = FALSE]
  items <- unname(model$items)[cells[, 1]]
  sizes <- colSums(model$loads) * !factors %in% restated

  labels <- character(length(items))
  equalities <- NULL
  related <- abs(model$phi) * sqrt(model$fit$n_obs) > 3 & row(model$phi) != col(model$phi)
  for (q in which(sizes == 2 & (model$orthogonal | rowSums(related) == 0))) {
    rows <- which(cells[, 2] == q)
    signed <- sign(model$loadings[cells[rows, ]]) * units[cells[rows, 1], , drop = FALSE]
    pair <- equal_loadings(factors[q], signed, model$aliases)
    labels[rows] <- pair$labels
    equalities <- rbind(equalities, pair$equalities)
  }

  unit <- if (scaled) factors
  pairs <- which(upper.tri(model$phi) & model$orthogonal, arr.ind = TRUE)
  alone <- unique(items[(sizes == 1)[cells[, 2]]])
  counts <- c(length(items), length(unit), nrow(pairs) + length(alone), NROW(equalities))
  later <- sum(counts[-1])
  new_parameters(
    lhs = c(factors[cells[, 2]], unit, factors[pairs[, 1]], alone, equalities[, 1]),
    op = rep(c("=~", "~~", "~~", "=="), counts),
    rhs = c(items, unit, factors[pairs[, 2]], alone, equalities[, 2]),
    label = c(labels, character(later)), fixed = rep(c(NA, 1, 0, NA), counts),
    freed = c(scaled & !duplicated(cells[, 2]), logical(later)), term = character(sum(counts))
  )
}

# Two items identify only the product of their loadings, so these are made equal in size on the
# standardized items. `signed` has the two items' units in each group, with their loadings' signs.
equal_loadings <- function(factor, signed, reserved) {
  stems <- unname(lavaan_aliases(paste0(factor, "_", 1:2), reserved))
  labels <- outer(stems, colnames(signed) %||% "", paste0)
  ratios <- vapply(signed[2, ] / signed[1, ], format, "",
                   digits = 6, scientific = FALSE, decimal.mark = ".")
  equalities <- cbind(labels[2, ], paste0(ratios, "*", labels[1, ]))
  list(
    labels = if (ncol(labels) == 1) stems else sprintf("c(%s)", apply(labels, 1, toString)),
    equalities = equalities[!duplicated(labels[1, ]), , drop = FALSE]
  )
}

# The fit's own common-factor estimates, for items with standard deviations `units`.
cfa_starts <- function(model, units) {
  cells <- which(model$loads, arr.ind = TRUE)
  pairs <- which(upper.tri(model$phi), arr.ind = TRUE)
  new_parameters(
    lhs = c(model$factors[cells[, 2]], model$items, model$factors[pairs[, 1]]),
    op = rep(c("=~", "~~"), c(nrow(cells), length(model$items) + nrow(pairs))),
    rhs = c(model$items[cells[, 1]], model$items, model$factors[pairs[, 2]]),
    est = c((model$loadings * units)[cells], model$uniqueness * units^2, model$phi[pairs])
  )[c("lhs", "op", "rhs", "est")]
}
