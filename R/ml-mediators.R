#' Find the mediators among many candidates
#'
#' Exploratory mediation (XMed). The paths from `x` to each candidate, and from each candidate to
#' `y`, are penalized. The direct effect and the covariates are not. A candidate is selected when
#' both of its paths remain, and the effects are then estimated again without the penalty.
#'
#' All variables are continuous or, for `x` and the covariates, have two categories. The candidates'
#' residuals are taken to be uncorrelated. That leaves the paths as separate regressions give them,
#' but makes the model's chi-square large.
#'
#' @param data A data frame or a matrix.
#' @param x,mediators,y,covariates Columns of `data`: names, positions or
#'   [tidyselect][tidyselect::language] expressions. `y` is one column, and `covariates` may be
#'   `NULL`.
#' @param ... Arguments of [resem_ml()], such as `select` or `missing`.
#' @param penalty A penalty of [resem_ml()]. The original method uses `"lasso"`, which selects more
#'   false mediators than the adaptive lasso does.
#' @return A list of classes `resem_mediators` and `resem_ml`, with these further fields:
#' * `selected`: the names of the selected mediators.
#' * `effects`, which `tidy()` returns: a data frame with a row per `x` and `mediator`. It has the
#'   refitted paths `a` and `b`, their product `indirect`, that product under the penalty
#'   (`penalized`), and `selected`. Effects are in the units of the data.
#' * `direct`: the refitted direct effect of each `x`.
#'
#' [resem_refit()] gives standard errors, with the indirect effect of `x` number `i` through
#' mediator number `j` as `indirect_i_j`.
#' @inherit resem_ml references
#' @examples
#' resem_mediators(mtcars, x = cyl, mediators = c(disp, hp, drat, wt, qsec), y = mpg)
#' @export
resem_mediators <- function(data, x, mediators, y, covariates = NULL, ..., penalty = "alasso") {
  roles <- rlang::enquos(x = x, mediators = mediators, y = y, covariates = covariates)
  roles <- Map(role_columns, roles, names(roles), list(data))
  columns <- unlist(roles, use.names = FALSE)
  if (anyDuplicated(columns)) {
    abort_resem("items", "{listing(unique(columns[duplicated(columns)]))} can have only one role.")
  }
  fixed <- intersect(tolower(...names()), c("penalize", "differences", "group", "model"))
  if (length(fixed) > 0) {
    abort_resem("argument", "{.fn resem_mediators} takes no {.arg {fixed}}; use {.fn resem_ml}.")
  }
  causes <- c(roles$x, roles$covariates)
  predictors <- c(roles$x, roles$mediators, roles$covariates)
  outcomes <- c(rep(roles$mediators, each = length(causes)), rep(roles$y, length(predictors)))
  paths <- new_parameters(outcomes, "~", c(rep(causes, length(roles$mediators)), predictors))
  model <- write_syntax(paths, lavaan_aliases(columns))
  pairs <- list(
    x = rep(roles$x, each = length(roles$mediators)),
    mediator = rep(roles$mediators, length(roles$x))
  )
  a <- paste0(pairs$mediator, "~", pairs$x)
  b <- paste0(roles$y, "~", pairs$mediator)
  fit <- resem_ml(model, data, ..., penalize = c(a, b), penalty = penalty)

  shrunk <- coef.resem_ml(fit)
  selected <- unname(shrunk[a] != 0 & shrunk[b] != 0)
  relaxed <- relax(fit, shrunk[fit$penalized$term] != 0)$estimates[, 1]
  fit$effects <- new_frame(c(pairs, lapply(unname, X = list(
    a = relaxed[a], b = relaxed[b], indirect = relaxed[a] * relaxed[b],
    penalized = shrunk[a] * shrunk[b], selected = selected
  ))))
  fit$selected <- unique(pairs$mediator[selected])
  fit$direct <- stats::setNames(relaxed[paste0(roles$y, "~", roles$x)], roles$x)
  fit$outcome <- roles$y
  labels <- paste("indirect", match(pairs$x, roles$x), seq_along(roles$mediators), sep = "_")
  fit$spec <- with_products(fit$spec, labels[selected], a[selected], b[selected])
  fit$call <- match.call()
  class(fit) <- c("resem_mediators", class(fit))
  fit
}

role_columns <- function(selection, role, data) {
  if (rlang::quo_is_missing(selection)) {
    abort_resem("argument", "{.arg {role}} is missing.")
  }
  columns <- select_columns(data, selection, role)
  if ((length(columns) == 0 && role != "covariates") || (length(columns) > 1 && role == "y")) {
    wanted <- if (role == "y") "one column" else "some columns" # nolint: object_usage_linter.
    abort_resem("items", "{.arg {role}} must select {wanted}, not {length(columns)}.")
  }
  columns
}

# Defines each of `labels` as the product of two terms.
with_products <- function(spec, labels, first, second) {
  row_of <- function(terms) which(spec$table$number > 0)[match(terms, spec$free$term)]
  rows <- row_of(c(first, second))
  spec$table$label[rows] <- sprintf("path_%d", spec$table$number[rows])
  products <- paste0(spec$table$label[row_of(first)], "*", spec$table$label[row_of(second)])
  spec$table <- add_rows(
    spec$table,
    list(lhs = labels, op = ":=", rhs = products, user = 1L, label = labels, ustart = NA)
  )
  spec$definitions <- read_definitions(spec$table)
  spec
}

#' @export
tidy.resem_mediators <- function(x, ...) {
  check_tidy_dots(...)
  upgrade(x)$effects
}

#' @export
print.resem_mediators <- function(x, ...) {
  x <- upgrade(x)
  effects <- x$effects
  cat(describe_ml(x, at_lambda(x, NULL))[-3], sep = "\n")
  cat(
    "Selected: ", length(x$selected), " of ", counted(length(unique(effects$mediator)), "mediator"),
    "\n\nEffects on ", shorten(x$outcome, 40), ", refitted without the penalty:\n",
    sep = ""
  )
  shown <- effects[effects$selected, ]
  blank <- character(length(x$direct))
  cells <- cbind(
    a = c(format_estimates(shown$a), blank), b = c(format_estimates(shown$b), blank),
    effect = format_estimates(c(shown$indirect, x$direct))
  )
  routes <- c(
    sprintf("%s through %s", shorten(shown$x, 24), shorten(shown$mediator, 24)),
    paste(shorten(names(x$direct), 24), "directly")
  )
  cat(table_lines(cells, routes), sep = "\n")
  invisible(x)
}
