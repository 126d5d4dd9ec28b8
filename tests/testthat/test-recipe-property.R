# Every entry point, on simulated data, with each column in each of the forms that users have.

skip_if_not_installed("haven")
skip_if_not_installed("bit64")
skip_if_not_installed("tibble")
skip_if_not_installed("data.table")

# Answers, a covariate, a group, and a cluster, with missing cells and in no order, and a weight.
study <- withr::with_seed(5, {
  data <- survey_answers(160)[c(1:3, 5:7)]
  data$age <- round(30 + 3 * data$q1 + rnorm(160, sd = 5))
  data$sex <- sample(c(2, 1), 160, TRUE)
  data$school <- sample(40, 160, TRUE) + 0
  data[] <- lapply(data, function(x) replace(x, sample(160, 4), NA))
  data$w <- sample(4, 160, TRUE) + 0
  data
})
items <- names(study)[1:6]
codes <- list(-99, "n/a")

# Each gives a column that means the same as `x`, under those codes.
forms <- list(
  integer = as.integer,
  code = function(x) replace(x, is.na(x), -99),
  text = function(x) ifelse(is.na(x), "", paste0(" ", x)),
  word = function(x) ifelse(is.na(x), c("n/a", "-99", "NA"), x),
  labelled = function(x) haven::labelled(replace(x, is.na(x), -99), c(One = 1, Gone = -99)),
  spss = function(x) haven::labelled_spss(replace(x, is.na(x), 888), na_range = c(800, 900)),
  integer64 = function(x) bit64::as.integer64(replace(x, is.na(x), -99)),
  matrix = function(x) matrix(replace(x, is.na(x), -99))
)
ordered_form <- function(x) {
  words <- c("never", "rarely", "n/a", "sometimes", "often", "always")
  ordered(ifelse(is.na(x), "n/a", words[-3][x]), words)
}
factor_form <- function(x) factor(replace(x, is.na(x), -99))
containers <- list(identity, tibble::as_tibble, function(x) suppressWarnings(data.table::setDT(x)))

# Over the cases, each column takes each form that its role allows.
disguised <- function(case) {
  columns <- Map(function(x, name, place) {
    extra <- if (name %in% items) ordered_form else if (name %in% c("sex", "school")) factor_form
    allowed <- c(forms, extra)
    allowed[[(case + place) %% length(allowed) + 1]](x)
  }, study, names(study), seq_along(study))
  containers[[case %% length(containers) + 1]](new_frame(columns))
}
cases <- seq_len(length(forms) + 1)

quietly <- function(code) suppressWarnings(suppressMessages(code))
numbers <- function(x) unname(unclass(as.matrix(x)))

# Its own data score as they did in the fit, in any order, and so does a row alone.
expect_consistent_scores <- function(fit, data, ...) {
  scores <- numbers(predict(fit, ...))
  expect_equal(nrow(scores), nrow(data))
  expect_equal(numbers(quietly(predict(fit, data, ...))), scores)
  shuffled <- sample(nrow(data))
  expect_equal(numbers(quietly(predict(fit, data[shuffled, ], ...))), numbers(scores[shuffled, ]))
  for (row in c(shuffled[1], sample(which(!complete.cases(study)), 3))) {
    expect_equal(c(quietly(predict(fit, data[row, ], ...))), scores[row, ])
  }
}

fit_options <- list(
  list(), list(method = "two_step"), list(nonzero = 7, orthogonal = TRUE), list(lambda = 30),
  list(missing = "listwise"), list(most_variable = 5), list(method = "cardinality"),
  list(method = "lasso", missing = "listwise"), list(pattern = cbind(a = rep(NA, 6), b = NA))
)

fit_study <- function(data, case, ...) {
  options <- fit_options[[case]]
  quietly(rlang::inject(resem_fit(data, 2, items = 1:6, seed = 1, !!!options, ...)))
}

test_that("a factor fit and all that follows it see the clean numbers", {
  withr::local_seed(1)
  results <- function(data, case, ...) {
    fit <- fit_study(data, case, ...)
    expect_consistent_scores(fit, data)
    augmented <- augment(fit)
    quietly(list(
      fit = fit[c("loadings", "scores", "n_obs")],
      count = resem_factors(data, items = q1:q7, draws = 10, seed = 1, ...)$eigenvalues,
      update = coef(update(fit)), tuning = resem_tuning(fit), residuals = residuals(fit),
      summary = summary(fit)$factors, scores = numbers(augmented[colnames(fit$scores)]),
      missing = lapply(augmented[c("age", "w")], function(x) c(is.na(x) | x %in% c("", "NA"))),
      stability = resem_stability(fit, 4, seed = 1)$frequency
    ))
  }
  for (case in cases) {
    expect_equal(results(disguised(case), case, missing_codes = codes), results(study, case))
  }
})

