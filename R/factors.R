#' Choose the number of factors
#'
#' Counts the factors in the eigenvalues of the correlation matrix, by seven criteria side by side.
#' [resem_fit()] makes the same choice when it is not given `factors`.
#'
#' @section Criteria:
#' | `method` | Rule | Suits |
#' |---|---|---|
#' | `"parallel"` | Horn's parallel analysis: eigenvalues above those of noise | Any size |
#' | `"kaiser"` | Eigenvalues above 1 | Few items; it keeps too many otherwise |
#' | `"empirical_kaiser"` | The same, allowing for the sample size | Questionnaires |
#' | `"scree"` | The last drop that is twice as steep as the scree (Onatski) | Many items |
#' | `"eigenvalue_ratio"` | The largest ratio of neighbours (Ahn and Horenstein) | Many items |
#' | `"growth_ratio"` | The same for the growth of explained variance | Many items |
#' | `"bai_ng"` | Bai and Ng's second information criterion | Many items and many rows |
#'
#' The two ratios always name at least one factor, and so does the scree test unless the parallel
#' analysis finds none.
#'
#' In the parallel analysis a factor must beat two things. One is the mean of the eigenvalue of the
#' same rank in noise. The other is the `quantile` of the first eigenvalue of noise, scaled to the
#' variance that the earlier factors leave. So pure noise gives a factor with probability
#' `1 - quantile`. Like any rule on these eigenvalues, it can miss weak factors that correlate
#' strongly with the others: look at the plot, and at what one more factor would mean.
#'
#' @section Missing cells:
#' Each correlation uses all the rows that have both items, and an item that was seldom observed
#' weighs less. The noise is as variable as such correlations are. With more items than rows, the
#' products of pairs of rows take their place. The correlations of a `mice` object are pooled, and
#' the noise includes their variance between imputations.
#'
#' @inheritParams resem_data
#' @inheritParams resem_simulate
#' @param ... Must be empty.
#' @param method A string. The criterion that makes the choice, from the table below.
#' @param draws A whole number. The number of noise matrices in the parallel analysis.
#' @param quantile A number from 0.5 to 1. How strict the parallel analysis is.
#' @param max_factors A whole number, or `NULL`. The most factors that a criterion may name. With
#'   `NULL`, the last four criteria search half of the eigenvalues, up to 15 or to 5 past the
#'   parallel analysis.
#' @return A list of class `resem_factors`:
#'
#' * `factors`, the choice, which may be 0, and the `method` that made it;
#' * `criteria`, every criterion's number, which is `NA` where there are too few eigenvalues;
#' * `eigenvalues`, all those that can be nonzero;
#' * `noise_mean`, `noise_quantile` and `threshold`, for the leading ones;
#' * `n_obs`, `n_items`, `draws`, `quantile`, `max_factors` and `seed`.
#'
#' `tidy()` gives a row per eigenvalue, and `glance()` one row with the criteria.
#' @seealso [plot.resem_factors()] draws the scree.
#' @examples
#' simulated <- resem_simulate(300, factors = 3, items = 6, reliability = 0.5, seed = 1)
#' found <- resem_factors(simulated$data, seed = 1)
#' found
#' found$factors
#' @export
resem_factors <- function(data, ..., items = NULL, method = "parallel", draws = 100,
                          quantile = 0.99, max_factors = NULL,
                          missing = c("available", "listwise"), n_obs = NULL, missing_codes = NULL,
                          most_variable = NULL, seed = NULL, control = resem_control()) {
  check_dots_empty(...)
  settings <- retention_settings(method, draws, quantile, max_factors)
  control <- check_control(control)
  input <- prepare_items(data, rlang::enquo(items), missing, n_obs, missing_codes, most_variable)
  count_factors(input, settings, check_seed(seed), control)
}

retention_criteria <- c(
  parallel = "Parallel analysis", kaiser = "Kaiser's rule",
  empirical_kaiser = "Empirical Kaiser criterion", scree = "Scree test",
  eigenvalue_ratio = "Eigenvalue ratio", growth_ratio = "Growth ratio",
  bai_ng = "Bai and Ng's criterion"
)

retention_settings <- function(method, draws, quantile, max_factors) {
  list(
    method = check_choice(method, names(retention_criteria)),
    draws = check_count(draws, 10, 1e6),
    quantile = check_number(quantile, 0.5, 1),
    max_factors = if (!is.null(max_factors)) check_count(max_factors)
  )
}

count_factors <- function(input, settings, seed, control) {
  recipe <- input$recipe
  args <- c(settings, list(values = input$values, spec = recipe, seed = seed))
  found <- run_job(retention_start, args, control, "Counting factors")
  found$criteria <- vapply(found$criteria, function(count) {
    min(count %||% NA_integer_, settings$max_factors)
  }, 0L)
  factors <- found$criteria[[settings$method]]
  if (is.na(factors)) {
    abort_resem("too_small", c(
      "{.arg method} {.val {settings$method}} needs at least 3 items and 4 observations.",
      i = "Use {.val parallel}."
    ))
  }
  new_result(class = "resem_factors", c(
    list(factors = factors), settings[c("method", "draws", "quantile")], found,
    list(n_obs = recipe$n_obs, n_items = length(recipe$items), seed = seed)
  ))
}

# The choice for resem_fit(), which cannot go on without a factor.
choose_factors <- function(input, seed, control) {
  defaults <- formals(resem_factors)[names(formals(retention_settings))]
  found <- count_factors(input, do.call(retention_settings, defaults), seed, control)
  if (found$factors == 0) {
    abort_resem("no_factors", c(
      "Parallel analysis found no factor: the variables correlate no more than noise would.",
      i = "The first eigenvalue is {signif(found$eigenvalues[1], 3)}, and noise of this size reaches
           {signif(found$threshold[1], 3)}.",
      i = "See the evidence with {.fn resem_factors}, or give {.arg factors} to fit anyway."
    ))
  }
  found
}
