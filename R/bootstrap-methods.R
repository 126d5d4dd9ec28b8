#' Methods for bootstrap results
#'
#' @param x,object The result of [resem_bootstrap()].
#' @param parm Names or positions of terms. All by default.
#' @param level,conf.level A number between 0 and 1. The level of the percentile intervals.
#' @param n A whole number. The most loadings to print.
#' @param digits A whole number. The decimals to print.
#' @param ... Not used.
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

#' @rdname resem_bootstrap_methods
#' @export
print.resem_bootstrap <- function(x, n = 30, digits = 3, ...) {
  digits <- check_count(digits, 1, 15)
  kind <- if (x$type == "cases") "samples of cases" else "parametric samples"
  cat("Bootstrap with ", describe_resamples(x, kind), "\n", sep = "")
  table <- x$table
  nonzero <- which(table$component == "loading" & table$estimate != 0)
  largest <- first_rows(nonzero[order(-abs(table$estimate[nonzero]))], n)
  sections <- list(
    which(table$component == "path" & !grepl("^(.*)~~\\1$", table$term)),
    which(table$component == "correlation"), sort(largest)
  )
  titles <- c(
    paste0("Paths, ", if (!x$correct) "not ", "corrected for measurement error"),
    paste("Correlations of the", if (x$correct) "factors, free of measurement error" else "scores"),
    if (length(largest) < length(nonzero)) {
      paste("The largest", length(largest), "of", length(nonzero), "loadings")
    } else {
      "Loadings"
    }
  )
  for (k in which(lengths(sections) > 0)) {
    cat("\n", titles[k], "\n", sep = "")
    print_estimates(table[sections[[k]], ], x$level, digits)
  }
  congruence <- sprintf("%s %.2f", colnames(x$congruence), colMeans(x$congruence))
  cat("\nMean congruence with the fit's factors: ", toString(congruence), "\n", sep = "")
  invisible(x)
}

#' @rdname resem_bootstrap_methods
#' @export
summary.resem_bootstrap <- function(object, level = object$level, ...) {
  table <- tidy(object, conf.level = check_level(level))
  table[!table$frequency %in% 0 | table$estimate != 0, ]
}

#' @rdname resem_bootstrap_methods
#' @export
coef.resem_bootstrap <- function(object, ...) {
  stats::setNames(object$table$estimate, object$table$term)
}

#' @rdname resem_bootstrap_methods
#' @export
vcov.resem_bootstrap <- function(object, parm = TRUE, ...) {
  draws <- object$draws[, match_terms(parm, object$table$term), drop = FALSE]
  check_memory(as.double(ncol(draws))^2)
  stats::cov(draws, use = if (anyNA(draws)) "pairwise.complete.obs" else "everything")
}

#' @rdname resem_bootstrap_methods
#' @export
confint.resem_bootstrap <- function(object, parm = TRUE, level = object$level, ...) {
  table <- tidy(object, conf.level = check_level(level))
  bounds <- cbind(table$conf.low, table$conf.high)
  dimnames(bounds) <- list(table$term, percent_labels(level))
  bounds[match_terms(parm, table$term), , drop = FALSE]
}

#' @rdname resem_bootstrap_methods
#' @export
nobs.resem_bootstrap <- function(object, ...) {
  object$n_obs
}

#' @rdname resem_bootstrap_methods
#' @export
tidy.resem_bootstrap <- function(x, conf.level = x$level, ...) { # nolint: object_name_linter.
  table <- x$table
  if (check_level(conf.level) != x$level) {
    summary <- summarize_draws(x$draws, conf.level)
    table[names(summary)] <- summary
  }
  table
}

#' @rdname resem_bootstrap_methods
#' @export
glance.resem_bootstrap <- function(x, ...) {
  new_frame(list(
    times = x$times, failed = x$failed, type = x$type, congruence = mean(x$congruence),
    nobs = x$n_obs
  ))
}
