# Tracing a path of lambdas, and what there is to say about it.

# What a binding needs in order to fit the model again. `...` adds to that or replaces parts of it.
ml_args <- function(fit, ...) {
  args <- list(
    model = fit$spec$model, data = fit$spec$data, settings = fit$settings, lambda = fit$path$lambda
  )
  given <- list(...)
  args[names(given)] <- given
  args
}

# Returns the `path`, the `estimates` under their terms, `penalized`, and Rust's parameters `theta`
# with their `units`.
trace_path <- function(fit, grid, model = fit$spec$model) {
  args <- ml_args(fit, model = model, lambda = grid[["lambda"]], n_lambda = grid$n_lambda)
  result <- run_job(ml_path_start, args, fit$control, "Fitting the path")
  theta <- result$path$theta
  if (all(is.na(theta))) {
    abort_resem("estimation", c(
      "The penalized likelihood has no maximum at any lambda.",
      i = explain_no_minimum(fit$spec)
    ))
  }
  spec <- fit$spec
  index <- spec$penalized$index
  estimates <- theta[spec$free$number, , drop = FALSE]
  rownames(estimates) <- spec$free$term
  list(
    path = path_table(spec, result), estimates = estimates, theta = theta, units = result$units,
    penalized = new_frame(list(
      term = spec$penalized$term, weight = result$weights[index],
      target = spec$penalized$target, scale = result$scales[index]
    ))
  )
}

# Penalized parameters by lambdas: is the parameter away from its target?
is_kept <- function(spec, theta) {
  theta[spec$penalized$index, , drop = FALSE] != spec$penalized$target
}

defined_at <- function(fit, column) {
  table <- fit$spec$table
  values <- replace(table$ustart, table$number > 0, fit$estimates[, column])
  defined_values(fit$spec$definitions, table, values)
}

# The estimates and then the `:=` of a model of one group at one lambda, fitted to other moments
# under lavaan's names. NULL if it does not converge.
refit_moments <- function(fit, covariance, means = NULL) {
  variables <- spec_variables(fit$spec)
  sample <- fit$spec$data$groups[[1]]
  sample$covariance <- covariance[variables, variables, drop = FALSE]
  sample$means <- means[variables] %||% sample$means
  args <- ml_args(fit, data = list(groups = list(sample)))
  path <- run_job(ml_path_start, args, fit$control, "Fitting the paths")$path
  fit$estimates[] <- path$theta[fit$spec$free$number, ]
  if (path$converged) c(stats::setNames(fit$estimates[, 1], fit$spec$free$term), defined_at(fit, 1))
}

# The variances that are zero or less, and whether a correlation is held at its limit.
describe_boundary <- function(fit, column) {
  free <- fit$spec$free
  low <- free$term[is_variance(free) & fit$estimates[, column] <= 0]
  low <- setdiff(low, fit$penalized$term)
  if (length(low) > 0) {
    state <- if (fit$spec$model$proper) "held at zero" else "negative"
    paste0("A variance is ", state, ": ", listing(low), ".")
  } else if (fit$path$boundary[column]) {
    "Some latent variables or residuals are perfectly correlated, and held at that limit."
  }
}

explain_no_minimum <- function(spec) {
  table <- spec$table
  if (any(table$op == "=~" & table$number == 0 & is_acting(table)) && !is_wide(spec)) {
    "A factor can escape the penalty by losing a weak marker item: list a stronger item first, or
     pass `std.lv = TRUE`. Also check that no variable is a copy or a sum of others."
  } else {
    "An outcome can be fitted exactly: it may be a copy or a sum of other variables, or there may be
     too few rows. Leave such variables out, or penalize more."
  }
}

# `planned` is the length of an automatic grid.
warn_about_path <- function(fit, chosen, planned) {
  failed <- !fit$path$converged
  if (any(failed)) {
    warn_resem("convergence", c(
      "The fit did not converge at {sum(failed)} of {length(failed)} lambdas.",
      i = if (!all(failed)) "The choice is among the others; see {.code $path$converged}.",
      i = if (anyNA(fit$theta)) {
        paste("Where the path is NA there is no estimate.", explain_no_minimum(fit$spec))
      } else {
        "Check that the constraints can all hold, or raise {.arg max_iterations} in
         {.fn resem_control}."
      }
    ))
  }
  most <- nrow(fit$penalized) - min(fit$path$zeros, na.rm = TRUE)
  if (length(failed) < (planned %||% 0) && most < fit$n_obs / 5) {
    warn_resem("short_path", c(
      "The path ends with only {most} penalized parameter{?s} kept, so it may miss some.",
      x = "With so few rows, any smaller penalty lets an outcome be fitted exactly.",
      i = 'Fix the residual variances, as in `y ~~ 0.5 * y`, and pass `select = "cv"`.'
    ))
  }
  for (text in describe_unidentified(fit, chosen)) {
    warn_resem("unidentified", "{text}")
  }
  boundary <- describe_boundary(fit, chosen)
  if (!is.null(boundary)) {
    warn_resem("boundary", c("{boundary}", i = "The model may not suit the data at this lambda."))
  }
}
