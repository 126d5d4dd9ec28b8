#' Methods for structural models
#'
#' @param x,object The result of [resem_structural()].
#' @param parm Names or positions of coefficients. All by default.
#' @param level,conf.level A number between 0 and 1. The level of the intervals.
#' @param conf.int `TRUE` or `FALSE`. Add the intervals?
#' @param data A data frame with a row for each row of the model's data. By default, the model's
#'   observed variables.
#' @param digits A whole number. The decimals to print.
#' @param ... Not used.
#' @return `tidy()` gives a data frame with a row per coefficient, which `summary()` holds as
#'   `coefficients`, and `glance()` one with a single row. For a formula, `augment()` adds `.fitted`
#'   and `.resid` to `data`, as `fitted()` and `residuals()` give them. In a corrected model they
#'   put each factor at its expected value, given the row's items.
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
  object$coefficients <- tidy(object, conf.level = check_level(level))
  object$level <- level
  object[c("data", "fitted", "residuals")] <- NULL
  class(object) <- "summary.resem_structural"
  object
}

#' @export
print.summary.resem_structural <- function(x, digits = 3, brief = FALSE, ...) {
  digits <- check_count(digits, 1, 15)
  writeLines(c(
    paste0("Structural model, ", if (!x$correct) "not ", "corrected for measurement error"),
    if (is.null(x$parameters)) x$model,
    paste0(
      x$n_obs, " observations",
      if (x$n_omitted > 0) paste0(" (", x$n_omitted, " left out for missing values)"),
      if (x$imputations > 1) paste(", pooled over", x$imputations, "imputations")
    ),
    ""
  ))
  table <- x$coefficients
  if (!is.null(x$parameters)) {
    table <- spell_out(table, x$factors, brief)
  }
  print_estimates(table, x$level, digits)
  notes <- structural_notes(x, digits)
  writeLines(c(rep("", length(notes) > 0), notes))
  invisible(x)
}

# lavaan's terms with their labels. In a model with paths, a `brief` table adds only the definitions
# and the factors' covariances.
spell_out <- function(table, factors, brief) {
  main <- table$op %in% c("~", "=~", ":=") |
    (table$lhs != table$rhs & table$lhs %in% factors & table$rhs %in% factors)
  if (brief && any(table$op %in% c("~", "=~"))) {
    table <- table[main, ]
  }
  spelled <- trimws(paste(table$lhs, table$op, table$rhs))
  labelled <- table$op != ":=" & !startsWith(table$term, paste0(table$lhs, table$op))
  table$term <- ifelse(labelled, paste0(spelled, " (", table$term, ")"), spelled)
  table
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

format_p <- function(p) {
  ifelse(p < 0.001, "<0.001", sprintf("%.3f", p))
}

# Prints a table from tidy(), with `digits` decimals, or more where a standard error needs them.
print_estimates <- function(table, level, digits) {
  numbers <- as.matrix(table[c("estimate", "std.error", "conf.low", "conf.high")])
  telling <- which(table$std.error > pmax(rounding_error, abs(table$estimate) / 1000))
  decimals <- max(digits, 1 - floor(log10(table$std.error[telling])))
  shown <- array(sprintf("%.*f", decimals, round(numbers, decimals) + 0), dim(numbers))
  dimnames(shown) <- list(table$term, c("estimate", "std.error", percent_labels(level)))
  if (!is.null(table$p.value)) {
    shown <- cbind(shown, p.value = format_p(table$p.value))
  }
  if (!all(is.na(table$frequency))) {
    shown <- cbind(shown, selected = sprintf("%.2f", table$frequency))
  }
  print(shown, quote = FALSE, right = TRUE, na.print = "")
}

percent_labels <- function(level) {
  paste(format(50 + c(-50, 50) * level, trim = TRUE, scientific = FALSE, digits = 3), "%")
}

# The positions of the terms that confint()'s `parm` asks for.
match_terms <- function(parm, terms) {
  positions <- if (is.character(parm)) match(parm, terms) else seq_along(terms)[parm]
  if (anyNA(positions)) {
    abort_resem("argument", "{.arg parm} must name estimates, such as {.val {terms[1]}}.")
  }
  positions
}

#' @rdname resem_structural_methods
#' @export
vcov.resem_structural <- function(object, ...) {
  object$vcov
}

#' @rdname resem_structural_methods
#' @export
coef.resem_structural <- function(object, ...) {
  object$coefficients
}

#' @rdname resem_structural_methods
#' @importFrom stats nobs
#' @export
nobs.resem_structural <- function(object, ...) {
  object$n_obs
}

#' @rdname resem_structural_methods
#' @export
confint.resem_structural <- function(object, parm = TRUE, level = 0.95, ...) {
  margin <- stats::qt((1 + check_level(level)) / 2, object$df) * standard_errors(object)
  bounds <- object$coefficients + outer(margin, c(-1, 1))
  dimnames(bounds) <- list(names(object$coefficients), percent_labels(level))
  bounds[match_terms(parm, rownames(bounds)), , drop = FALSE]
}

# As in lavaan, a smaller standard error marks a constant: here, a factor's own mean and variance.
rounding_error <- sqrt(.Machine$double.eps)

standard_errors <- function(x) {
  errors <- sqrt(pmax(diag(x$vcov, names = FALSE), 0))
  if (is.null(x$parameters)) errors else errors * (errors > rounding_error)
}

# nolint start: object_name_linter. The arguments are broom's.
#' @rdname resem_structural_methods
#' @export
tidy.resem_structural <- function(x, conf.int = TRUE, conf.level = 0.95, ...) {
  # nolint end
  estimates <- unname(x$coefficients)
  errors <- standard_errors(x)
  statistics <- ifelse(errors > 0, estimates / errors, NA_real_)
  bounds <- if (check_flag(conf.int)) unname(stats::confint(x, level = check_level(conf.level)))
  new_frame(c(
    list(term = names(x$coefficients)), x$parameters,
    list(
      estimate = estimates, std.error = errors, statistic = statistics,
      p.value = 2 * stats::pt(-abs(statistics), x$df)
    ),
    if (conf.int) list(conf.low = bounds[, 1], conf.high = bounds[, 2])
  ))
}

#' @rdname resem_structural_methods
#' @export
glance.resem_structural <- function(x, ...) {
  test <- x$test %||% rep(NA_real_, 3)
  new_frame(list(
    r.squared = x$r_squared %||% NA_real_, chisq = test[[1]], df = test[[2]], p.value = test[[3]],
    corrected = x$correct, imputations = x$imputations, nobs = x$n_obs
  ))
}

#' @rdname resem_structural_methods
#' @export
augment.resem_structural <- function(x, data = x$data, ...) {
  if (is.null(x$fitted)) {
    abort_resem("argument", "Only a model given as a formula has fitted values.")
  }
  if (!is.data.frame(data) || nrow(data) != length(x$fitted)) {
    abort_argument("data", paste("a data frame of", length(x$fitted), "rows"), data)
  }
  data[c(".fitted", ".resid")] <- x[c("fitted", "residuals")]
  data
}
