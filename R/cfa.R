#' Confirm a fit's pattern with 'lavaan'
#'
#' `resem_syntax()` writes the fit's nonzero loadings as a confirmatory factor model, and
#' `resem_cfa()` fits it. The factors have unit variance and point the same way as in `fit`. Fit
#' indices from the rows that chose the pattern are too good, so confirm it on new `data`.
#'
#' To compare groups, use `resem_cfa()` with `group` and `group.equal`: the string from
#' `resem_syntax()` fixes the factors' variances in every group.
#'
#' The model is made identified where it can be. A factor's only item has no error. The two items of
#' a factor that hardly correlates with any other get standardized loadings of equal size. Items
#' that load nowhere are left out, and the factors of an orthogonal fit stay uncorrelated.
#'
#' Names that 'lavaan' cannot parse get an alias, such as `HLA_DRA` for `HLA-DRA`. `resem_cfa()`
#' renames the columns for you. With missing cells it uses full-information maximum likelihood,
#' unless the fit deleted rows listwise; for a 'mice' object, it does so on the incomplete data.
#'
#' @param fit The result of [resem_fit()].
#' @param data `NULL` for the fit's own data, or new data of any kind that [resem_fit()] takes.
#' @param ... Further arguments of [lavaan::cfa()], such as `estimator`, `ordered` or `group`.
#' @return `resem_syntax()` gives one string, and `resem_cfa()` a fitted 'lavaan' object. If any
#'   name has an alias, the attribute `"aliases"` holds the aliases, named by the originals.
#' @examples
#' pupils <- lavaan::HolzingerSwineford1939
#' first <- pupils$school == "Pasteur"
#' fit <- resem_fit(pupils[first, ], 3, items = x1:x9, seed = 1)
#' cat(resem_syntax(fit))
#'
#' confirmed <- resem_cfa(fit, pupils[!first, ])
#' lavaan::fitMeasures(confirmed, c("cfi", "rmsea"))
#' @export
resem_cfa <- function(fit, data = NULL, ...) {
  check_class(fit, "resem", "resem_fit")
  model <- cfa_model(fit)
  arguments <- list(...)
  arguments$ordered <- if (!isFALSE(arguments$ordered)) arguments$ordered
  if (!is.null(arguments$sample.cov)) {
    abort_resem("argument", c(
      "Give the sample as {.arg data}, not as {.arg sample.cov}.",
      i = "A covariance matrix is new data for a fit that was made from one. For other fits, pass it
           to {.fn lavaan::cfa} with {.fn resem_syntax}."
    ))
  }
  sample <- cfa_sample(fit, data, model, arguments)
  if (is.character(arguments$ordered)) {
    arguments$ordered <- unname(model$items[names(model$items) %in% arguments$ordered])
  }
  # Unlike variances fixed in the syntax, `std.lv` frees them in groups that share the loadings.
  syntax <- cfa_syntax(model, fit$n_obs, scaled = FALSE)
  defaults <- c(list(model = syntax, std.lv = TRUE), sample$arguments)
  if (is.null(arguments$ordered) && !isFALSE(arguments$std.lv)) {
    defaults$start <- cfa_starts(model, if (isTRUE(arguments$std.ov)) 1 else sample$scale)
  }
  result <- call_lavaan("cfa", c(arguments, defaults[!names(defaults) %in% names(arguments)]))
  # modindices() and others would go back to these starts in place of the estimates.
  result@Options$start <- "default"
  if (!isFALSE(arguments$do.fit) && !lavaan::lavInspect(result, "converged")) {
    warn_resem("convergence", "lavaan found no solution. These data may not support the pattern.")
  }
  with_aliases(result, model)
}

#' @rdname resem_cfa
#' @export
resem_syntax <- function(fit) {
  check_class(fit, "resem", "resem_fit")
  model <- cfa_model(fit)
  with_aliases(cfa_syntax(model, fit$n_obs, scaled = TRUE), model)
}

with_aliases <- function(x, model) {
  aliases <- c(model$factors, model$items)
  changed <- aliases != names(aliases)
  if (any(changed)) {
    attr(x, "aliases") <- aliases[changed]
  }
  x
}

