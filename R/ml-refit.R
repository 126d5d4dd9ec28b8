#' Refit the selected model without the penalty
#'
#' The relaxed lasso: fixes the parameters that the penalty removed, and lets lavaan estimate the
#' rest. Every other fixed value, label, constraint and `:=` of the model stays, and so do its
#' options for missing data and standard errors.
#'
#' On the data that chose the model, standard errors and tests are too optimistic. For honest ones,
#' pass new `data`. With no more rows than variables, the covariates that were removed are left out
#' of the model; lavaan still needs more rows than the variables that remain.
#'
#' @param fit The result of [resem_ml()] or [resem_mediators()], or of [resem_stability()] on those.
#' @param data A data frame or a matrix of new rows, or `NULL` for the data of the fit.
#' @param ... Options for [lavaan::lavaan()], such as `se = "robust"`. They replace the model's own.
#' @param lambda A number, or `NULL` for the chosen lambda.
#' @return A fitted lavaan object. Where column names had to be changed for lavaan, its attribute
#'   `aliases` gives the new names under the old.
#' @examples
#' fit <- resem_ml("mpg ~ cyl + disp + hp + drat + wt + qsec", mtcars)
#' lavaan::parameterEstimates(resem_refit(fit))[1:6, ]
#' @export
resem_refit <- function(fit, data = NULL, ..., lambda = NULL) {
  stable <- NULL
  if (inherits(fit, "resem_stability") && !is.null(fit[["fit"]])) {
    stable <- fit$table$selected
    fit <- fit[["fit"]]
  }
  fit <- at_one_lambda(check_class(fit, "resem_ml", "resem_ml"), lambda)
  spec <- fit$spec
  kept <- stable %||% is_kept(spec, fit$theta)[, 1]
  options <- spec$options[names(spec$options) != "std.ov"]
  given <- list(...)
  options <- c(options[!names(options) %in% names(given)], given)
  if (!is.null(data)) {
    spec$options$missing <- missing_method(options$missing)
    spec$data <- ml_rows(spec, data)
    spec <- check_ml_data(spec)
  }
  table <- reduced_table(spec, kept, fit$estimates[, 1])
  args <- c(list(model = table, meanstructure = spec$means), lavaan_data_args(spec))
  refit <- call_lavaan("lavaan", c(args[!names(args) %in% names(options)], options))
  if (length(spec$aliases) > 0) {
    attr(refit, "aliases") <- spec$aliases
  }
  refit
}

lavaan_data_args <- function(spec) {
  groups <- spec$data$groups
  names <- spec_variables(spec)
  if (is.null(spec$data$values)) {
    names(groups) <- spec$group_labels
    moments <- function(read) if (spec$groups > 1) lapply(groups, read) else read(groups[[1]])
    return(list(
      sample.cov = moments(function(own) structure(own$covariance, dimnames = list(names, names))),
      sample.mean = if (spec$means) moments(function(own) stats::setNames(own$means, names)),
      sample.nobs = group_sizes(spec$data), sample.cov.rescale = FALSE
    ))
  }
  group <- row_groups(spec$data)
  frame <- matrix_frame(spec$data$values[!is.na(group), , drop = FALSE])
  if (spec$groups == 1) {
    return(list(data = frame))
  }
  frame[[spec$grouping]] <- spec$group_labels[group[!is.na(group)]]
  list(data = frame, group = spec$grouping, group.label = spec$group_labels)
}

