#' Fit a structural equation model by penalized maximum likelihood
#'
#' Fits a lavaan model over a path of penalties, and chooses one. The penalty sets the weaker of
#' the chosen parameters exactly to zero, so the model need not be identified without it.
#'
#' @param model A string of lavaan syntax; a lavaan object, fitted or not; or the result of
#'   [resem_fit()], whose nonzero loadings stay free while the others are penalized. In syntax,
#'   any column name may stand in backticks.
#' @param data A data frame or a matrix. `NULL` takes the data of a lavaan object or of a
#'   [resem_fit()], or `sample.cov` from `...`. A 'mice' object needs `missing = "fiml"`, which uses
#'   its incomplete data.
#' @param ... lavaan's options, unless `model` is a lavaan object; see the section on models.
#' @param penalize What to penalize: a character vector of keywords, labels or terms, a vector of
#'   numbers, or a list of both. The keywords are `"regressions"`, `"loadings"`, `"covariances"`,
#'   `"variances"` and those of lavaan's `group.equal`. A term is written as in lavaan:
#'   `"f1 =~ x4 + x5"`, or `"y ~ x.g2"` for one group. [resem_parameters()] lists the numbers. The
#'   default does not apply when `differences` is given.
#' @param penalty One of `"lasso"`, `"ridge"`, `"enet"` (elastic net), `"alasso"` (adaptive lasso),
#'   `"scad"` and `"mcp"`.
#' @param lambda A vector of numbers, zero or more. `NULL` makes a falling grid that starts where
#'   every penalized parameter is zero.
#' @param alpha A number from 0 to 1, for `"enet"`: the lasso's share of the penalty. `NULL` is 0.5.
#' @param gamma A number, for `"scad"` (above 2; `NULL` is 3.7) and `"mcp"` (above 1; `NULL` is 3).
#' @param standardize `TRUE` to penalize as if the variables had unit variance, so that their units
#'   do not affect the selection, or `FALSE`. Estimates are always in the units of the data.
#' @param select How to choose lambda: the least `"bic"`, `"aic"`, `"ebic"` or `"rmsea"`; the least
#'   deviance in cross-validation (`"cv"`), or the largest lambda within one standard error of it
#'   (`"cv_1se"`); or the least deviance in `test_data` (`"test"`, the default when that is given).
#' @param n_lambda A whole number. The length of the automatic grid.
#' @param folds A whole number of folds, or a vector with the fold of each row of the data.
#' @param test_data A data frame or a matrix, or `NULL`. New rows on which each lambda is judged.
#' @param weights,target Numbers that multiply lambda (by default 1), and the values toward which
#'   the penalty shrinks (by default 0). Give one for all, one for each penalized parameter in the
#'   order of `penalize`, or some under names such as `penalize` takes.
#' @param differences Keywords, labels, terms or numbers as in `penalize`, or `NULL`. The parameters
#'   whose differences from the first group are penalized. Where `group.equal` or a label holds such
#'   a parameter equal, the penalty takes the place of that equality.
#' @param proper `TRUE` to keep variances from falling below zero and correlations from passing 1,
#'   or `FALSE` to allow that, as lavaan does.
#' @param missing_codes Numbers or text that mean a missing answer, as in [resem_fit()]. They apply
#'   to the grouping column and to new data too, and add to the codes of a [resem_fit()].
#' @param seed A whole number, or `NULL` to draw one. It fixes the folds and the random starts.
#' @param control The result of [resem_control()]. `starts` adds random starts at every lambda,
#'   `max_iterations` is 500 by default, and `tolerance` is `1e-7` (`1e-5` within folds, and `1e-4`
#'   within resamples).
#'
#' @section Models:
#' Factor, regression, path, MIMIC, growth and latent change models all work, with reciprocal
#' paths, mean structures, `fixed.x`, several groups, shared labels, linear equalities and
#' inequalities, bounds and `:=`. Missing values are deleted listwise, or handled by
#' `missing = "fiml"`. Ordered outcomes, estimators other than maximum likelihood, multilevel and
#' weighted data, `efa()` blocks, `<~` and nonlinear constraints are refused, and so is syntax
#' with more than 2000 variables.
#'
#' Syntax is completed as by [lavaan::sem()], or with `model.type = "growth"` as by
#' [lavaan::growth()]. `...` takes `std.lv`, `meanstructure`, `fixed.x`, `orthogonal`,
#' `effect.coding`, `constraints`, `missing`, `std.ov`, `mimic`, and the `int.*`, `auto.*`, `group*`
#' and `sample.*` options, spelled with dots or underscores. They mean what they mean in lavaan: for
#' example, `std.ov` scales each group apart and leaves fixed covariates in their units.
#' `estimator`, `se`, `test` and `information` are kept for [resem_refit()]: the path's fit indices
#' are never scaled. For options such as `bounds` or `start`, pass a lavaan object. Any option whose
#' model resem does not reproduce is refused by name, from syntax and from an object.
#'
#' In two things syntax is read more literally than by lavaan. A `group:` block with the name of a
#' group goes to that group, whatever the order of the data; blocks numbered from 1 are positions.
#' And a factor's marker is always its first item, where lavaan 0.7 would replace a weak one.
#'
#' @section The objective:
#' The fit minimizes `chisq / N` plus the sum, over the penalized parameters, of these terms. `u` is
#' the distance from the target, and `lambda` includes the parameter's weight.
#'
#' | `penalty` | Term |
#' |---|---|
#' | `"lasso"` | `lambda * u` |
#' | `"ridge"` | `lambda * u^2` |
#' | `"enet"` | `lambda * (alpha * u + (1 - alpha) * u^2)` |
#' | `"alasso"` | `lambda * u / u0`, where `u0` is the unpenalized estimate's distance |
#' | `"scad"`, `"mcp"` | As the lasso near zero, and constant beyond `gamma * lambda` |
#'
#' With `standardize = TRUE`, `u` is in the standard deviations of the parameter's two ends. A
#' latent variable takes its fixed standard deviation, or else its marker's. A parameter with a
#' shared label is penalized once. In a model that is not identified, `u0` comes from the lasso at
#' a small lambda.
#'
#' `df` counts each zero. Ridge and the elastic net add what their shrinkage saves, by the trace of
#' the hat matrix. EBIC adds `log(P)` to BIC for each of the `P` penalized parameters that is kept.
#'
#' With no more rows than variables there is no saturated model. `chisq` and the indices that need
#' it are then `NA`, the objective omits the sample's log determinant, and the path ends at the
#' lambda below which an outcome would be fitted exactly.
#'
#' @return A list of class `resem_ml`, with [methods][resem_ml-methods] and these fields:
#' * `lambda`: the chosen lambda.
#' * `path`: a data frame with a row per lambda. It holds the `objective`, whether the optimality
#'   conditions hold (`converged`), the number of `zeros`, the fit indices, and `cv` with `cv_se`,
#'   or `test`, as `-2 log L` per held-out row.
#' * `estimates`: a matrix of the free parameters by the lambdas.
#' * `penalized`: a data frame with each penalized `term`, its `weight` and `target`, and the
#'   `scale` that turns its distance from the target into `u`.
#' * `defined`: the values of the `:=` at the chosen lambda.
#' @references Li, X., Jacobucci, R., and Ammerman, B. A. (2021). Tutorial on the use of the regsem
#'   package in R. *Psych*, 3, 579-592. \doi{10.3390/psych3040038}
#' @seealso [resem_refit()] for standard errors, [resem_stability()] for a steadier selection, and
#'   `vignette("penalized-sem", package = "resem")`.
#' @examples
#' model <- "
#'   visual  =~ x1 + x2 + x3 + x7 + x8 + x9
#'   textual =~ x4 + x5 + x6 + x1 + x2 + x3
#'   speed   =~ x7 + x8 + x9
#' "
#' fit <- resem_ml(
#'   model, lavaan::HolzingerSwineford1939, std.lv = TRUE,
#'   penalize = c("visual =~ x7 + x8 + x9", "textual =~ x1 + x2 + x3")
#' )
#' fit
#' coef(fit)
#' @export
resem_ml <- function(model, data = NULL, ..., penalize = "regressions", penalty = "lasso",
                     lambda = NULL, alpha = NULL, gamma = NULL, standardize = TRUE, select = "bic",
                     n_lambda = 50, folds = 10, test_data = NULL, weights = NULL, target = NULL,
                     differences = NULL, proper = TRUE, missing_codes = NULL, seed = NULL,
                     control = resem_control()) {
  control <- check_control(control)
  select <- check_select(select, test_data, !missing(select), !missing(folds))
  validated <- startsWith(select, "cv")
  settings <- ml_settings(penalty, alpha, gamma, standardize, control)
  # R's generator is left alone unless there is something to draw.
  if (any(!is.null(seed), settings$starts > 1, validated & length(folds) == 1)) {
    settings$seed <- seed <- check_seed(seed)
  }
  grid <- check_grid(lambda, n_lambda, !missing(n_lambda))
  unpenalized <- identical(grid[["lambda"]], 0)

  spec <- read_ml_model(model, data, list(...), missing_codes, parent.frame())
  if (missing(penalize)) {
    penalize <- default_penalize(spec, differences, unpenalized)
  }
  spec <- build_ml_model(spec, penalize, differences, weights, target, check_flag(proper))
  if (nrow(spec$penalized) == 0 && !unpenalized) {
    abort_resem("parameter", "Nothing is penalized. Name some parameters in {.arg penalize}.")
  }
  folds <- if (validated) check_folds(folds, spec, seed)
  test <- if (!is.null(test_data)) test_rows(spec, test_data)

  fit <- list(spec = spec, settings = settings, control = control)
  fit <- c(trace_path(fit, grid), fit)
  if (validated) {
    fit$path[c("cv", "cv_se")] <- cross_validate(fit, folds)
  }
  if (!is.null(test)) {
    fit$path$test <- run_job(ml_test_start, ml_args(fit, test = test), control, "Testing")
  }
  chosen <- choose_lambda(fit$path, select)
  fit <- c(
    list(
      lambda = fit$path$lambda[chosen], penalty = settings$penalty, select = select,
      converged = fit$path$converged[chosen], n_obs = sum(group_sizes(spec$data)),
      defined = defined_at(fit, chosen), folds = folds, seed = seed
    ),
    fit, list(call = match.call())
  )
  warn_about_path(fit, chosen, grid$n_lambda)
  new_result(fit, "resem_ml")
}

