#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

#' A measurement model as data frames
#'
#' `tidy()` gives the loadings, `glance()` the fit in one row, and `augment()` the data with the
#' factor scores, ready for `lm()` or `lavaan::sem()`. [as.data.frame.resem()] gives the tables of
#' the summary.
#'
#' @param x The result of [resem_fit()].
#' @param zeros `TRUE` or `FALSE`. Include the loadings that are zero?
#' @param data,newdata A data frame or matrix with the items, to score in place of the fit's data.
#'   Give one of them at most.
#' @param imputation A whole number, or `NULL`. For data imputed with `mice`, the completed data set
#'   to return with its own scores. `NULL` gives the incomplete data with the mean scores.
#' @param ... Must be empty, but for broom's usual arguments, such as `conf.int = FALSE`.
#' @return A data frame.
#'
#'   * `tidy()`: a row per loading, with its `term` (`"f1=~x1"`), `factor`, `item` and `estimate`.
#'     The default method adds its `std.error` and the `probability` that it is salient, which are
#'     `NA` for the others. The standard error takes the pattern as given. `common` is the loading
#'     under the common-factor model, whatever the method.
#'   * `glance()`: `nobs`, `items`, `factors`, `method`, `nonzero`, `lambda`, `pev`, `pev_pca`,
#'     `index`, `converged`, and the fit indices of [summary.resem()].
#'   * `augment()`: every row and column of the data as they were given, and a column of scores per
#'     factor. An `ExpressionSet` or `SummarizedExperiment` gives its sample data. No column is
#'     overwritten: if the data have an `f1`, that factor's scores are `f1_score`.
#' @examples
#' fit <- resem_fit(mtcars, 2, items = -mpg)
#' tidy(fit)
#' glance(fit)
#' lm(mpg ~ f1 + f2, augment(fit))
#' @export
tidy.resem <- function(x, zeros = FALSE, ...) {
  check_tidy_dots(...)
  x <- upgrade(x)
  cells <- if (check_flag(zeros)) seq_along(x$loadings) else which(x$loadings != 0)
  at_cells <- function(values) values[cells] %||% NA_real_
  parameters <- loading_parameters(
    x$loadings, cells,
    std.error = at_cells(x[["std_error"]]), probability = at_cells(x[["probability"]]),
    common = at_cells(x$common$loadings)
  )
  columns <- c("term", "factor", "item", "estimate", "std.error", "probability", "common")
  parameter_columns(parameters, columns)
}

#' @rdname tidy.resem
#' @export
glance.resem <- function(x, ...) {
  check_tidy_dots(...)
  x <- upgrade(x)
  new_frame(c(
    list(
      nobs = x$n_obs, items = nrow(x$loadings), factors = ncol(x$loadings), method = x$method,
      nonzero = sum(x$loadings != 0)
    ),
    x[c("lambda", "pev", "pev_pca", "index", "converged")], agreement(x)$indices
  ))
}
