# Structural models given as lavaan syntax. lavaan takes the factors for observed variables.

read_paths <- function(text, factors, arguments) {
  model <- c(list(kind = "syntax", text = paste(text, collapse = "\n")), parse_syntax(text))
  model$rows <- syntax_rows(model$syntax)
  measured <- intersect(to_user_names(table_variables(model$rows, "lv"), model$aliases), factors)
  if (length(measured) > 0) {
    abort_resem("model", c(
      "{.arg model} defines {.var {measured}} with {.code =~}, but {.arg fit} already measures it.",
      i = "Give only the structural part, or use {.fn resem_cfa}."
    ))
  }
  model$arguments <- path_arguments(arguments)
  # lavaan's variables, in its order. One may be a product, as in `f1:age`.
  model$columns <- table_variables(model$rows, "ov")
  model$parts <- lapply(strsplit(model$columns, ":", fixed = TRUE), to_user_names, model$aliases)
  model$factors <- intersect(factors, unlist(model$parts))
  roles <- lavaan_roles(unlist(model$parts), model$arguments)
  model$roles <- roles[!names(roles) %in% factors]
  model
}

path_arguments <- function(arguments) {
  arguments <- Filter(Negate(is.null), arguments)
  refused <- c(
    grep("^sample[.](cov|mean|th|nobs)$", names(arguments), value = TRUE),
    if (isFALSE(arguments[["do.fit"]])) "do.fit"
  )
  if (length(refused) > 0) {
    abort_resem("argument", "{.arg {refused}} cannot be used: the model is fitted to the rows.")
  }
  # This option changes no estimate, only the layout of lavaan's covariance matrix.
  arguments[names(arguments) != "ceq.simple"]
}

check_paths_size <- function(model, arguments) {
  variables <- length(model$columns)
  check_lavaan_size(
    arguments, variables, nrow(model$rows) + variables,
    "Name fewer variables in {.arg model}. A formula has no such limit."
  )
}

# The uncorrected model, on a `frame` that holds the scores.
fit_sem <- function(model, frame) {
  arguments <- c(list(model = model$syntax, data = frame), model$arguments)
  arguments <- with_defaults(alias_arguments(arguments, model$aliases), list(baseline = FALSE))
  check_paths_size(model, arguments)
  object <- call_lavaan("sem", arguments)
  c(sem_result(object, model, Inf), list(n_obs = as.integer(inspect_lavaan(object, "ntotal"))))
}

sem_result <- function(object, model, df) {
  if (!inspect_lavaan(object, "converged")) {
    abort_resem("estimation", "lavaan found no solution for {.arg model}.")
  }
  estimates <- lavaan_estimates(object, model$aliases)
  parameters <- estimates$parameters
  if (is.null(estimates$vcov) && inspect_lavaan(object, "options")$se != "none") {
    abort_resem("estimation", c(
      "lavaan found no standard errors for {.arg model}.",
      i = "Check that it is identified, and rescale any variable with a very large variance."
    ))
  }
  terms <- parameters$term
  list(
    coefficients = stats::setNames(parameters$estimate, terms),
    vcov = estimates$vcov %||% array(NA_real_, rep(length(terms), 2), list(terms, terms)),
    df = rep(as.double(df), length(terms)),
    parameters = parameter_columns(parameters, c("term", "lhs", "op", "rhs", "group", "label")),
    test = lavaan_test(object)
  )
}
