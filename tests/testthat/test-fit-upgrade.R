# Version 0.1.0 saved these fits of simulated answers, with the numbers that it gave for each.
saved <- readRDS(test_path("fixtures", "fit-answers.rds"))

test_that("fits in format 1 give the numbers that they gave", {
  data <- saved$fits$chosen$data
  for (name in names(saved$fits)) {
    fit <- saved$fits[[name]]
    expected <- saved$answers[[name]]
    raw <- name != "moments"
    answers <- list(
      tidy = tidy(fit)[names(expected$tidy)], glance = glance(fit)[names(expected$glance)],
      factors = summary(fit)$factors,
      tuning = max(resem_tuning(fit)$index), syntax = resem_syntax(fit),
      predict = if (raw) predict(fit, data[2:4, ]), residuals = if (raw) residuals(fit)[3, ],
      paths = if (raw) coef(resem_structural(fit, age ~ .))
    )
    expect_equal(answers, expected, tolerance = 1e-6)
    expect_identical(coef(fit, common = FALSE), coef(fit))
    expect_equal(coef(suppressMessages(update(fit)), common = FALSE), coef(fit), tolerance = 1e-5)
  }
  expect_length(suppressMessages(update(saved$fits$narrowed, most_variable = 7))$center, 7)
  expect_output(print(saved$fits$edited), "The factors are orthogonal")
})

test_that("a fit in format 1 scores its data, and keeps every documented field", {
  fit <- readRDS(test_path("fixtures", "fit.rds"))
  expect_equal(predict(fit, fit$data), fit$scores)
  expect_equal(as.matrix(augment(fit)[colnames(fit$scores)]), fit$scores, ignore_attr = TRUE)
  fields <- c("loadings", "scores", "phi", "pev", "common", "weights", "method", "seed", "data")
  expect_identical(upgrade(fit)[fields], fit[fields])
  expect_identical(upgrade(upgrade(fit)), upgrade(fit))
})

test_that("every method refuses a result of a later version", {
  fit <- resem_fit(survey_answers(), 2, seed = 1)
  penalized <- resem_ml("q1 ~ q2 + q3", survey_answers(), n_lambda = 3)
  simulation <- resem_simulate(50, 2, 4, seed = 1)
  results <- list(
    fit, summary(fit), penalized, summary(penalized), simulation,
    resem_factors(survey_answers(), draws = 10), resem_structural(fit, f1 ~ f2),
    resem_bootstrap(fit, times = 3), resem_stability(fit, 3),
    resem_recovery(resem_fit(simulation$data, 2), simulation),
    resem_mediators(survey_answers(), q1, q2:q3, q4, n_lambda = 3)
  )
  methods <- getNamespaceInfo("resem", "S3methods")
  methods <- methods[methods[, 1] != "upgrade_fields", ]
  for (result in results) {
    result$format <- format_version + 1L
    for (method in methods[methods[, 2] %in% class(result), 3]) {
      expect_error(get(method)(result), class = "resem_error_format", label = method)
    }
  }
  fit$format <- format_version + 1L
  takers <- list(resem_cfa, resem_syntax, resem_tuning, resem_ml, resem_bootstrap, resem_flip)
  for (taker in takers) {
    expect_refusal(taker(fit), "format", "later version")
  }
})
