#' Summarize a measurement model
#'
#' Adds to the [printout][print.resem] the communalities, each factor's variance and reliability,
#' the fit indices, the largest residual correlations, the columns that are not used, and the
#' convergence record. Each table is a data frame.
#'
#' A factor's scale is the sum of the items that load on it most, with those of negative loading
#' reversed. `alpha` is Cronbach's alpha of that sum, and `alpha_std` that of the standardized
#' items. With missing cells they rest on all observed pairs of answers. `omega` is the
#' reliability of the standardized sum under the common-factor model, and `score_reliability` that
#' of the factor's Bartlett scores. The alphas are `NA` for a fit that does not hold its data.
#'
#' The fit indices are those of the common-factor model, as 'lavaan' defines them. The default
#' method's small loadings are part of that model, and use up degrees of freedom as far as they
#' follow the data; [resem_cfa()] tests the pattern without them. With missing cells, or imputed
#' ones, the indices rest on the full-information likelihood of the observed cells. They are `NA`
#' with no more rows than items, for a singular matrix, and where so many cells are missing that
#' the unrestricted model is not found in a few seconds.
#'
#' @param object The result of [resem_fit()].
#' @param x A fit or its summary.
#' @param table A string. The name of one of the tables below.
#' @param row.names,optional,... Not used.
#' @inheritParams print.resem
#' @return `summary()` returns a list of class `summary.resem` with these data frames, and
#'   `as.data.frame()` returns one of them:
#'
#'   * `loadings`: a row per `item`, sorted as printed, with its `label` if the data had labels, a
#'     column per factor, and its `communality`.
#'   * `estimates`: what [tidy.resem()] gives, with each loading's `std.error` and `probability`.
#'   * `common_loadings`: the common-factor loadings, with each item's `uniqueness`.
#'   * `factors`: each factor's number of nonzero loadings, the `items` in its scale, its share of
#'     the `variance`, the reliabilities, and its `reversed` items.
#'   * `correlations`: each pair of factors, with the correlation of their `scores` and of the
#'     common `factors`.
#'   * `indices`: one row, with `chisq`, `df`, `cfi`, `tli`, `rmsea` and `srmr`.
#'   * `residuals`: the ten largest `residual` correlations, of the items `lhs` and `rhs`.
#'   * `diagnostics`: as in [resem_fit()].
#'   * `unused`: each `column` that is left out or loads on no factor, and the `reason`.
#'   * `convergence`: one row.
#' @examples
#' fit <- resem_fit(mtcars, 2)
#' summary(fit)
#' as.data.frame(fit, table = "factors")
#' @export
summary.resem <- function(object, ...) {
  check_dots_empty(...)
  fit <- upgrade(object)
  main <- main_loadings(fit$loadings)
  fit$agreement <- agreement(fit)
  tables <- lapply(summary_tables, function(make) make(fit, main))
  printout <- list(fit = reported_model(fit), labels = fit$input$labels, heading = fit_heading(fit))
  new_result(c(tables, printout), "summary.resem")
}

# Each takes the fit and its main_loadings().
summary_tables <- list(
  loadings = function(fit, main) {
    item_table(fit, main$order, fit$loadings, communality = reported_model(fit)$communalities)
  },
  estimates = function(fit, main) tidy(fit),
  common_loadings = function(fit, main) {
    item_table(fit, main$order, fit$common$loadings, uniqueness = fit$common$uniqueness)
  },
  factors = function(fit, main) factor_table(fit, main),
  correlations = function(fit, main) {
    pairs <- which(lower.tri(fit$phi), arr.ind = TRUE, useNames = FALSE)
    names <- colnames(fit$loadings)
    new_frame(list(
      factor1 = names[pairs[, 2]], factor2 = names[pairs[, 1]],
      scores = fit$phi[pairs], factors = fit$common$phi[pairs]
    ))
  },
  indices = function(fit, main) new_frame(agreement(fit)$indices),
  residuals = function(fit, main) agreement(fit)$residuals,
  diagnostics = function(fit, main) fit$diagnostics,
  unused = function(fit, main) {
    left_out <- fit$input$left_out
    nowhere <- rownames(fit$loadings)[main$factor == 0]
    new_frame(list(
      column = c(names(left_out), nowhere),
      reason = c(unname(left_out), rep("no loading", length(nowhere)))
    ))
  },
  convergence = function(fit, main) {
    record <- fit[c("converged", "iterations", "starts", "starts_at_best", "loss", "seed")]
    new_frame(c(record, common_converged = fit$common$converged))
  }
)

# A factor called "item" keeps its name, and the table's own column yields.
item_table <- function(fit, order, loadings, ...) {
  front <- list(item = rownames(fit$loadings))
  front$label <- unname(fit$input$labels)
  back <- lapply(list(...), unname)
  factors <- colnames(fit$loadings)
  others <- make.unique(c(factors, names(front), names(back)))[-seq_along(factors)]
  columns <- lapply(c(front, matrix_frame(loadings), back), `[`, order)
  new_frame(stats::setNames(columns, append(others, factors, length(front))))
}

