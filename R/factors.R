#' Choose the number of factors
#'
#' Counts the factors by the evidence of the default model of [resem_fit()], beside seven criteria
#' on the eigenvalues of the correlation matrix. [resem_fit()] makes the same choice when it is not
#' given `factors`.
#'
#' @section The evidence:
#' Parallel analysis misses factors that correlate, and in large samples it counts minor ones. So
#' the model is fitted at the numbers near that count, and the fit with the best evidence wins,
#' among those with at most one minor factor. Its major factors are counted. A major factor is the
#' main one of three items, or the only one of two items if the other factors explain under a
#' quarter of it, and those items hold two thirds of its squared loadings. There is no factor if
#' parallel analysis finds none, or if the only one comes from a few extreme rows.
#'
#' The evidence always uses the same noise, so `seed` changes only the other criteria.
#'
#' A long inventory can have a few broad factors and many facets. The evidence names the facets
#' where the data resolve them, so give `factors` if you want the broad ones.
#'
#' With more items than rows, the evidence is a parallel analysis in which every row has the same
#' noise, and the rows count only as far as their rank. Samples of unequal quality, and the removal
#' of batch means, then make no factors.
#'
#' @section Criteria:
#' | `method` | Rule | Suits |
#' |---|---|---|
#' | `"evidence"` | See above | Any size |
#' | `"parallel"` | Horn's parallel analysis: eigenvalues above those of noise | Distinct factors |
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
#' `1 - quantile`.
#'
#' @section Missing cells:
#' The evidence, KMO and Bartlett's test use the correlations that [resem_fit()] would. For the
#' eigenvalues, each correlation uses all the rows that have both items, and an item that was seldom
#' observed weighs less. The noise is as variable as such correlations are. With more items than
#' rows, the products of pairs of rows take their place. The correlations of a `mice` object are
#' pooled, and the noise includes their variance between imputations.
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
#' * `evidence`, a data frame of the fits that were compared: their `factors`, how many of those
#'   are `major`, and their log `evidence` less the best one's;
#' * `kmo` and `item_kmo`, the measure of Kaiser, Meyer and Olkin, for which under 0.6 is poor, and
#'   `bartlett`, the `chisq`, `df` and `p.value` of Bartlett's test that no items correlate. They
#'   are `NA` if the correlation matrix is singular;
#' * `eigenvalues`, all those that can be nonzero;
#' * `noise_mean`, `noise_quantile` and `threshold`, for the leading ones;
#' * `n_obs`, `n_items`, `draws`, `quantile`, `max_factors` and `seed`.
#'
#' `tidy()` gives a row per eigenvalue, and `glance()` one row with the criteria and `kmo`.
#' @seealso [plot.resem_factors()] draws the scree.
#' @examples
#' simulated <- resem_simulate(300, factors = 3, items = 6, reliability = 0.5, seed = 1)
#' found <- resem_factors(simulated$data, seed = 1)
#' found
#' found$factors
#' @export
resem_factors <- function(data, ..., items = NULL, method = "evidence", draws = 100,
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
  evidence = "The evidence", parallel = "Parallel analysis", kaiser = "Kaiser's rule",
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
    list(factors = factors), settings[c("method", "draws", "quantile")],
    found[!names(found) %in% c("tried", "adequacy")],
    describe_evidence(found$tried, found$adequacy, recipe$items, recipe$n_obs),
    list(n_obs = recipe$n_obs, n_items = length(recipe$items), seed = seed)
  ))
}

# `tried` and `adequacy` come from Rust, and may be NULL.
describe_evidence <- function(tried, adequacy, items, n) {
  chisq <- -(n - 1 - (2 * length(items) + 5) / 6) * (adequacy$log_determinant %||% NA_real_)
  df <- choose(length(items), 2)
  list(
    evidence = new_frame(list(
      factors = as.integer(tried$factors), major = as.integer(tried$major),
      evidence = tried$evidence - max(tried$evidence, -Inf)
    )),
    kmo = adequacy$kmo %||% NA_real_,
    item_kmo = if (is.null(adequacy)) NA_real_ else stats::setNames(adequacy$item_kmo, items),
    bartlett = list(chisq = chisq, df = df, p.value = stats::pchisq(chisq, df, lower.tail = FALSE))
  )
}

# Before format 3 there was no evidence.

#' @export
upgrade_fields.resem_factors <- function(x, from) { # nolint: object_name_linter.
  x$criteria <- c(evidence = NA, x$criteria)
  added <- describe_evidence(NULL, NULL, seq_len(x$n_items), x$n_obs)
  replace(x, names(added), added)
}

# The choice for resem_fit(), which cannot go on without a factor.
choose_factors <- function(input, seed, control) {
  defaults <- formals(resem_factors)[names(formals(retention_settings))]
  found <- count_factors(input, do.call(retention_settings, defaults), seed, control)
  if (found$factors == 0) {
    abort_resem("no_factors", c(
      "There is no factor: the variables correlate no more than noise would.",
      i = if (found$criteria[["parallel"]] == 0) {
        "The first eigenvalue is {signif(found$eigenvalues[1], 3)}, and noise of this size reaches
         {signif(found$threshold[1], 3)}."
      } else {
        "The largest eigenvalue is borderline, or comes from rows that differ in spread or depend on
         each other."
      },
      i = "See the evidence with {.fn resem_factors}, or give {.arg factors} to fit anyway."
    ))
  }
  found
}
