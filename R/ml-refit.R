#' Refit the selected model without the penalty
#'
#' The relaxed lasso: fixes the parameters that the penalty removed, and lets lavaan estimate the
#' rest. Every other fixed value, label, constraint and `:=` of the model stays, and so do its
#' options for missing data and standard errors.
#'
#' On the data that chose the model, standard errors and tests are too optimistic. For honest ones,
#' pass new `data`. With no more rows than variables, or more variables than lavaan can finish (see
#' [resem_cfa()]), the covariates that were removed are left out of the model. lavaan still needs
#' more rows than the variables that remain, and a model that is still too large is refused.
#'
#' @param fit The result of [resem_ml()] or [resem_mediators()], or of [resem_stability()] on those.
#' @param data A data frame or a matrix of new rows, or `NULL` for the data of the fit. A refit by
#'   FIML also takes a 'mice' object, and uses its incomplete data.
#' @param ... Options for [lavaan::lavaan()], such as `estimator`, `se`, `missing`, `fixed.x` or
#'   `meanstructure`. They replace the model's own. `cluster` and `sampling.weights` name columns of
#'   `data`. Options that would make another model, such as `group.equal`, are refused.
#' @param lambda A number, or `NULL` for the chosen lambda.
#' @return A fitted lavaan object. Where column names had to be changed for lavaan, its attribute
#'   `aliases` gives the new names under the old.
#' @examples
#' fit <- resem_ml("mpg ~ cyl + disp + hp + drat + wt + qsec", mtcars)
#' lavaan::parameterEstimates(resem_refit(fit))[1:6, ]
#' @export
resem_refit <- function(fit, data = NULL, ..., lambda = NULL) {
  stable <- NULL
  if (inherits(fit, "resem_stability") && inherits(fit[["fit"]], "resem_ml")) {
    stable <- upgrade(fit)$table$selected
    fit <- fit[["fit"]]
  }
  fit <- at_one_lambda(check_result(fit, "resem_ml", "resem_ml"), lambda)
  spec <- fit$spec
  given <- Filter(Negate(is.null), lavaan_arguments(list(...)))
  options <- refit_options(spec, given)
  spec <- refit_sample(spec, data, options)

  kept <- stable %||% is_kept(spec, fit$theta)[, 1]
  arguments <- with_defaults(sample_for_lavaan(spec, data, options), options)
  with_model <- function(pruned) {
    table <- reduced_table(spec, kept, fit$estimates[, 1], options, pruned)
    check_refit_size(c(list(model = table), arguments), min(group_sizes(spec$data)))
  }
  arguments <- tryCatch(with_model(pruned = is_wide(spec)), resem_error_size = function(cause) {
    arguments <- with_model(pruned = TRUE)
    inform_resem(
      "covariates", "lavaan cannot take so many covariates, so removed ones are left out."
    )
    arguments
  })
  mark_aliases(call_lavaan("lavaan", arguments), spec$aliases)
}

# Returns lavaan's `arguments` if lavaan can finish their model. The smallest group has `rows`.
check_refit_size <- function(arguments, rows) {
  table <- arguments$model[arguments$model$group == 1, ]
  variables <- length(setdiff(table$lhs[is_variance(table)], table$lhs[table$op == "=~"]))
  advice <- "Fit a model with fewer variables, or with fixed covariates and a larger {.arg lambda}."
  if (rows <= variables) {
    abort_resem(c("too_small", "model"), c(
      "lavaan needs more rows than variables, but has {rows} rows and {variables} variables.",
      i = advice
    ))
  }
  check_lavaan_size(arguments, variables, sum(table$free > 0), advice)
  arguments
}

