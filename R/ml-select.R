# The choice of lambda: by a criterion, by cross-validation or in test data.

# `given` and `folded` say whether the user passed `select` and `folds`.
check_select <- function(select, test_data, given, folded) {
  if (!given && !is.null(test_data)) {
    select <- "test"
  }
  select <- if (is.character(select)) tolower(select) else select
  select <- check_choice(select, names(select_names))
  if (select == "test" && is.null(test_data)) {
    abort_resem("argument", '`select = "test"` needs {.arg test_data}.')
  }
  if (folded && !startsWith(select, "cv")) {
    abort_resem("argument", '{.arg folds} needs `select = "cv"` or `select = "cv_1se"`.')
  }
  select
}

# The row of the path with the least criterion among the converged. A tie goes to the larger lambda.
choose_lambda <- function(path, select) {
  criterion <- path[[if (select == "cv_1se") "cv" else select]]
  if (any(path$converged)) {
    criterion[!path$converged] <- NA
  }
  if (all(is.na(criterion))) {
    abort_resem("select", c(
      "No lambda has a value for {.val {select}}.",
      i = "Try larger lambdas, or another {.arg select}."
    ))
  }
  best <- which.min(criterion)
  margin <- if (select == "cv_1se") path$cv_se[best] else 1e-12 * abs(criterion[best])
  near <- which(criterion <= criterion[best] + margin)
  near[which.max(path$lambda[near])]
}

# The fold of each row of the data, from 1 up, and NA for the rows that do not count.
check_folds <- function(folds, spec, seed) {
  check_raw_rows(spec, "Cross-validation")
  rows <- unlist(spec$data$groups, use.names = FALSE)
  total <- nrow(spec$data$values)
  if (length(folds) == 1) {
    count <- check_count(folds, 2, length(rows))
    folds <- rust_value(ml_folds(list(data = spec$data, count = count, seed = seed)))
  } else if (!is.atomic(folds) || length(folds) != total || anyNA(folds[rows]) ||
               length(unique(folds[rows])) < 2) {
    abort_argument("folds", paste("a count, or the fold of each of the", total, "rows"), folds)
  }
  replace(rep(NA_integer_, total), rows, as.integer(factor(folds[rows])))
}

# The mean held-out deviance at each lambda, and its standard error over the folds.
cross_validate <- function(fit, folds) {
  args <- ml_args(fit, folds = replace(folds, is.na(folds), 1L))
  args$settings$tolerance <- fit$control$tolerance %||% 1e-5
  sizes <- tabulate(folds)
  deviances <- run_resamples(ml_validate_start, args, length(sizes), fit$control, "Validating")
  shares <- proportions(sizes[lengths(deviances) > 0])
  deviances <- do.call(cbind, successful_resamples(deviances))
  mean <- drop(deviances %*% shares)
  list(mean, sqrt(drop((deviances - mean)^2 %*% shares) / max(length(shares) - 1, 1)))
}

test_rows <- function(spec, test_data) {
  test_data <- likelihood_sample(test_data, spec$options$missing)
  rows <- counted_rows(spec, comparable_rows(spec, test_data))
  if (sum(group_sizes(rows)) == 0) {
    abort_resem("too_small", "{.arg test_data} has no usable row.")
  }
  rows
}
