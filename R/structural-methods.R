#' Methods for structural models
#'
#' @param x,object The result of [resem_structural()].
#' @param parm Names or positions of coefficients. All by default.
#' @param level,conf.level A number between 0 and 1. The level of the intervals.
#' @param conf.int `TRUE` or `FALSE`. Add the intervals?
#' @param data A data frame with a row for each row of the model's data. By default, the model's
#'   observed variables.
#' @param digits A whole number. The decimals to print.
#' @param complete `TRUE` or `FALSE`. Include the coefficients that are `NA`, as for [lm()]?
#' @param newdata Must be `NULL`: a structural model has fitted values for its own rows only.
#' @param ... Must be empty, but for broom's usual arguments, such as `exponentiate = FALSE`.
#' @return `tidy()` gives a data frame with a row per coefficient, which `summary()` holds as
#'   `coefficients`, and `glance()` one with a single row. For a formula, `augment()` adds `.fitted`
#'   and `.resid` to `data`, as `fitted()` and `residuals()` give them. In a corrected model they
#'   put each factor at its expected value, given the row's items. For syntax, `tidy()` also has
#'   lavaan's `lhs`, `op` and `rhs`, and the `group` if there are several.
#' @examples
#' pupils <- lavaan::HolzingerSwineford1939
#' fit <- resem_fit(pupils, 3, items = x1:x9, seed = 1)
#' paths <- resem_structural(fit, f3 ~ f1 + f2 + ageyr)
#' summary(paths)
#' confint(paths, "f2", level = 0.9)
#' generics::tidy(paths)
#' @name resem_structural_methods
NULL

#' @rdname resem_structural_methods
#' @export
print.resem_structural <- function(x, digits = 3, ...) {
  print(summary(x), digits = digits, brief = TRUE)
  invisible(x)
}

#' @rdname resem_structural_methods
#' @export
summary.resem_structural <- function(object, level = 0.95, ...) {
  check_dots_empty(...)
  object <- upgrade(object)
  object$coefficients <- tidy(object, conf.level = check_level(level))
  object$level <- level
  object[c("data", "fitted", "residuals")] <- NULL
  class(object) <- "summary.resem_structural"
  object
}

#' @export
print.summary.resem_structural <- function(x, digits = 3, brief = FALSE, ...) {
  x <- upgrade(x)
  digits <- check_count(digits, 1, 15)
  table <- x$coefficients
  from_syntax <- !is.null(x$parameters)
  # In a model with paths, a brief table adds only the definitions and the factors' covariances.
  if (brief && from_syntax && any(table$op %in% c("~", "=~"))) {
    of_factors <- table$lhs %in% x$factors & table$rhs %in% x$factors & !is_variance(table)
    table <- table[is_path(table) | of_factors, ]
  }
  rows <- if (from_syntax) spelled_terms(table) else table$term
  groups <- if (!is.null(table[["group"]])) replace(table$group, table$op == ":=", "")
  notes <- structural_notes(x, digits)
  writeLines(c(
    paste("Structural model,", describe_correction(x$correct)),
    if (!from_syntax) x$model,
    paste0(
      x$n_obs, " observations",
      if (x$n_omitted > 0) paste0(" (", x$n_omitted, " left out for missing values)"),
      if (x$imputations > 1) paste(", pooled over", x$imputations, "imputations")
    ),
    "", parameter_lines(table, digits, x$level, rows, groups),
    if (length(notes) > 0) c("", notes)
  ))
  invisible(x)
}

describe_correction <- function(correct) {
  paste0(if (!correct) "not ", "corrected for measurement error")
}

structural_notes <- function(x, digits) {
  by_factor <- function(values) toString(sprintf("%s %.2f", x$factors, values))
  c(
    sprintf("R-squared: %.*f", digits, x$r_squared),
    if (!is.null(x$test)) {
      sprintf(
        "%s: %.*f on %g df, p-value %s", if (x$correct) "Scaled chi-square" else "Chi-square",
        digits, x$test[["chisq"]], x$test[["df"]], format_p(x$test[["p.value"]])
      )
    },
    if (length(x$reliability) > 0) paste("Reliability of the scores:", by_factor(x$reliability)),
    if (any((1 - x$share) * (1 - x$reliability) > 0.02)) {
      paste("The sample supports removing only part of their error:", by_factor(x$share))
    }
  )
}

