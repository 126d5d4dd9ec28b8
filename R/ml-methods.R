#' Methods for a penalized model
#'
#' @param x,object The result of [resem_ml()].
#' @param lambda Numbers, or `NULL` for the chosen lambda. One that is not on the path is fitted.
#'   `summary()` and `logLik()` take one only.
#' @param n A whole number. The most parameters to print.
#' @param digits A whole number. The decimals to print.
#' @param ... Must be empty, but for broom's usual arguments, such as `conf.int = FALSE`.
#' @return
#' * `coef()`: the free parameters under lavaan's names; for several lambdas, a column for each.
#' * `tidy()`: a data frame with a row per lambda and `term`. The terms are the free parameters, the
#'   penalized differences between groups, and the `:=`. `selected` is `FALSE` for those that the
#'   penalty has removed.
#' * `glance()`: a data frame with a row per lambda: the columns of the path under broom's names
#'   (`AIC`, `BIC`, `logLik`), and the 90% interval of the RMSEA.
#' * `summary()`: both of these as `parameters` and `fit`, in a list that prints.
#'
#' Penalized estimates have no standard errors; see [resem_refit()].
#' @examples
#' fit <- resem_ml("mpg ~ cyl + disp + hp + drat + wt + qsec", mtcars)
#' summary(fit)
#' coef(fit, lambda = c(0, 0.5))
#' glance(fit)
#' @name resem_ml-methods
NULL

# The fit with only these lambdas on its path.
at_lambda <- function(fit, lambda) {
  lambda <- check_grid(lambda %||% fit$lambda)$lambda
  locate <- function() {
    vapply(lambda, function(value) which(abs(fit$path$lambda - value) <= 1e-10 * value)[1], 0L)
  }
  columns <- locate()
  if (anyNA(columns)) {
    # The whole path is traced again, so that its factors keep their order and signs.
    traced <- trace_path(fit, list(lambda = c(fit$path$lambda, lambda[is.na(columns)])))
    fit[names(traced)] <- traced
    columns <- locate()
  }
  fit$path <- new_frame(lapply(fit$path, `[`, columns))
  fit$estimates <- fit$estimates[, columns, drop = FALSE]
  fit$theta <- fit$theta[, columns, drop = FALSE]
  fit
}

at_one_lambda <- function(fit, lambda) {
  fit <- at_lambda(fit, if (!is.null(lambda)) check_number(lambda, 0))
  if (anyNA(fit$theta)) {
    abort_resem("estimation", "There is no estimate at lambda {fit$path$lambda}.")
  }
  fit
}

#' @rdname resem_ml-methods
#' @export
coef.resem_ml <- function(object, lambda = NULL, ...) {
  check_dots_empty(...)
  fit <- at_lambda(upgrade(object), lambda)
  estimates <- identified_estimates(fit)
  if (length(lambda) <= 1) {
    return(stats::setNames(estimates[, 1], rownames(estimates)))
  }
  structure(estimates, dimnames = list(rownames(estimates), signif(fit$path$lambda, 4)))
}

#' @rdname resem_ml-methods
#' @export
tidy.resem_ml <- function(x, lambda = NULL, ...) {
  check_tidy_dots(...)
  parameter_columns(ml_parameters(at_lambda(upgrade(x), lambda)), c(
    "term", "lhs", "op", "rhs", "group", "type", "lambda", "estimate", "penalized", "selected"
  ))
}

# At each lambda of the path: the free parameters, the penalized differences between groups, and
# the definitions.
ml_parameters <- function(fit) {
  spec <- fit$spec
  free <- spec$free
  differing <- which(!is.na(spec$penalized$reference))
  rows <- spec$penalized$row[differing]
  defined <- as.character(names(spec$definitions))
  blank <- function(value) rep(value, length(defined))
  # Each term's place among the penalized parameters.
  place <- c(match(free$number, spec$penalized$index), differing, blank(NA))
  lambdas <- seq_along(fit$path$lambda)
  estimates <- rbind(
    identified_estimates(fit), fit$theta[spec$penalized$index[differing], , drop = FALSE],
    matrix(vapply(lambdas, defined_at, blank(0), fit = fit), length(defined), length(lambdas))
  )
  new_parameters(
    term = rep(c(free$term, spec$penalized$term[differing], defined), length(lambdas)),
    lhs = rep(c(free$lhs, free$lhs[rows], defined), length(lambdas)),
    op = c(free$op, free$op[rows], blank(":=")),
    rhs = c(free$rhs, free$rhs[rows], spec$table$rhs[spec$table$op == ":="]),
    group = c(free$group, free$group[rows], blank(NA)),
    type = c(free$keyword, rep("differences", length(rows)), blank("defined")),
    lambda = rep(fit$path$lambda, each = length(place)), estimate = estimates,
    penalized = !is.na(place), selected = is_kept(spec, fit$theta)[place, ] | is.na(place)
  )
}

#' @rdname resem_ml-methods
#' @export
glance.resem_ml <- function(x, lambda = NULL, ...) {
  check_tidy_dots(...)
  x <- upgrade(x)
  path <- unclass(at_lambda(x, lambda)$path)
  interval <- mapply(rmsea_interval, path$chisq, path$df, x$n_obs, x$spec$groups)
  added <- list(rmsea.conf.low = interval[1, ], rmsea.conf.high = interval[2, ])
  path <- append(path, added, match("rmsea", names(path)))
  broom <- c(aic = "AIC", bic = "BIC", ebic = "EBIC", log_lik = "logLik")
  names(path)[match(names(broom), names(path))] <- broom
  new_frame(c(path, list(nobs = rep(x$n_obs, ncol(interval)))))
}