# At lambda 0 alone, a model need have nothing to penalize.
default_penalize <- function(spec, differences, unpenalized) {
  absent <- unpenalized && !any(spec$table$op == "~" & spec$table$free > 0)
  if (is.null(differences) && !absent) spec$default_terms %||% "regressions"
}

ml_settings <- function(penalty, alpha, gamma, standardize, control) {
  penalty <- check_choice(penalty, names(penalty_names))
  used <- c(alpha = penalty == "enet", gamma = penalty %in% c("scad", "mcp"))
  unused <- names(which(!used & c(!is.null(alpha), !is.null(gamma))))
  if (length(unused) > 0) {
    abort_resem("argument", "The penalty {.val {penalty}} has no {.arg {unused}}.")
  }
  alpha <- check_number(alpha %||% switch(penalty, ridge = 0, enet = 0.5, 1), 0, 1, name = "alpha")
  gamma <- gamma %||% if (penalty == "mcp") 3 else 3.7
  least <- if (penalty == "mcp") 1 else 2
  if (!is_number(gamma) || gamma <= least) {
    abort_argument("gamma", paste("a number above", least), gamma)
  }
  list(
    penalty = penalty, alpha = alpha, gamma = gamma, standardize = check_flag(standardize),
    tolerance = control$tolerance %||% 1e-7, max_iterations = control$max_iterations %||% 500L,
    starts = control$starts %||% 1L, seed = 0L
  )
}

check_grid <- function(lambda, n_lambda, n_lambda_given = FALSE) {
  if (is.null(lambda)) {
    return(list(n_lambda = check_count(n_lambda, 2, 10000)))
  }
  if (n_lambda_given) {
    abort_resem("argument", "Give {.arg lambda} or {.arg n_lambda}, not both.")
  }
  if (!is.numeric(lambda) || !all(length(lambda) %in% 1:10000, is.finite(lambda) & lambda >= 0)) {
    abort_argument("lambda", "from 1 to 10,000 finite numbers, each zero or more", lambda)
  }
  list(lambda = unique(as.double(lambda)))
}