# The model's options, with those that are `given` in their place.
refit_options <- function(spec, given) {
  options <- c(spec$options, meanstructure = spec$means)
  if (length(given) == 0) {
    return(options)
  }
  # The table is the model, so lavaan would ignore these or fail on them.
  built_in <- c(
    setdiff(table_options, c("fixed.x", "meanstructure")), "model", "group", "group.label",
    "ordered", "aux", "conditional.x", "correlation", "group.w.free"
  )
  changed <- !mapply(identical, given, lapply(options[names(given)], `%||%`, FALSE))
  refuse_options(
    intersect(names(given)[changed], c(built_in, if (spec$means) "meanstructure")),
    "A refit keeps the selected model. Give such options to {.fn resem_ml}."
  )
  # Each of these brings its own standard errors and test.
  if (any(c("estimator", "cluster") %in% names(given))) {
    options[c("se", "test", "information", "observed.information")] <- NULL
  }
  # A model without means has them once an option needs them.
  options$meanstructure <- if (spec$means) TRUE
  options <- with_defaults(given, options)
  settled <- lavaan_options(options)
  options[c("fixed.x", "missing")] <- settled[c("fixed.x", "missing")]
  options$meanstructure <- settled$meanstructure || !is.null(given[["cluster"]])
  options
}

# `spec` with the sample of the refit, and with the rows that count under its `options`.
refit_sample <- function(spec, data, options) {
  if (!is.null(options[["sample.cov"]])) {
    if (!is.null(data)) {
      abort_resem("data", "Give {.arg data} or {.arg sample.cov}, not both.")
    }
    return(with_moments(spec, given_moments(options)))
  }
  if (is.null(data)) {
    check_kept_sample(spec, options)
  } else {
    rows <- read_rows_as_fitted(spec, likelihood_sample(data, options$missing))
  }
  # Which rows count is all that is asked of this copy.
  counting <- spec
  counting$options$missing <- if (options$missing == "listwise") "listwise" else "ml"
  if (!options$fixed.x || options$missing == "ml.x") {
    counting$covariates <- character()
  }
  if (!is.null(data)) {
    spec$data <- with_sample(counting, rows)$data
  } else if (!is.null(spec$data$values)) {
    spec$data <- counted_rows(counting, spec$data)
  }
  spec
}

# A fit keeps only the model's variables as it saw them, and may lack the incomplete rows.
check_kept_sample <- function(spec, options) {
  before <- spec$options
  incomplete_rows <- !is.null(spec$data$values) && !isTRUE(spec$data$lost)
  needy <- names(which(c(
    cluster = !is.null(options[["cluster"]]),
    sampling.weights = !is.null(options[["sampling.weights"]]),
    missing = !incomplete_rows & options$missing != before$missing,
    fixed.x = !incomplete_rows & options$missing != "listwise" & options$fixed.x < before$fixed.x,
    meanstructure = isTRUE(spec$data$meanless) & options$meanstructure > spec$means,
    std.ov = isTRUE(before$std.ov) & isFALSE(options[["std.ov"]])
  )))
  if (length(needy) > 0) {
    abort_resem("data", c(
      "{.arg {needy}} need{?s/} more of the data than {.arg fit} has kept.",
      i = "Pass the rows as {.arg data}."
    ))
  }
}

# lavaan's arguments for the sample. `data` has the columns for clusters and weights.
sample_for_lavaan <- function(spec, data, options) {
  if (is.null(spec$data$values)) {
    return(moments_for_lavaan(spec, options$meanstructure))
  }
  frame <- spec_frame(spec)
  arguments <- if (spec$groups > 1) list(group = spec$grouping, group.label = spec$group_labels)
  for (name in intersect(c("cluster", "sampling.weights"), names(options))) {
    # The column may also be a variable of the model, which is read in another way.
    column <- utils::tail(make.unique(c(names(frame), options[[name]])), 1)
    role <- design_roles(options[name])
    frame[column] <- prepare(spec$recipe, observed_data(data), role)$frame
    arguments[[name]] <- column
  }
  rows <- sort(unlist(spec$data$groups, use.names = FALSE))
  c(list(data = new_frame(lapply(frame, `[`, rows))), arguments)
}