# The model's parameter table, with t tests, and with intervals if there is a `level`.
structural_parameters <- function(x, level = NULL) {
  terms <- names(x$coefficients)
  estimates <- unname(x$coefficients)
  errors <- sqrt(pmax(diag(x$vcov, names = FALSE), 0))
  sides <- x$parameters
  if (is.null(sides)) {
    outcome <- rep(deparse1(str2lang(x$model)[[2]]), length(terms))
    sides <- list(lhs = outcome, op = ifelse(terms == "(Intercept)", "~1", "~"), rhs = terms)
  } else {
    errors <- errors * (errors > rounding_error)
  }
  statistics <- ifelse(errors > 0, estimates / errors, NA_real_)
  parameters <- new_parameters(
    sides$lhs, sides$op, sides$rhs, sides[["group"]] %||% 1L,
    term = terms, estimate = estimates, std.error = errors, statistic = statistics,
    p.value = 2 * stats::pt(-abs(statistics), x$df)
  )
  if (is.null(level)) {
    return(parameters)
  }
  margin <- stats::qt((1 + level) / 2, x$df) * errors
  new_frame(c(parameters, list(conf.low = estimates - margin, conf.high = estimates + margin)))
}

#' @rdname resem_structural_methods
#' @export
vcov.resem_structural <- function(object, complete = TRUE, ...) {
  check_dots_empty(...)
  object <- upgrade(object)
  kept <- check_flag(complete) | !is.na(object$coefficients)
  object$vcov[kept, kept, drop = FALSE]
}

#' @rdname resem_structural_methods
#' @export
coef.resem_structural <- function(object, complete = TRUE, ...) {
  check_dots_empty(...)
  named_estimates(structural_parameters(upgrade(object)), complete)
}

#' @rdname resem_structural_methods
#' @importFrom stats nobs
#' @export
nobs.resem_structural <- function(object, ...) {
  upgrade(object)$n_obs
}

#' @rdname resem_structural_methods
#' @export
confint.resem_structural <- function(object, parm = TRUE, level = 0.95, ...) {
  check_dots_empty(...)
  interval_matrix(structural_parameters(upgrade(object), check_level(level)), parm, level)
}

# nolint start: object_name_linter. The arguments are broom's.
#' @rdname resem_structural_methods
#' @export
tidy.resem_structural <- function(x, conf.int = TRUE, conf.level = 0.95, ...) {
  # nolint end
  check_tidy_dots(...)
  x <- upgrade(x)
  parameters <- structural_parameters(x, if (check_flag(conf.int)) check_level(conf.level))
  parameter_columns(parameters, c(
    "term", if (!is.null(x$parameters)) c("lhs", "op", "rhs"),
    if (any(parameters$group > 1, na.rm = TRUE)) "group",
    "estimate", "std.error", "statistic", "p.value", "conf.low", "conf.high"
  ))
}

#' @rdname resem_structural_methods
#' @export
glance.resem_structural <- function(x, ...) {
  check_tidy_dots(...)
  x <- upgrade(x)
  test <- x$test %||% rep(NA_real_, 3)
  new_frame(list(
    r.squared = x$r_squared %||% NA_real_, chisq = test[[1]], df = test[[2]], p.value = test[[3]],
    corrected = x$correct, imputations = x$imputations, nobs = x$n_obs
  ))
}

#' @rdname resem_structural_methods
#' @export
augment.resem_structural <- function(x, data = x$data, newdata = NULL, ...) {
  check_dots_empty(...)
  x <- upgrade(x)
  if (!is.null(newdata)) {
    abort_resem("argument", c(
      "A structural model has fitted values for its own rows only, not for {.arg newdata}.",
      i = "To predict new rows, fit {.fn lm} to {.code augment(fit)}, and predict from
           {.code augment(fit, newdata = rows)}."
    ))
  }
  if (is.null(x$fitted)) {
    abort_resem("argument", "Only a model given as a formula has fitted values.")
  }
  if (!is.data.frame(data) || nrow(data) != length(x$fitted)) {
    abort_argument("data", paste("a data frame of", length(x$fitted), "rows"), data)
  }
  data[c(".fitted", ".resid")] <- x[c("fitted", "residuals")]
  data
}
