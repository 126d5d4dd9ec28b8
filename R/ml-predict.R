#' Factor scores and predictions from a penalized model
#'
#' Both are conditional means under the penalized estimates, from whichever values a row has. A row
#' that lacks a fixed covariate or its group gets `NA`.
#'
#' @param object,x The result of [resem_ml()].
#' @param newdata A data frame or a matrix. `NULL` takes the rows of the fit: all that were passed
#'   as `data`, or those that a lavaan object kept.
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
  fit <- at_one_lambda(object, lambda)
  spec <- fit$spec
  latent <- length(spec$latent) > 0
  type <- type %||% if (latent) "scores" else "outcomes"
  type <- check_choice(type, c(if (latent) "scores", "outcomes"))
  hidden <- if (type == "outcomes") intersect(spec$observed, endogenous(spec$table))
  if (is.null(newdata)) {
    check_raw_rows(spec, "Predicting without `newdata`")
    rows <- spec$data
  } else {
    rows <- ml_rows(spec, as_rows(newdata), ml_values(spec, as_rows(newdata), hidden))
  }
  values <- rows$values
  values[, hidden] <- NA
  groups <- lapply(seq_len(spec$groups), function(own) list(rows = which(rows$membership == own)))
  args <- ml_args(fit, theta = fit$theta[, 1], new = list(values = values, groups = groups))
  expected <- run_job(ml_predict_start, args, fit$control, "Predicting")
  variables <- c(spec$observed, spec$latent)
  wanted <- if (type == "scores") spec$latent else hidden
  expected <- expected[, match(wanted, variables), drop = FALSE]
  expected[rowSums(!is.na(rows$values)) == 0, ] <- NA
  structure(expected, dimnames = list(NULL, user_names(spec, wanted)))
}

#' @rdname predict.resem_ml
#' @export
augment.resem_ml <- function(x, newdata = NULL, lambda = NULL, ...) {
  check_dots_empty(...)
  spec <- x$spec
  regressed <- user_names(spec, intersect(spec$table$lhs[spec$table$op == "~"], spec$observed))
  scores <- if (length(spec$latent) > 0) predict.resem_ml(x, newdata, "scores", lambda)
  fitted <- predict.resem_ml(x, newdata, "outcomes", lambda)[, regressed, drop = FALSE]
  frame <- given_frame(NULL, newdata %||% spec$data$values)
  if (is.null(newdata)) {
    names(frame) <- user_names(spec, names(frame))
  }
  added <- matrix_frame(cbind(scores, fitted))
  frame[score_names(c(colnames(scores), sprintf(".fitted_%s", regressed)), names(frame))] <- added
  frame
}
