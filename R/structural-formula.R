# Structural models given as a formula.

read_formula <- function(formula, factors) {
  if (length(formula) != 3) {
    abort_resem("model", "{.arg model} needs an outcome to the left of {.code ~}.")
  }
  if ("." %in% all.vars(formula[[3]])) {
    others <- lapply(setdiff(factors, all.vars(formula[[2]])), as.name)
    sum <- Reduce(function(left, right) call("+", left, right), others) %||% 1
    formula[[3]] <- do.call(substitute, list(formula[[3]], list(. = sum)))
  }
  terms <- stats::terms(formula)
  if (any(vapply(attr(terms, "variables"), rlang::is_call, NA, c("|", "||")))) {
    abort_resem("model", c(
      "{.arg model} cannot have random effects.",
      i = "Pass {.code augment(fit)} to a mixed model, or put a logical condition in {.fn I}."
    ))
  }
  names <- all.vars(formula)
  observed <- setdiff(names, factors)
  bare <- as.character(Filter(is.symbol, as.list(attr(terms, "variables"))[-1]))
  list(
    kind = "formula", text = deparse1(formula), terms = terms,
    factors = intersect(factors, names),
    roles = stats::setNames(c("operand", "covariate")[1 + observed %in% bare], observed)
  )
}

model_frame <- function(model, frame) {
  frame <- with_model_errors(stats::model.frame(
    model$terms, frame,
    na.action = function(x) if (anyNA(x)) stats::na.exclude(x) else x, drop.unused.levels = TRUE
  ))
  outcome <- frame[[1]]
  if (!(is.numeric(outcome) || is.logical(outcome)) || NCOL(outcome) != 1) {
    abort_resem("model", c(
      "The outcome {.code {names(frame)[1]}} must be one numeric or logical variable.",
      i = "For other outcomes, pass {.code augment(fit)} to a function such as {.fn glm}."
    ))
  }
  frame
}

# Values for the rows of a model frame, with NA in the rows that it left out.
pad_rows <- function(values, frame) {
  unname(stats::naresid(attr(frame, "na.action"), values))
}

fit_lm <- function(model, frame) {
  frame <- model_frame(model, frame)
  fit <- with_model_errors(stats::lm(frame))
  summary <- summary(fit)
  list(
    coefficients = stats::coef(fit), vcov = stats::vcov(summary),
    df = rep(as.double(fit$df.residual), length(fit$coefficients)), r_squared = summary$r.squared,
    fitted = pad_rows(fit$fitted.values, frame), residuals = pad_rows(fit$residuals, frame),
    n_obs = nrow(frame)
  )
}

# The factors in `frame` are 1, so the model matrix holds what multiplies them.
formula_design <- function(model, frame) {
  variables <- as.list(attr(model$terms, "variables"))[-1]
  bare <- vapply(variables, function(x) if (is.name(x)) as.character(x) else "", "")
  latent <- bare %in% model$factors
  transformed <- !latent & vapply(variables, function(x) any(all.vars(x) %in% model$factors), NA)
  if (any(transformed)) {
    refuse_terms(
      vapply(variables[transformed], deparse1, ""),
      "A factor must enter as it is, alone or in an interaction with observed variables."
    )
  }
  labels <- attr(model$terms, "term.labels")
  in_term <- matrix(attr(model$terms, "factors") > 0, length(variables)) & latent
  refuse_products(labels[colSums(in_term) > 1])
  factor_of_term <- vapply(seq_along(labels), function(term) c(bare[in_term[, term]], NA)[1], "")

  frame <- model_frame(model, frame)
  predictors <- with_model_errors(stats::model.matrix(model$terms, frame))
  offset <- stats::model.offset(frame)
  if (latent[1] && !is.null(offset)) {
    refuse_terms("offset()", "An offset needs an observed outcome.")
  }
  list(
    multipliers = pad_rows(cbind(predictors, as.double(frame[[1]]) - offset %||% 0), frame),
    factor_of = c(c(NA, factor_of_term)[attr(predictors, "assign") + 1], bare[1]),
    names = c(colnames(predictors), names(frame)[1]),
    offset = if (!is.null(offset)) pad_rows(offset, frame)
  )
}

formula_result <- function(design, solution) {
  outcome <- length(design$names)
  estimates <- stats::setNames(solution$estimates, design$names[-outcome])
  aliased <- is.na(estimates)
  vcov <- solution$covariance
  vcov[aliased, ] <- vcov[, aliased] <- NA
  dimnames(vcov) <- list(names(estimates), names(estimates))
  columns <- design$multipliers * cbind(1, solution$factor_means)[, design$factor_of + 1]
  fitted <- drop(columns %*% c(replace(estimates, aliased, 0), 0))
  list(
    coefficients = estimates, vcov = vcov, df = rep(solution$rows - sum(!aliased) + 0, outcome - 1),
    r_squared = solution$r_squared,
    fitted = fitted + design$offset %||% 0, residuals = columns[, outcome] - fitted
  )
}