#' @rdname resem_ml-methods
#' @export
nobs.resem_ml <- function(object, ...) {
  upgrade(object)$n_obs
}

#' @rdname resem_ml-methods
#' @export
logLik.resem_ml <- function(object, lambda = NULL, ...) {
  check_dots_empty(...)
  path <- at_one_lambda(upgrade(object), lambda)$path
  structure(path$log_lik, df = path$npar, nobs = object$n_obs, class = "logLik")
}

#' @rdname resem_ml-methods
#' @export
summary.resem_ml <- function(object, lambda = NULL, ...) {
  check_dots_empty(...)
  object <- upgrade(object)
  fit <- at_one_lambda(object, lambda)
  lambda <- fit$path$lambda
  report <- list(
    heading = describe_ml(object, fit), fit = glance.resem_ml(fit, lambda),
    parameters = tidy.resem_ml(fit, lambda), groups = fit$spec$group_labels
  )
  new_result(report, "summary.resem_ml")
}

#' @rdname resem_ml-methods
#' @export
print.resem_ml <- function(x, n = 30, digits = 3, ...) {
  report <- summary.resem_ml(x)
  terms <- report$parameters
  kept <- which(terms$penalized & terms$selected)
  shown <- utils::head(kept, check_most(n))
  writeLines(c(
    report$heading, describe_indices(report$fit),
    if (length(shown) > 0) {
      ml_section("Penalized parameters that are kept", terms[shown, ], report$groups, digits)
    },
    if (length(shown) < length(kept)) paste("... and", length(kept) - length(shown), "more."),
    "", "summary() shows every parameter, and resem_refit() gives standard errors."
  ))
  invisible(x)
}

#' @export
print.summary.resem_ml <- function(x, digits = 3, ...) {
  terms <- upgrade(x)$parameters
  titles <- c(
    loadings = "Loadings", regressions = "Regressions", lv.covariances = "Covariances",
    residual.covariances = "Covariances", intercepts = "Intercepts", means = "Intercepts",
    residuals = "Variances", lv.variances = "Variances",
    differences = "Differences from the first group", defined = "Defined parameters"
  )
  status <- ifelse(terms$penalized, ifelse(terms$selected, "kept", "removed"), "")
  sections <- split(seq_along(status), factor(titles[terms$type], unique(titles)), drop = TRUE)
  writeLines(c(x$heading, describe_indices(x$fit)))
  for (title in names(sections)) {
    rows <- sections[[title]]
    writeLines(ml_section(title, terms[rows, ], x$groups, digits, status[rows]))
  }
  invisible(x)
}

ml_section <- function(title, terms, labels, digits, status = NULL) {
  groups <- if (length(labels) > 1 && !all(terms$op == ":=")) {
    labels <- shorten(labels, 20)
    paste0(labels[terms$group], ifelse(terms$type == "differences", paste(" -", labels[1]), ""))
  }
  digits <- check_count(digits, 1, 15)
  c("", paste0(title, ":"), parameter_lines(terms, digits, groups = groups, status = status))
}

penalty_names <- c(
  lasso = "lasso", ridge = "ridge", enet = "elastic net", alasso = "adaptive lasso", scad = "SCAD",
  mcp = "MCP"
)
select_names <- c(
  bic = "BIC", aic = "AIC", ebic = "EBIC", rmsea = "RMSEA", cv = "cross-validation",
  cv_1se = "cross-validation with the one-standard-error rule", test = "the test data"
)

# `at` is `fit` at one lambda.
describe_ml <- function(fit, at) {
  spec <- fit$spec
  count <- nrow(fit$penalized)
  lambdas <- fit$path$lambda
  chosen <- length(lambdas) > 1 && at$path$lambda == fit$lambda
  failed <- sum(!fit$path$converged)
  c(
    paste0(
      "Penalized SEM: ", counted(fit$n_obs, "observation"), " of ",
      counted(length(spec_variables(spec)), "variable"),
      if (spec$groups > 1) paste(" in", spec$groups, "groups"),
      if (spec$options$missing != "listwise") ", by FIML"
    ),
    paste0(
      "Penalty: ", penalty_names[[fit$penalty]], " at lambda = ", signif(at$path$lambda, 3),
      if (chosen) paste0(", chosen from ", length(lambdas), " by ", select_names[[fit$select]])
    ),
    paste0("Kept: ", count - at$path$zeros, " of ", counted(count, "penalized parameter")),
    if (!at$path$converged) {
      "The fit did not converge at this lambda."
    } else if (failed > 0) {
      paste0("The fit did not converge at ", counted(failed, "other lambda"), ".")
    },
    describe_boundary(at, 1), describe_unidentified(at, 1)
  )
}

describe_indices <- function(fit) {
  criteria <- sprintf("AIC %.1f, BIC %.1f, EBIC %.1f", fit$AIC, fit$BIC, fit$EBIC)
  if (is.na(fit$chisq)) {
    return(c("", criteria, "There is no chi-square: the sample covariance matrix is singular."))
  }
  c(
    "",
    sprintf(
      "Chi-square %.2f on %s df; RMSEA %.3f (90%% interval %.3f to %.3f)",
      fit$chisq, format(round(fit$df, 1)), fit$rmsea, fit$rmsea.conf.low, fit$rmsea.conf.high
    ),
    sprintf("CFI %.3f, TLI %.3f, SRMR %.3f; %s", fit$cfi, fit$tli, fit$srmr, criteria)
  )
}
