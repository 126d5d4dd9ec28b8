#' @export
print.resem_factors <- function(x, ...) {
  x <- upgrade(x)
  searched <- !names(x$criteria) %in% c("evidence", "parallel", "kaiser", "empirical_kaiser")
  limits <- ifelse(searched & x$criteria %in% x$max_factors, "(the most that was tried)", "")
  last <- min(x$factors + 3, length(x$eigenvalues))
  shown <- tidy(x)[max(1, last - 11):last, ]
  scree <- cbind(
    Eigenvalue = sprintf("%.2f", shown$eigenvalue), Threshold = sprintf("%.2f", shown$threshold),
    Cumulative = format_percent(shown$cumulative), ifelse(shown$retained, "*", "")
  )
  found <- if (x$factors == 0) "no factor" else counted(x$factors, "factor")
  writeLines(c(
    paste(counted(x$n_obs, "observation"), "of", counted(x$n_items, "variable")), adequacy_line(x),
    paste0(retention_criteria[[x$method]], " finds ", found, "."), "",
    table_lines(cbind(Factors = paste(x$criteria)), retention_criteria, limits), "",
    table_lines(scree, format(shown$component)), "",
    paste("Thresholds: parallel analysis with", x$draws, "draws. * marks the factors kept.")
  ))
  invisible(x)
}

adequacy_line <- function(x) {
  if (!is.na(x$kmo)) {
    test <- x$bartlett
    wrapped_lines(
      "KMO ", format_decimals(x$kmo), "; Bartlett's test: chi-square ", sprintf("%.1f", test$chisq),
      " on ", format_count(test$df), " df, p ", sub("^0", "= 0", format_p(test$p.value))
    )
  }
}

#' @export
tidy.resem_factors <- function(x, ...) {
  check_tidy_dots(...)
  x <- upgrade(x)
  component <- seq_along(x$eigenvalues)
  new_frame(c(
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
  check_tidy_dots(...)
  x <- upgrade(x)
  new_frame(c(
    x[c("factors", "method")], as.list(x$criteria),
    nobs = x$n_obs, items = x$n_items, kmo = x$kmo
  ))
}
