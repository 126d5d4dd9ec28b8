#' Methods for bootstrap results
#'
#' @param x,object The result of [resem_bootstrap()].
#' @param parm Names or positions of terms. All by default.
#' @param level,conf.level A number between 0 and 1. The level of the percentile intervals.
#' @param n A whole number. The most loadings to print.
#' @param digits A whole number. The decimals to print.
#' @param conf.int `TRUE` or `FALSE`. Include the intervals?
#' @param complete `TRUE` or `FALSE`. Include the terms whose estimate is `NA`, as for [lm()]?
#' @param ... Must be empty, but for broom's usual arguments, such as `exponentiate = FALSE`.
#' @return `tidy()` gives a data frame with a row per term, and `summary()` the same without the
#'   loadings that no sample selected. `glance()` gives a single row. `coef()` gives the estimates
#'   in the data, and `vcov()` the covariance of the draws.
#' @examples
#' fit <- resem_fit(lavaan::HolzingerSwineford1939, 3, items = x1:x9, seed = 1)
#' resampled <- resem_bootstrap(fit, times = 200, seed = 1)
#' confint(resampled, "cor(f1, f2)", level = 0.9)
#' head(generics::tidy(resampled))
#' @name resem_bootstrap_methods
NULL

# Format 1 knew its paths by their terms alone. Those without an operator are predictors or labels.
#' @export
upgrade_fields.resem_bootstrap <- function(x, from) { # nolint: object_name_linter.
  terms <- x$table$term[x$table$component == "path"]
  if (from < 2 && length(terms) > 0) {
    spelled <- ifelse(grepl("~", terms), terms, paste0("~", sub("^[(]Intercept[)]$", "1", terms)))
    parts <- new_frame(list(lhs = "", op = "", rhs = ""))
    sides <- utils::strcapture("^(.*?)(=~|~~|~1$|~)(.*)$", spelled, parts, perl = TRUE)
    x$parameters <- new_parameters(sides$lhs, sides$op, sides$rhs, term = terms)
  }
  x
}

#' @rdname resem_bootstrap_methods
#' @export
print.resem_bootstrap <- function(x, n = 30, digits = 3, ...) {
  x <- upgrade(x)
  digits <- check_count(digits, 1, 15)
  table <- x$table
  section <- function(title, rows) {
    if (length(rows) > 0) {
      c("", title, parameter_lines(table[rows, ], digits, x$level, table$term[rows]))
    }
  }
  nonzero <- which(table$component == "loading" & table$estimate != 0)
  largest <- utils::head(nonzero[order(-abs(table$estimate[nonzero]))], check_most(n, 0))
  kind <- if (x$type == "cases") "samples of cases" else "parametric samples"
  correlated <- if (x$correct) "factors, free of measurement error" else "scores"
  loadings <- paste("The largest", length(largest), "of", length(nonzero), "loadings")
  congruence <- sprintf("%s %.2f", colnames(x$congruence), colMeans(x$congruence))
  writeLines(c(
    paste("Bootstrap with", describe_resamples(x, kind)),
    section(paste("Paths,", describe_correction(x$correct)), which(!is_variance(x$parameters))),
    section(paste("Correlations of the", correlated), which(table$component == "correlation")),
    section(if (length(largest) < length(nonzero)) loadings else "Loadings", sort(largest)),
    "", paste("Mean congruence with the fit's factors:", toString(congruence))
  ))
  invisible(x)
}

#' @rdname resem_bootstrap_methods
#' @export
summary.resem_bootstrap <- function(object, level = object$level, ...) {
  check_dots_empty(...)
  table <- tidy(object, conf.level = check_level(level))
  table[!table$frequency %in% 0 | table$estimate != 0, ]
}

#' @rdname resem_bootstrap_methods
#' @export
coef.resem_bootstrap <- function(object, complete = TRUE, ...) {
  check_dots_empty(...)
  named_estimates(upgrade(object)$table, complete)
}

#' @rdname resem_bootstrap_methods
#' @export
vcov.resem_bootstrap <- function(object, parm = TRUE, complete = TRUE, ...) {
  check_dots_empty(...)
  table <- upgrade(object)$table
  terms <- match_terms(parm, table$term)
  draws <- object$draws[, terms[check_flag(complete) | !is.na(table$estimate[terms])], drop = FALSE]
  check_memory(as.double(ncol(draws))^2)
  stats::cov(draws, use = if (anyNA(draws)) "pairwise.complete.obs" else "everything")
}

#' @rdname resem_bootstrap_methods
#' @export
confint.resem_bootstrap <- function(object, parm = TRUE, level = object$level, ...) {
  check_dots_empty(...)
  interval_matrix(tidy(object, conf.level = check_level(level)), parm, level)
}

#' @rdname resem_bootstrap_methods
#' @export
nobs.resem_bootstrap <- function(object, ...) {
  upgrade(object)$n_obs
}

# nolint start: object_name_linter. The arguments are broom's.
#' @rdname resem_bootstrap_methods
#' @export
tidy.resem_bootstrap <- function(x, conf.level = x$level, conf.int = TRUE, ...) {
  # nolint end
  check_tidy_dots(...)
  table <- upgrade(x)$table
  if (!check_flag(conf.int)) {
    table[c("conf.low", "conf.high")] <- NULL
  } else if (check_level(conf.level) != x$level) {
    summary <- summarize_draws(x$draws, conf.level)
    table[names(summary)] <- summary
  }
  table
}

#' @rdname resem_bootstrap_methods
#' @export
glance.resem_bootstrap <- function(x, ...) {
  check_tidy_dots(...)
  x <- upgrade(x)
  new_frame(c(x[c("times", "failed", "type")], congruence = mean(x$congruence), nobs = x$n_obs))
}