# The standardized estimates of the items and factors that have loadings, and lavaan's names for
# those `items` and `factors`.
cfa_model <- function(fit) {
  loads <- fit$loadings != 0
  used <- rowSums(loads) > 0
  filled <- colSums(loads) > 0
  if (!any(filled)) {
    abort_resem("model", "{.arg fit} has no nonzero loading.")
  }
  model <- list(
    loadings = fit$common$loadings[used, filled, drop = FALSE],
    loads = loads[used, filled, drop = FALSE],
    phi = fit$common$phi[filled, filled, drop = FALSE], uniqueness = fit$common$uniqueness[used],
    scale = fit$scale[used], orthogonal = fit$settings$orthogonal
  )
  check_rotation(model)
  # An item keeps its name if it can, so that the syntax suits the user's data.
  model$items <- lavaan_aliases(rownames(model$loadings))
  model$factors <- lavaan_aliases(colnames(model$loadings), reserved = model$items)
  model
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

# With `scaled`, the syntax itself gives the factors unit variance.
cfa_syntax <- function(model, n_obs, scaled) {
  factors <- model$factors
  related <- abs(model$phi) * sqrt(n_obs) > 3 & row(model$phi) != col(model$phi)
  blocks <- lapply(seq_along(factors), function(q) {
    own <- which(model$loads[, q])
    own <- own[order(-model$loadings[own, q])]
    items <- model$items[own]
    terms <- items
    constraint <- if (length(own) == 1) {
      paste0(items, " ~~ 0*", items)
    } else if (length(own) == 2 && (model$orthogonal || !any(related[q, ]))) {
      labels <- lavaan_aliases(paste0(factors[q], "_", 1:2), reserved = c(factors, model$items))
      terms <- paste0(labels, "*", items)
      units <- sign(model$loadings[own, q]) * model$scale[own]
      ratio <- format(units[2] / units[1], digits = 6, scientific = FALSE, decimal.mark = ".")
      paste0(labels[2], " == ", ratio, "*", labels[1])
    }
    # lavaan points a factor the way of its first item, whose loading is 1 unless it is freed.
    if (scaled) {
      terms <- c(paste0("NA*", items[1]), setdiff(terms, items[1]))
    }
    list(measure = paste(factors[q], "=~", paste(terms, collapse = " + ")), constraint = constraint)
  })
  pairs <- outer(factors, factors, paste, sep = " ~~ 0*")
  paste0(c(
    vapply(blocks, `[[`, "", "measure"), if (scaled) paste0(factors, " ~~ 1*", factors),
    if (model$orthogonal) pairs[upper.tri(pairs)], unlist(lapply(blocks, `[[`, "constraint"))
  ), "\n", collapse = "")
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

# lavaan's `arguments` for the data, and the items' standard deviations in them.
cfa_sample <- function(fit, data, model, arguments) {
  spec <- fit$input
  source <- data %||% fit$data
  source <- if (inherits(source, "mids")) source$data else source
  columns <- match(names(model$items), spec$items)
  values <- bake_items(spec, source)
  moments <- spec$covariance && nrow(values) == ncol(values) && isSymmetric(unname(values))
  values <- values[if (moments) columns else TRUE, columns, drop = FALSE]
  colnames(values) <- model$items
  if (moments) {
    rows <- arguments$sample.nobs %||% if (is.null(data)) fit$n_obs
    check_enough_rows(check_count(rows, name = "sample.nobs"), ncol(values))
    rownames(values) <- model$items
    given <- list(sample.cov = values, sample.nobs = rows)
    return(list(arguments = given, scale = sqrt(diag(values))))
  }
  scored <- has_items(values)
  check_enough_rows(sum(scored), ncol(values))
  frame <- as.data.frame(values, optional = TRUE)
  design <- design_columns(arguments)
  if (length(design) > 0) {
    others <- given_frame(spec, source)
    design <- intersect(design, names(others))
    frame[design] <- others[design]
  }
  given <- list(data = frame[scored, , drop = FALSE])
  given$missing <- if (anyNA(values[scored, ])) missing_default(arguments)
  list(arguments = given, scale = vapply(frame[model$items], stats::sd, 0, na.rm = TRUE))
}

# The way of using every observed cell that lavaan has for the estimator, if it has one.
missing_default <- function(arguments) {
  if (!is.null(arguments$ordered)) {
    "pairwise"
  } else if (toupper(arguments$estimator %||% "ML") %in% c("ML", "MLR", "MLF")) {
    "ml"
  }
}

check_enough_rows <- function(rows, items) {
  if (rows <= items) {
    abort_resem("too_small", c(
      "A confirmatory model needs more rows than items, but has {rows} rows and {items} items.",
      i = "Their covariance matrix is singular, so the model has no likelihood ratio test.",
      i = "Give a larger sample as {.arg data}, or keep fewer items with {.arg nonzero} in
           {.fn resem_fit}. {.fn resem_structural} has no such limit."
    ))
  }
}
