#' @export
print.resem_factors <- function(x, ...) {
  cat(sprintf(
    "%s of %s\n%s finds %s.\n\n", counted(x$n_obs, "observation"), counted(x$n_items, "variable"),
    retention_criteria[[x$method]],
    if (x$factors == 0) "no factor" else counted(x$factors, "factor")
  ))
  searched <- !names(x$criteria) %in% c("parallel", "kaiser", "empirical_kaiser")
  at_limit <- searched & x$criteria %in% x$max_factors
  cat(sprintf(
    "  %-26s %7s%s\n", c("Criterion", retention_criteria), c("Factors", x$criteria),
    c("", ifelse(at_limit, "  (the most that was tried)", ""))
  ), "\n", sep = "")

  last <- min(x$factors + 3, length(x$eigenvalues))
  shown <- tidy(x)[max(1, last - 11):last, ]
  print(data.frame(
    ` ` = paste("", shown$component), Eigenvalue = sprintf("%.2f", shown$eigenvalue),
    Threshold = sprintf("%.2f", shown$threshold),
    Cumulative = sprintf("%.1f%%", 100 * shown$cumulative), ` ` = ifelse(shown$retained, "*", ""),
    check.names = FALSE
  ), row.names = FALSE)
  cat("\nThe thresholds come from", x$draws, "draws of noise; * marks the factors that are kept.\n")
  invisible(x)
}

#' @export
tidy.resem_factors <- function(x, ...) {
  component <- seq_along(x$eigenvalues)
  list2DF(c(
    list(
      component = component, eigenvalue = x$eigenvalues, variance = x$eigenvalues / x$n_items,
      cumulative = cumsum(x$eigenvalues) / x$n_items
    ),
    lapply(x[c("noise_mean", "noise_quantile", "threshold")], `[`, component),
    list(retained = component <= x$factors)
  ))
}

#' @export
glance.resem_factors <- function(x, ...) {
  list2DF(c(x[c("factors", "method")], as.list(x$criteria), nobs = x$n_obs, items = x$n_items))
}
