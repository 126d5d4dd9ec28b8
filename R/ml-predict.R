#' Factor scores and predictions from a penalized model
#'
#' Both are conditional means under the penalized estimates, from whichever values a row has. A row
#' that lacks a fixed covariate or its group gets `NA`. New rows are read as the fit's own were,
#' with its missing codes and, under `std.ov`, its means and standard deviations. A fit to
#' covariances can only predict if it was given `sample.mean`.
#'
#' @param object,x The result of [resem_ml()].
#' @param newdata,data A data frame or a matrix. `NULL` takes all the rows that were passed to
#'   [resem_ml()] or to lavaan, in their order; a row that lavaan dropped gets `NA`. A fit by FIML
#'   also takes a 'mice' object, and uses its incomplete data.
#' @param type `"scores"` for the latent variables given the observed ones (regression scores), or
#'   `"outcomes"` for the observed variables that the model explains, given those that it does not.
#'   `NULL` gives scores if the model has latent variables.
#' @param lambda A number, or `NULL` for the chosen lambda.
#' @param ... Not used.
#' @return `predict()` gives a matrix with a row per row of the data. `augment()` gives `newdata`,
#'   or else the model's variables, with a column per latent variable and a `.fitted_` column per
#'   observed outcome of a regression.
#' @examples
#' fit <- resem_ml("mpg ~ cyl + disp + hp + drat + wt + qsec", mtcars[1:25, ])
#' predict(fit, mtcars[26:32, ])
#' @export
predict.resem_ml <- function(object, newdata = NULL, type = NULL, lambda = NULL, ...) {
  check_dots_empty(...)
  fit <- at_one_lambda(upgrade(object), lambda)
  latent <- length(fit$spec$latent) > 0
  type <- type %||% if (latent) "scores" else "outcomes"
  conditional_means(fit, newdata, check_choice(type, c(if (latent) "scores", "outcomes")))
}

#' @rdname predict.resem_ml
#' @export
augment.resem_ml <- function(x, newdata = NULL, lambda = NULL, ..., data = NULL) {
  check_dots_empty(...)
  fit <- at_one_lambda(upgrade(x), lambda)
  spec <- fit$spec
  data <- data_or_newdata(data, newdata)
  # The note on imputations is given once.
  data <- incomplete_data(data, spec$options$missing != "listwise")
  regressed <- intersect(spec$table$lhs[spec$table$op == "~"], spec$observed)
  regressed <- to_user_names(regressed, spec$aliases)
  scores <- if (length(spec$latent) > 0) conditional_means(fit, data, "scores")
  fitted <- conditional_means(fit, data, "outcomes")[, regressed, drop = FALSE]
  colnames(fitted) <- sprintf(".fitted_%s", regressed)
  frame <- if (is.null(data)) matrix_frame(spec$data$values) else given_frame(spec$recipe, data)
  if (is.null(data)) {
    names(frame) <- to_user_names(names(frame), spec$aliases)
  }
  add_columns(frame, cbind(scores, fitted))
}

# `fit` has one lambda.
conditional_means <- function(fit, data, type) {
  spec <- fit$spec
  hidden <- if (type == "outcomes") intersect(spec$observed, endogenous(spec$table))
  if (is.null(data)) {
    check_raw_rows(spec, "Predicting without `newdata`")
  }
  rows <- if (is.null(data)) spec$data else comparable_rows(spec, data, hidden)
  values <- rows$values
  values[, hidden] <- NA
  new <- list(values = values, groups = rows_by_group(spec, rows$membership))
  args <- ml_args(fit, theta = fit$theta[, 1], new = new)
  expected <- run_job(ml_predict_start, args, fit$control, "Predicting")
  wanted <- if (type == "scores") spec$latent else hidden
  expected <- expected[, match(wanted, c(spec$observed, spec$latent)), drop = FALSE]
  if (length(hidden) < ncol(values)) {
    expected[rowSums(!is.na(values)) == 0, ] <- NA
  }
  structure(expected, dimnames = list(NULL, to_user_names(wanted, spec$aliases)))
}