factor_table <- function(fit, main) {
  factors <- seq_len(ncol(fit$loadings))
  scales <- lapply(factors, function(q) which(main$factor == q))
  values <- if (!is.null(fit$data)) bake_items(fit$input, fit_data(fit))
  common <- working_model(fit)
  variance <- unname(reported_model(fit)$variance)
  reliability <- vapply(scales, function(items) {
    keys <- sign(main$loading[items])
    if (length(items) < 2) {
      return(rep(NA_real_, 3))
    }
    c(keyed_alpha(fit, values, items, keys), keyed_omega(common, items, keys))
  }, numeric(3))
  new_frame(list(
    factor = colnames(fit$loadings),
    nonzero = as.integer(colSums(fit$loadings != 0)),
    items = lengths(scales),
    variance = variance,
    cumulative = cumsum(variance),
    alpha = reliability[1, ],
    alpha_std = reliability[2, ],
    omega = reliability[3, ],
    score_reliability = unname(fit$common$reliability),
    reversed = vapply(scales, function(items) {
      toString(rownames(fit$loadings)[items[main$loading[items] < 0]])
    }, "")
  ))
}

# Raw and standardized. `keys` is -1 for a reversed item and otherwise 1.
keyed_alpha <- function(fit, values, items, keys) {
  if (is.null(values)) {
    return(c(NA, NA))
  }
  if (!fit$input$covariance) {
    return(rust_value(columns_alpha(values, list(
      rows = nrow(values), columns = items,
      center = fit$center[items], scale = keys * fit$scale[items]
    ))))
  }
  keyed <- values[items, items] * tcrossprod(keys)
  alpha <- function(s) (1 - sum(diag(s)) / sum(s)) * nrow(s) / (nrow(s) - 1)
  c(alpha(keyed), alpha(stats::cov2cor(keyed)))
}

keyed_omega <- function(common, items, keys) {
  sums <- crossprod(common$loadings[items, , drop = FALSE], keys)
  shared <- sum(sums * (common$phi %*% sums))
  shared / (shared + sum(common$uniqueness[items]))
}

#' @rdname summary.resem
#' @export
print.summary.resem <- function(x, digits = 2, n = 60, ...) {
  fit <- upgrade(x)$fit
  digits <- check_count(digits, 1, 10)
  main <- main_loadings(fit$loadings)
  left_out <- x$unused[x$unused$reason != "no loading", ]
  writeLines(c(
    x$heading, "",
    loading_lines(fit$loadings, main, x$labels, check_most(n), digits, fit$communalities),
    nowhere_line(rownames(fit$loadings)[main$factor == 0]), certainty_lines(fit, digits),
    if (nrow(left_out) > 0) {
      reasons <- stats::setNames(left_out$reason, left_out$column)
      wrapped_lines("Not used as items: ", describe_left_out(reasons), ".")
    },
    "", factor_lines(x$factors, fit$loadings, main, digits), "", variance_line(fit),
    correlation_lines(fit, digits), agreement_lines(x[["indices"]], x[["residuals"]], digits),
    "", convergence_lines(x$convergence), diagnostic_lines(x[["diagnostics"]])
  ))
  invisible(x)
}

factor_lines <- function(factors, loadings, main, digits) {
  reliabilities <- do.call(cbind, factors[c("alpha", "alpha_std", "omega", "score_reliability")])
  reliabilities <- replace(format_decimals(reliabilities, digits), is.na(reliabilities), "")
  cells <- cbind(format_count(factors$items), format_percent(factors$variance), reliabilities)
  colnames(cells) <- c("Items", "Variance", "Alpha", "Std. alpha", "Omega", "Scores")
  reversed <- main$order[main$loading[main$order] < 0]
  c(
    "Variance and reliability, with each item keyed by its largest loading",
    table_lines(cells, factors$factor),
    if (length(reversed) > 0) {
      most <- if (length(reversed) > 40) 8 else 40
      wrapped_lines("Reversed: ", listing(rownames(loadings)[reversed], most), ".")
    }
  )
}

convergence_lines <- function(record) {
  wrapped_lines(
    if (record$converged) "Converged in " else "Did not converge in ",
    counted(record$iterations, "iteration"), "; ", record$starts_at_best, " of ",
    counted(record$starts, "start"), " reached the best solution; seed ", record$seed, "."
  )
}

# nolint start: object_name_linter. The generic names `row.names`.
#' @rdname summary.resem
#' @export
as.data.frame.resem <- function(x, row.names = NULL, optional = FALSE, ..., table = "loadings") {
  x <- upgrade(x)
  summary_tables[[check_choice(table, names(summary_tables))]](x, main_loadings(x$loadings))
}

#' @rdname summary.resem
#' @export
as.data.frame.summary.resem <- function(x, row.names = NULL, optional = FALSE, ...,
                                        table = "loadings") {
  upgrade(x)[[check_choice(table, names(summary_tables))]]
}
# nolint end
