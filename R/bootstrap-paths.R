# A structural model in every resample.

# The `model`, its fit to the `whole` sample, and the `args` from which Rust repeats that.
plan_paths <- function(model, fit, data, type) {
  sample <- read_sample(fit, model, data, items = TRUE)
  values <- lapply(sample$sets, bake_items, recipe = fit$input)
  design_of <- function(frame, values) model_design(model, fit, frame, has_items(values))
  refuse <- function(cause) {
    abort_resem("model", c(
      "{.code {cause$terms}} cannot be bootstrapped.",
      i = "Even uncorrected, the model must be one that {.fn resem_structural} can correct."
    ))
  }
  designs <- withCallingHandlers(
    Map(design_of, sample$frames, values),
    resem_error_uncorrectable = function(cause) if (!model$correct) refuse(cause)
  )
  whole <- fit_structure(model, fit, sample)
  design <- designs[[1]]
  design$multipliers <- do.call(rbind, lapply(designs, `[[`, "multipliers"))
  design$multipliers[, which(is.na(whole$coefficients))] <- 0
  interactions <- design$factor_of > 0 & colSums(design$multipliers != 1, na.rm = TRUE) > 0
  if (type == "parametric" && any(interactions)) {
    abort_resem("model", c(
      "Normal data have no interactions such as {.code {design$names[interactions]}}.",
      i = "Use {.code type = \"cases\"}."
    ))
  }
  args <- list(values = do.call(rbind, values), design = design)
  list(model = model, whole = whole, args = args, imputations = length(values))
}

# For syntax, the `paths` that Rust gives are each sample's moments. This puts the model's estimates
# in their place. It has the same parameters there as in the whole sample of so many `rows`.
fit_drawn_moments <- function(results, model, rows, control) {
  drawn <- which(lengths(results) > 0)
  if (length(drawn) == 0) {
    return(results)
  }
  arguments <- moment_arguments(model, rows)
  sample_of <- function(result) moment_sample(model, result$paths, arguments$meanstructure)
  estimate <- moment_estimator(arguments, sample_of(results[[drawn[1]]]))
  if (control$progress) {
    cli::cli_progress_bar("Fitting the paths", total = length(drawn))
  }
  for (i in drawn) {
    paths <- estimate(sample_of(results[[i]]))
    results[i] <- list(if (!is.null(paths)) replace(results[[i]], "paths", list(paths)))
    if (control$progress) cli::cli_progress_update()
  }
  results
}

# A function that gives the free and then the defined parameters in a sample like this one, or NULL.
# The engine of resem_ml() takes a fraction of lavaan's time, so lavaan gets only what that refuses.
moment_estimator <- function(arguments, sample) {
  unpenalized <- list(lambda = 0, proper = FALSE, control = resem_control(threads = 1))
  fit <- try_quietly(do.call("resem_ml", c(arguments, sample, unpenalized)))
  if (!is.null(fit)) {
    return(function(sample) refit_moments(fit, sample$sample.cov, sample$sample.mean))
  }
  arguments <- with_defaults(list(se = "none", test = "none", baseline = FALSE), arguments)
  function(sample) {
    try_quietly(sem_result(call_lavaan("sem", c(arguments, sample)), NULL, Inf)$coefficients)
  }
}

# The whole sample has already given the model's warnings and errors.
try_quietly <- function(expr) {
  tryCatch(suppressWarnings(expr), resem_error = function(cause) NULL)
}