test_that("stage 2 and the CFA see the clean covariates, groups, clusters and weights", {
  skip_on_cran()
  results <- function(data, case, ...) {
    fit <- quietly(resem_fit(data, 2, items = q1:q7, nonzero = c(3, 3), seed = 1, ...))
    design <- list(list(group = "sex"), list(cluster = "school"), list(sampling.weights = "w"))
    confirmed <- quietly(do.call(resem_cfa, c(list(fit), design[[case %% 3 + 1]])))
    estimates <- function(...) unname(tidy(resem_structural(fit, ...))[c("estimate", "std.error")])
    quietly(list(
      estimates(f1 ~ f2 + age + sex), estimates(age ~ f1 * w, data = data),
      estimates(f1 ~ age + sex, data = data[c("age", "sex")], correct = FALSE),
      estimates("f1 ~ f2 + age + sex"),
      do.call(estimates, c("f1 ~ age", correct = FALSE, design[[case %% 3 + 1]])),
      unname(resem_bootstrap(fit, f1 ~ age, times = 4, seed = 1)$draws),
      lavaan::parameterEstimates(confirmed)[c("est", "se")]
    ))
  }
  expected <- lapply(1:3, results, data = study)
  for (case in cases) {
    # A factor's dummy has another intercept than the numbers 1 and 2.
    data <- disguised(case)
    clean <- if (is.factor(data$sex)) results(transform(study, sex = factor(sex)), case)
    clean <- clean %||% expected[[(case - 1) %% 3 + 1]]
    expect_equal(results(data, case, missing_codes = codes), clean)
  }
})

test_that("a penalized model sees the clean numbers, and scores rows as it scored its own", {
  skip_on_cran()
  withr::local_seed(2)
  options <- list(
    list(), list(missing = "fiml"), list(std.ov = TRUE), list(group = "sex"),
    list(group = "sex", std.ov = TRUE), list(missing = "fiml", fixed.x = FALSE, group = "sex"),
    list(meanstructure = TRUE), list(select = "cv", folds = rep(1:2, 80)), list(penalty = "mcp")
  )
  results <- function(data, case, ...) {
    # resem_ml() refuses an ordered outcome.
    for (name in names(Filter(is.ordered, data))) data[[name]] <- study[[name]]
    model <- "f =~ q1 + q2 + q3; f ~ age + w; q5 ~ q6 + f"
    fit <- quietly(rlang::inject(resem_ml(model, data, n_lambda = 4, !!!options[[case]], ...)))
    expect_consistent_scores(fit, data)
    expect_consistent_scores(fit, data, type = "outcomes")
    factors <- quietly(resem_fit(data, 2, items = q1:q7, seed = 1, ...))
    loadings <- quietly(resem_ml(factors, n_lambda = 3, group = options[[case]]$group))
    expect_consistent_scores(loadings, data)
    quietly(list(
      fit$path, coef(fit), predict(fit), coef(loadings),
      resem_parameters(model, data, ...), lavaan::coef(resem_refit(fit, data)),
      resem_stability(fit, 4, seed = 1)$frequencies,
      resem_mediators(data, age, c(q1, q2), q3, covariates = w, n_lambda = 4, ...)$effects
    ))
  }
  for (case in cases) {
    expect_equal(results(disguised(case), case, missing_codes = codes), results(study, case))
  }
})

test_that("a lavaan object scores its rows in the user's order", {
  withr::local_seed(3)
  data <- study[!is.na(study$sex), ]
  data[] <- lapply(data, function(x) replace(x, is.na(x), 3))
  model <- "f =~ q1 + q2 + q3; f ~ age + w"
  for (options in list(list(), list(group = "sex"), list(group = "sex", std.ov = TRUE))) {
    object <- quietly(rlang::inject(lavaan::sem(model, data, !!!options)))
    fit <- quietly(resem_ml(object, n_lambda = 4))
    expect_equal(numbers(predict(fit, data)), numbers(predict(fit)))
    expect_equal(c(predict(fit, data[9, ])), c(predict(fit)[9, ]), ignore_attr = TRUE)
  }
})
