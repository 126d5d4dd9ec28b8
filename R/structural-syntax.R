# Structural models given as lavaan syntax. lavaan takes the factors for observed variables.

read_syntax <- function(text, factors, arguments) {
  syntax <- alias_syntax(text)
  # This option changes no estimate, only the layout of lavaan's covariance matrix.
  arguments$ceq.simple <- NULL
  # A warning on the syntax comes again when the model is fitted.
  table <- with_model_errors(suppressWarnings(lavaan::lavaanify(c(syntax), fixed.x = FALSE)))
  model <- list(
    kind = "syntax", text = paste(text, collapse = "\n"), syntax = c(syntax),
    aliases = attr(syntax, "aliases"), arguments = arguments
  )
  measured <- intersect(user_names(model, lavaan::lavNames(table, "lv")), factors)
  if (length(measured) > 0) {
    abort_resem("model", c(
      "{.arg model} defines {.var {measured}} with {.code =~}, but {.arg fit} already measures it.",
      i = "Give only the structural part, or use {.fn resem_cfa}."
    ))
  }
  # lavaan's variables, in its order. One may be a product, as in `f1:age`.
  model$columns <- lavaan::lavNames(table, "ov")
  model$parts <- lapply(strsplit(model$columns, ":", fixed = TRUE), user_names, spec = model)
  model$factors <- intersect(factors, unlist(model$parts))
  model$variables <- setdiff(c(unlist(model$parts), design_columns(arguments)), factors)
  model$means <- any(table$op == "~1") || isTRUE(arguments$meanstructure)
  model$table <- table[c("lhs", "op", "rhs")]
  model
}

# The columns that lavaan's arguments name.
design_columns <- function(arguments) {
  unlist(arguments[c("group", "cluster", "sampling.weights")], use.names = FALSE)
}

check_in_data <- function(model, frame) {
  unknown <- setdiff(model$variables, names(frame))
  if (length(unknown) > 0) {
    abort_resem("model", "{.var {unknown}} {?is/are} neither in {.arg fit} nor in the data.")
  }
}

fit_lavaan <- function(model, frame) {
  check_in_data(model, frame)
  quoted <- names(frame) %in% names(model$aliases)
  frame[model$aliases[names(frame)[quoted]]] <- frame[quoted]
  fit <- call_lavaan("sem", c(list(model = model$syntax, data = frame), model$arguments))
  c(lavaan_result(fit, model, Inf), list(n_obs = as.integer(lavaan::lavInspect(fit, "ntotal"))))
}

