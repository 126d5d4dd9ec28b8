#' Scores, loadings and residuals of a factor model
#'
#' `predict()` scores rows with the means, standard deviations and weights of the fit, so a row
#' scores the same alone or among others. A missing cell takes its expected value given the rest of
#' its row, under the fit's common-factor model.
#'
#' @param object The result of [resem_fit()].
#' @param newdata A data frame or matrix with the fit's items, matched by name, or `NULL` for the
#'   fit's own scores.
#' @param common `TRUE` for the common-factor loadings, `FALSE` for the least-squares ones that go
#'   with the scores, or `NULL` for those that the fit's method reports.
#' @param standardized `TRUE` or `FALSE`. Give values on the scale of the standardized items in
#'   place of the items' own units?
#' @param ... For `update()`, named arguments of [resem_fit()] to change. Otherwise empty.
#' @return `predict()` gives a matrix of rows by factors, with `NA` for a row in which no item that
#'   loads is observed. `coef()` gives the loadings. `fitted()` and `residuals()` give matrices of
#'   rows by items, from the scores, that add up to the data. `nobs()` gives the number of rows that
#'   were used. `update()` fits again, with the data, items and seed that the fit holds.
#' @examples
#' tests <- lavaan::HolzingerSwineford1939
#' fit <- resem_fit(tests[1:200, ], 3, items = x1:x9, seed = 1)
#' predict(fit, tests[201:203, ])
#' coef(update(fit, factors = 2))
#' @export
predict.resem <- function(object, newdata = NULL, ...) {
  check_dots_empty(...)
  object <- upgrade(object)
  if (is.null(newdata)) {
    return(fit_scores(object))
  }
  if (object$input$covariance) {
    abort_resem("no_scores", c(
      "A fit to a correlation or covariance matrix cannot score rows: it does not know the means.",
      i = "Fit the raw data."
    ))
  }
  values <- bake_items(object$input, newdata)
  args <- c(list(values = values), unclass(object)[c("weights", "center", "scale")])
  args$common <- working_model(object)
  scores <- run_job(factor_scores, args, object$control, "Scoring")
  scores <- mean_over_sets(blank_unmeasured(scores, object, values), count_sets(newdata))
  dimnames(scores) <- list(score_row_names(values, scores), colnames(object$loadings))
  scores
}

fit_scores <- function(fit) {
  fit$scores %||% abort_resem("no_scores", c(
    "A fit to a correlation or covariance matrix has no scores.",
    i = "Fit the raw data."
  ))
}

#' @rdname predict.resem
#' @export
coef.resem <- function(object, common = NULL, ...) {
  check_dots_empty(...)
  object <- upgrade(object)
  if (is.null(common)) {
    return(object$loadings)
  }
  if (check_flag(common)) object$common$loadings else least_squares_loadings(object)
}

#' @rdname predict.resem
#' @export
fitted.resem <- function(object, standardized = FALSE, ...) {
  check_dots_empty(...)
  object <- upgrade(object)
  check_memory(as.double(NROW(object$scores)) * nrow(object$loadings))
  loadings <- least_squares_loadings(object)
  if (check_flag(standardized)) {
    return(tcrossprod(fit_scores(object), loadings))
  }
  tcrossprod(cbind(fit_scores(object), 1), cbind(loadings * object$scale, object$center))
}

#' @rdname predict.resem
#' @export
residuals.resem <- function(object, standardized = FALSE, ...) {
  check_dots_empty(...)
  object <- upgrade(object)
  check_memory(4 * NROW(object$scores) * nrow(object$loadings))
  fitted <- fitted.resem(object)
  values <- mean_over_sets(bake_items(object$input, fit_data(object)), object$input$imputations)
  residuals <- values - fitted
  dimnames(residuals) <- dimnames(fitted)
  if (check_flag(standardized)) residuals / rep(object$scale, each = nrow(fitted)) else residuals
}

#' @rdname predict.resem
#' @importFrom stats nobs
#' @export
nobs.resem <- function(object, ...) {
  upgrade(object)$n_obs
}

#' @rdname predict.resem
#' @export
update.resem <- function(object, ...) {
  object <- upgrade(object)
  changes <- rlang::enquos(...)
  if (!all(nzchar(rlang::names2(changes)))) {
    abort_resem("argument", "Name each argument to change, as in {.code update(fit, factors = 4)}.")
  }
  arguments <- c(object$settings, recipe_arguments(object$input), object[c("seed", "control")])
  factors <- colnames(object$loadings)
  if (!identical(factors, paste0("f", seq_along(factors))) && !is_key_list(arguments$factors)) {
    arguments$factors <- factors
  }
  for (name in setdiff(names(changes), "items")) {
    arguments[name] <- list(rlang::eval_tidy(changes[[name]]))
  }
  arguments$data <- arguments[["data"]] %||% fit_data(object)
  # The call holds names, not values, so that an error does not print the data.
  call <- rlang::syms(rlang::set_names(names(arguments)))
  call$items <- changes[["items"]] %||% object$input$selection
  # Names that the user gave afterwards go by likeness, so the note on their order would mislead.
  fit <- withCallingHandlers(
    rlang::eval_tidy(rlang::call2("resem_fit", !!!call), arguments, topenv()),
    resem_message_names = function(note) if (isTRUE(object$edited)) invokeRestart("muffleMessage")
  )
  call <- rlang::call_modify(object$call, !!!lapply(changes, rlang::quo_squash))
  fit$call <- if (is.null(fit$data)) without_data(call) else call
  carry_edits(fit, object)
}

fit_data <- function(fit) {
  fit$data %||% abort_resem("no_data", c(
    "This needs the data, and the fit was made with {.code keep_data = FALSE}.",
    i = "Pass them if the function takes data, or fit again with {.code keep_data = TRUE}."
  ))
}
