# The one table of parameters, from which tidy(), coef(), lavaan syntax and the printer all work.

# A row per parameter, in lavaan's notation and under the users' names. Unless it is given, its
# `term` is its label, or else its spelling, such as "f1=~x1" or "y~x.g2". `...` holds further
# columns, such as `estimate` and `std.error`. Single values are recycled.
new_parameters <- function(lhs, op, rhs, group = 1L, label = "", ..., term = NULL) {
  columns <- list(lhs = lhs, op = op, rhs = rhs, group = group, label = label, ...)
  rows <- length(lhs)
  columns <- lapply(columns, function(column) {
    if (length(column) == rows && is.null(attributes(column))) column else rep_len(column, rows)
  })
  if (is.null(term)) {
    term <- paste0(lhs, op, rhs, group_suffix(group), recycle0 = TRUE)
    labelled <- which(nzchar(columns$label))
    term[labelled] <- columns$label[labelled]
  }
  new_frame(c(list(term = term), columns))
}

# As lavaan marks the groups after the first.
group_suffix <- function(group) {
  later <- which(group > 1)
  replace(character(length(group)), later, paste0(".g", group[later]))
}

# The `cells` of a matrix of loadings. Users know their two sides as `factor` and `item`.
loading_parameters <- function(loadings, cells = seq_along(loadings), ...) {
  factor <- colnames(loadings)[(cells - 1L) %/% nrow(loadings) + 1L]
  item <- rownames(loadings)[(cells - 1L) %% nrow(loadings) + 1L]
  new_parameters(factor, "=~", item, factor = factor, item = item, estimate = loadings[cells], ...)
}

# Those of the `names` that the table has, in that order. Each class documents its own columns.
parameter_columns <- function(parameters, names) {
  new_frame(.subset(parameters, names[names %in% names(parameters)]))
}

# Not an intercept or a variance. Covariances count in a model that has nothing else.
is_path <- function(parameters) {
  directed <- !parameters$op %in% c("~1", "~~")
  if (any(directed)) directed else parameters$op == "~~" & !is_variance(parameters)
}

is_variance <- function(parameters) parameters$op == "~~" & parameters$lhs == parameters$rhs

# What coef() gives. As for lm(), it is `complete` with the estimates that are NA.
named_estimates <- function(parameters, complete) {
  estimates <- stats::setNames(parameters$estimate, parameters$term)
  if (check_flag(complete)) estimates else estimates[!is.na(estimates)]
}

# What confint() gives, from a table with intervals at `level`.
interval_matrix <- function(parameters, parm, level) {
  bounds <- cbind(parameters$conf.low, parameters$conf.high)
  dimnames(bounds) <- list(parameters$term, percent_labels(level))
  bounds[match_terms(parm, parameters$term), , drop = FALSE]
}

percent_labels <- function(level) {
  paste(format(50 + c(-50, 50) * level, trim = TRUE, scientific = FALSE, digits = 3), "%")
}

# The positions of the terms that `parm` asks for, by name or as an index.
match_terms <- function(parm, terms) {
  positions <- if (is.character(parm)) {
    match(parm, terms)
  } else if (is.numeric(parm) || is.logical(parm)) {
    tryCatch(seq_along(terms)[parm], error = function(cause) NA)
  } else {
    NA
  }
  if (anyNA(positions)) {
    abort_resem("argument", "{.arg parm} must name estimates, such as {.val {terms[1]}}.")
  }
  positions
}

# The `...` of tidy() and glance(). Packages such as mice and modelsummary pass broom's usual
# arguments to every model, so those may come as long as they ask for nothing.
# nolint start: object_name_linter. The arguments are broom's.
check_tidy_dots <- function(..., conf.int = FALSE, conf.level = NULL, exponentiate = FALSE,
                            effects = NULL, parametric = NULL) {
  # nolint end
  check_dots_empty(...)
  if (check_flag(exponentiate)) {
    abort_argument("exponentiate", "FALSE, as the models are linear", exponentiate)
  }
  if (check_flag(conf.int)) {
    warn_resem("intervals", c(
      "These estimates have no confidence intervals, so {.arg conf.int} adds none.",
      i = "{.fn resem_bootstrap} gives them for a factor fit, and {.fn resem_refit} for a penalized
           model."
    ))
  }
}
