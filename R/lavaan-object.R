# Reading a lavaan object.

inspect_lavaan <- function(object, what, ...) {
  lavaan::lavInspect(object, what, ...)
}

# The free `parameters` in lavaan's order and then the defined ones, under the users' names and
# with their `estimate` and `std.error`. `vcov` is their covariance, or NULL if lavaan has none.
lavaan_estimates <- function(object, aliases = NULL) {
  table <- lavaan::parTable(object)
  table <- table[c(which(table$free > 0), which(table$op == ":=")), ]
  parameters <- new_parameters(
    to_user_names(table$lhs, aliases), table$op, to_user_names(table$rhs, aliases),
    table$group, table$label,
    estimate = table$est, std.error = table$se %||% NA_real_
  )
  vcov <- if (!anyNA(parameters$std.error)) joint_covariance(object, table)
  if (!identical(nrow(vcov), nrow(table))) {
    return(list(parameters = parameters, vcov = NULL))
  }
  terms <- parameters$term
  list(parameters = parameters, vcov = matrix(vcov, length(terms), dimnames = list(terms, terms)))
}

joint_covariance <- function(object, table) {
  defined <- any(table$op == ":=")
  if (!defined || inspect_lavaan(object, "options")$se != "bootstrap") {
    what <- if (defined) "vcov.def.joint" else "vcov"
    return(tryCatch(inspect_lavaan(object, what), error = function(cause) NULL))
  }
  # lavaan 0.6 has no joint covariance for a bootstrap, so it is taken from the draws.
  draws <- stats::na.omit(unclass(inspect_lavaan(object, "boot")))
  covariance <- stats::cov(t(rbind(t(draws), apply(draws, 1, object@Model@def.function))))
  # lavaan divides by the number of draws for some standard errors, and by one less for others.
  covariance * tcrossprod(table$se / sqrt(pmax(diag(covariance), .Machine$double.xmin)))
}

# The test of fit: the scaled one if there is one, or else the one that the call asked for, or else
# the likelihood ratio. NULL if there is none.
lavaan_test <- function(object) {
  tests <- inspect_lavaan(object, "test")
  names(tests) <- vapply(tests, `[[`, "", "test")
  scaled <- names(Filter(function(test) !is.null(test$scaling.factor), tests))
  asked <- if ("test" %in% names(object@call)) setdiff(names(tests), "standard")
  test <- tests[[c(scaled, asked, "standard")[1]]]
  if (isTRUE(test$df > 0)) c(chisq = test$stat, df = test$df, p.value = test$pvalue)
}
