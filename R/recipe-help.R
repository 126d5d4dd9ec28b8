#' The data that resem takes
#'
#' Every function reads a column in the same way, whether it is an item, a covariate, a group, a
#' cluster or a weight. A result remembers how its data were read, and reads new data likewise.
#' Scores and predictions keep the order of the rows.
#'
#' @param data A data frame or a matrix, with a row per observation and a column per variable. Also
#'   a sparse `Matrix`, an `ExpressionSet`, a `SummarizedExperiment`, the imputations that
#'   `mice::mice()` returns or, with `n_obs`, a correlation or covariance matrix. See [resem_data].
#' @param items A [tidyselect][tidyselect::language] expression such as `A1:O5`, `starts_with("q")`
#'   or `-c(age, sex)`, or a vector of names or positions. The columns to factor. `NULL` takes every
#'   column that can be an item. The other columns stay available for stage 2.
#' @param missing `"available"` to use every observed cell, or `"listwise"` to delete each row in
#'   which an item is missing.
#' @param n_obs A whole number, or `NULL`. The sample size, when `data` is a correlation or
#'   covariance matrix.
#' @param missing_codes Numbers or text that mean a missing answer, such as `c(-99, 999)` or
#'   `"n/a"`. In a list, a named element holds the codes of that column alone:
#'   `list(-99, income = 9999)`. `FALSE` says that every value is real.
#' @param most_variable A whole number, or `NULL` for all. Keep only this many items, those with the
#'   largest standard deviations. Every item is standardized, so on an expression array the many
#'   probes that hold only noise otherwise count as much as the rest.
#'
#' @section Which columns are items:
#' | Column | What happens |
#' |---|---|
#' | Numbers, also labelled or stored as text | An item. Its variable label is kept for output |
#' | An ordered factor, or `TRUE` and `FALSE` | An item, with the level order as numbers |
#' | Text, dates, an unordered factor | Left out |
#' | A row counter, or whole numbers under a name such as `id` | Left out |
#' | The progress, duration and location in a Qualtrics export | Left out |
#' | Constant, or all missing | Left out |
#' | The same as another column | An item, with a note |
#' | An empty or repeated name | Renamed, with a note |
#'
#' A note names the columns that are left out. A column that `items` names is always an item, or an
#' error. A selection that only excludes columns, or uses `everything()` or `where()`, follows the
#' table. Numeric covariates such as age look like items, so use `items` to keep them out.
#'
#' In a model's other variables too, labelled numbers and numbers stored as text are numbers. Other
#' text and factors are categories, so use [factor()] for categories that are numbered. A formula
#' also takes text such as `"01"` or `"3+"` for categories.
#'
#' Notes are messages of class `resem_message`, which [suppressMessages()] hides.
#'
#' @section Missing values:
#' `NA`, blank text, the values in `missing_codes`, and the codes and ranges that an SPSS file
#' declares are missing: in items, covariates and groups, and in what `augment()` returns. The text
#' `"NA"` is missing among numbers, and a category among words. A code for all columns does not
#' remove person 99 from a column that identifies the rows. A row with no observed item does not
#' count, and gets `NA` scores.
#'
#' A customary code (such as 9, 77, 99, -99 or 999) that stands far outside a column's other whole
#' numbers stops the fit until `missing_codes` says what it is. So does a value at the end of a
#' scale whose label is "Don't know", "Refused" or the like. Continuous columns are not checked,
#' and neither is a column that `missing_codes` names, so `list(-99, visits = NULL)` accepts a 99
#' among the `visits`. Long-tailed counts pass, since many of their columns reach far.
#'
#' @section Imputations:
#' The completed data sets in a `mice` object are the same people, and each person counts once.
#' The fit, its scores, stage 2 and resampling use every set. A likelihood cannot pool sets, so
#' [resem_cfa()], [resem_ml()] and [resem_refit()] take the incomplete data when they use
#' full-information maximum likelihood, and otherwise stop. Imputations in long form are refused as
#' a sample: convert them with `mice::as.mids()`.
#'
#' @section What stops with an error:
#' * `Inf` or `NaN` in a cell.
#' * Text among a column's numbers: `"n/a"`, a title or extra header rows, or decimal commas.
#' * Answers that are all text, such as `"Agree"`.
#' * A correlation or covariance matrix without `n_obs`. With it, one triangle is enough, and the
#'   fit has no scores.
#' * Fewer than 3 rows or 2 items.
#'
#' @section Genomic data:
#' The samples of an `ExpressionSet` or a `SummarizedExperiment` (its first assay) become the rows,
#' and its sample data are kept for stage 2. New data give the assay of the same name. A plain
#' matrix is taken as it is: transpose one that has genes in its rows.
#'
#' @section Limits:
#' `data` may have up to 2 million variables, 20 million rows and 2 billion cells. A cell takes 8
#' bytes, also in a sparse matrix, and a fit needs about three more copies beside its result. Work
#' that is past a limit, or for which the system will not supply the memory, is refused before it
#' starts.
#'
#' @examples
#' survey <- data.frame(id = 1:32, model = rownames(mtcars), mtcars[1:7])
#' survey$cyl[3] <- -99
#' try(resem_fit(survey, 2))
#' resem_fit(survey, 2, missing_codes = -99)
#' @name resem_data
NULL