syntax_design <- function(model, frame) {
  check_in_data(model, frame)
  fixed <- c(
    "cluster", "conditional.x", "estimator", "fixed.x", "group", "likelihood", "missing", "ordered",
    "sampling.weights", "se", "std.ov", "test"
  )
  refused <- names(model$arguments)[chartr("_", ".", tolower(names(model$arguments))) %in% fixed]
  if (length(refused) > 0) {
    refuse_terms(paste(refused, "="), "The correction has one group of independent rows, and its own
                 estimator and standard errors. A formula with an interaction compares groups.")
  }
  factors <- lapply(model$parts, function(parts) parts[parts %in% model$factors])
  labels <- vapply(model$parts, paste, "", collapse = ":")
  refuse_products(labels[lengths(factors) > 1])
  outcomes <- user_names(model, endogenous(model$table))
  frame[model$variables] <- lapply(model$variables, function(name) {
    x <- frame[[name]]
    if (is.numeric(x) || is.logical(x)) {
      return(as.double(x))
    }
    if (nlevels(x <- factor(x)) != 2 || name %in% outcomes) {
      refuse_terms(name, "Syntax takes numeric variables, and predictors with two categories. A
                          formula takes any categorical predictor.")
    }
    as.double(x)
  })
  products <- lapply(model$parts, function(parts) Reduce(`*`, frame[parts]))
  list(
    multipliers = cbind(1, do.call(cbind, products)),
    factor_of = c(NA, vapply(factors, `[`, "", 1)), names = c("", labels)
  )
}

# The arguments of lavaan::sem() or resem_ml() that fit the model to `moments` from Rust.
moment_arguments <- function(model, moments, rows) {
  options <- list(sample.nobs = rows, sample.cov.rescale = FALSE, fixed.x = FALSE)
  c(model = complete_syntax(model), unpack_moments(model, moments), options, model$arguments)
}

unpack_moments <- function(model, moments) {
  size <- length(model$columns)
  covariance <- lavaan::lav_matrix_vech_reverse(moments[-seq_len(size)])
  dimnames(covariance) <- list(model$columns, model$columns)
  means <- if (model$means) stats::setNames(moments[seq_len(size)], model$columns)
  list(sample.cov = covariance, sample.mean = means)
}

# One covariance in the syntax would make lavaan fix its variables' other covariances at zero.
complete_syntax <- function(model) {
  table <- model$table
  exogenous <- setdiff(intersect(model$columns, table$rhs[table$op == "~"]), endogenous(table))
  pairs <- outer(exogenous, exogenous, paste, sep = " ~~ ")
  given <- array(pairs %in% paste(table$lhs, table$op, table$rhs), dim(pairs))
  paste(c(model$syntax, t(pairs)[lower.tri(pairs) & !given & !t(given)]), collapse = "\n")
}

syntax_result <- function(model, solution) {
  used <- if (model$means) TRUE else -seq_along(model$columns)
  # The factors' variances are constants, so the estimates' covariance is singular by design.
  fit <- call_lavaan("sem", c(moment_arguments(model, solution$estimates, solution$rows), list(
    NACOV = solution$rows * solution$covariance[used, used, drop = FALSE],
    se = "robust.sem", test = "satorra.bentler", check.vcov = FALSE, baseline = FALSE
  )))
  lavaan_result(fit, model, solution$rows - length(model$columns))
}

# The users' names for variables, which may be products.
restore_names <- function(names, model) {
  parts <- strsplit(names, ":", fixed = TRUE)
  vapply(parts, function(own) paste(user_names(model, own), collapse = ":"), "")
}

# The free parameters in lavaan's order, and then the defined ones, under the user's names.
lavaan_parameters <- function(fit, model) {
  if (!lavaan::lavInspect(fit, "converged")) {
    abort_resem("estimation", "lavaan found no solution for {.arg model}.")
  }
  table <- lavaan::parTable(fit)
  table <- table[c(which(table$free > 0), which(table$op == ":=")), ]
  table[c("lhs", "rhs")] <- lapply(table[c("lhs", "rhs")], restore_names, model)
  term <- paste0(table$lhs, table$op, table$rhs, group_suffix(table$group))
  table$term <- ifelse(nzchar(table$label), table$label, term)
  new_frame(table[c("term", "lhs", "op", "rhs", "est")])
}

lavaan_result <- function(fit, model, df) {
  parameters <- lavaan_parameters(fit, model)
  what <- if (any(parameters$op == ":=")) "vcov.def.joint" else "vcov"
  vcov <- tryCatch(lavaan::lavInspect(fit, what), error = function(cause) NULL)
  if (!identical(nrow(vcov), nrow(parameters))) {
    abort_resem("estimation", c(
      "lavaan found no standard errors for {.arg model}.",
      i = "Check that it is identified, and rescale any variable with a very large variance."
    ))
  }
  test <- utils::tail(lavaan::lavInspect(fit, "test"), 1)[[1]]
  list(
    coefficients = stats::setNames(parameters$est, parameters$term),
    vcov = matrix(vcov, nrow(vcov), dimnames = list(parameters$term, parameters$term)),
    df = rep(as.double(df), nrow(vcov)), parameters = parameters[c("lhs", "op", "rhs")],
    test = if (isTRUE(test$df > 0)) c(chisq = test$stat, df = test$df, p.value = test$pvalue)
  )
}