# lavaan's table for the model that keeps only the `kept` penalized parameters. `start` has a value
# for each free row.
reduced_table <- function(spec, kept, start) {
  table <- spec$table
  free <- which(table$number > 0)
  variance <- table$op == "~~" & table$lhs == table$rhs
  # lavaan's search does poorly from a variance of zero.
  table$ustart[free] <- replace(start, variance[free] & start <= 0, NA)
  removed <- spec$penalized[!kept, ]
  place <- match(table$number, removed$index)
  table$ustart[!is.na(place)] <- removed$target[place[!is.na(place)]]
  table$number[!is.na(place)] <- 0
  idle <- idle_rows(table, spec$latent)
  table$ustart[idle] <- as.double(variance[idle])
  table$number[idle] <- 0

  # Shared labels, and the differences that were removed, become equalities between rows.
  first <- match(table$number, table$number)
  later <- which(table$number > 0 & first != seq_along(first))
  removed <- removed[!is.na(removed$reference), ]
  offsets <- ifelse(removed$target == 0, "", sprintf("%+.17g", -removed$target))
  table <- add_rows(table, list(
    lhs = table$plabel[c(first[later], free[removed$reference])], op = "==", user = 2L,
    rhs = c(table$plabel[later], paste0(table$plabel[free[removed$row]], offsets))
  ))
  table <- without_fixed_labels(table)
  if (is_wide(spec)) {
    # lavaan cannot take so many covariates, so those that predict nothing go.
    unused <- setdiff(spec$covariates, table$rhs[is_acting(table) & table$op == "~"])
    spec$covariates <- setdiff(spec$covariates, unused)
    table <- lapply(table, `[`, table$op != "~" | !table$rhs %in% unused)
  }
  table <- add_rows(table, covariate_rows(spec))
  table <- lapply(table, `[`, order(table$group == 0, table$group))
  fixed <- table$number == 0
  table$free <- cumsum(!fixed) * !fixed
  for (bound in intersect(c("lower", "upper"), names(table))) {
    table[[bound]][fixed] <- table$ustart[fixed]
  }
  table$number <- NULL
  new_frame(c(list(id = seq_along(fixed), block = table$group), table))
}

# lavaan takes no fixed parameter in an expression, so its value is written in. A constraint that is
# left without a parameter goes.
without_fixed_labels <- function(table) {
  fixed <- which(table$group > 0 & table$number == 0)
  values <- as.list(rep(table$ustart[fixed], 2))
  names(values) <- c(table$label[fixed], table$plabel[fixed])
  values <- values[!names(values) %in% c("", table$label[table$number > 0])]
  rows <- which(table$group == 0)
  sides <- lapply(c(table$lhs[rows], table$rhs[rows]), function(text) {
    write_out(str2lang(text), values)
  })
  text <- vapply(sides, deparse1, "", control = "digits17")
  table$lhs[rows] <- text[seq_along(rows)]
  table$rhs[rows] <- text[-seq_along(rows)]
  constant <- matrix(lengths(lapply(sides, all.vars)) == 0, ncol = 2)
  lapply(table, `[`, !seq_along(table$op) %in% rows[constant[, 1] & constant[, 2]])
}

# The free rows of factors that have lost every path to another variable. Nothing identifies them.
idle_rows <- function(table, latent) {
  origin <- paste(ifelse(table$op == "=~", table$lhs, table$rhs), table$group)
  acting <- origin[is_acting(table) & table$op %in% c("=~", "~")]
  is_idle <- function(name) name %in% latent & !paste(name, table$group) %in% acting
  which(table$number > 0 & (is_idle(table$lhs) | is_idle(table$rhs)))
}

# The rows for the fixed covariates' own moments, which lavaan fills from the data.
covariate_rows <- function(spec) {
  names <- spec$covariates
  pairs <- which(lower.tri(diag(length(names)), diag = TRUE), arr.ind = TRUE)
  means <- if (spec$means) names
  lhs <- c(names[pairs[, 2]], means)
  list(
    lhs = rep(lhs, spec$groups), op = rep(c("~~", "~1"), c(nrow(pairs), length(means))),
    rhs = c(names[pairs[, 1]], character(length(means))),
    group = rep(seq_len(spec$groups), each = length(lhs)), exo = 1L, ustart = NA
  )
}

# `rows` are recycled to the length of their `lhs`, and the columns that they lack are left blank.
add_rows <- function(table, rows) {
  extend <- function(column, name) {
    c(column, rep_len(rows[[name]] %||% vector(typeof(column), 1), length(rows$lhs)))
  }
  Map(extend, table, names(table))
}
