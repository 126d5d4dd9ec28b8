# Syntax fitted to moments: Rust corrects the means and covariances of the model's variables, and
# gives their own covariance, from which lavaan takes the standard errors and a scaled test.

# The options that describe those moments. Only these values hold for them.
moment_options <- list(
  estimator = "ML", missing = "listwise", fixed.x = FALSE, conditional.x = FALSE, std.ov = FALSE,
  correlation = FALSE, sample.cov.rescale = FALSE, sample.cov.robust = FALSE, likelihood = "normal",
  ordered = FALSE, group.w.free = FALSE, se = "robust.sem", test = "satorra.bentler"
)

check_moment_arguments <- function(arguments) {
  fixed <- intersect(names(arguments), c(names(moment_options), sample_arguments, "aux"))
  agrees <- function(name) option_word(arguments, name) %in% tolower(moment_options[[name]])
  refused <- Filter(Negate(agrees), setdiff(fixed, "ov.order"))
  if (length(refused) > 0) {
    refuse_terms(paste(refused, "="), "The correction has one group of independent rows, and its own
                 estimator and standard errors. A formula with an interaction compares groups.")
  }
}

syntax_design <- function(model, frame) {
  check_moment_arguments(model$arguments)
  check_paths_size(model, moment_options)
  factors <- lapply(model$parts, function(parts) parts[parts %in% model$factors])
  labels <- vapply(model$parts, paste, "", collapse = ":")
  refuse_products(labels[lengths(factors) > 1])
  outcomes <- to_user_names(endogenous(model$rows), model$aliases)
  frame[names(model$roles)] <- lapply(names(model$roles), function(name) {
    x <- frame[[name]]
    if (is.numeric(x)) {
      return(x)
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

# The arguments of lavaan::sem() or resem_ml() for the model, but for its sample.
moment_arguments <- function(model, rows) {
  given <- model$arguments
  given <- given[!names(given) %in% setdiff(names(moment_options), "fixed.x")]
  means <- any(model$rows$op == "~1") || (length(given) > 0 && lavaan_options(given)$meanstructure)
  settled <- list(sample.nobs = rows, sample.cov.rescale = FALSE, meanstructure = means)
  if (model$correct) {
    settled <- c(settled, model = complete_syntax(model), fixed.x = FALSE)
  }
  with_defaults(settled, c(given, model = model$syntax))
}

# One covariance in the syntax would make lavaan fix its variables' other covariances at zero.
complete_syntax <- function(model) {
  rows <- model$rows
  exogenous <- setdiff(intersect(model$columns, rows$rhs[rows$op == "~"]), endogenous(rows))
  pairs <- which(lower.tri(diag(length(exogenous))), arr.ind = TRUE)
  lhs <- exogenous[pairs[, 2]]
  rhs <- exogenous[pairs[, 1]]
  stated <- c(paste(rows$lhs, rows$op, rows$rhs), paste(rows$rhs, rows$op, rows$lhs))
  named <- unlist(rows[rows$op %in% c("~~", "~1"), c("lhs", "rhs")])
  unstated <- !paste(lhs, "~~", rhs, recycle0 = TRUE) %in% stated
  absent <- which(unstated & (lhs %in% named | rhs %in% named))
  added <- if (length(absent) > 0) {
    write_syntax(new_parameters(lhs[absent], "~~", rhs[absent]), aliases = character())
  }
  paste(c(model$syntax, added), collapse = "\n")
}

# Rust's `moments` are the means, and then the lower triangle of the covariances.
moment_sample <- function(model, moments, means) {
  size <- length(model$columns)
  covariance <- matrix(0, size, size, dimnames = list(model$columns, model$columns))
  covariance[lower.tri(covariance, diag = TRUE)] <- moments[-seq_len(size)]
  covariance[upper.tri(covariance)] <- t(covariance)[upper.tri(covariance)]
  list(
    sample.cov = covariance,
    sample.mean = if (means) stats::setNames(moments[seq_len(size)], model$columns)
  )
}

syntax_result <- function(model, solution) {
  arguments <- moment_arguments(model, solution$rows)
  used <- if (arguments$meanstructure) TRUE else -seq_along(model$columns)
  arguments <- c(
    arguments, moment_sample(model, solution$estimates, arguments$meanstructure),
    moment_options[c("se", "test")],
    list(NACOV = solution$rows * solution$covariance[used, used, drop = FALSE])
  )
  # The factors' variances are constants, so the estimates' covariance is singular by design.
  object <- call_lavaan("sem", with_defaults(arguments, list(check.vcov = FALSE, baseline = FALSE)))
  sem_result(object, model, solution$rows - length(model$columns))
}
