data <- cbind(survey_answers(), age = 21:70)
fit <- resem_fit(data, 2, items = q1:q8, seed = 1)

test_that("coefficients are drawn with their intervals, without the intercept", {
  paths <- resem_structural(fit, f1 ~ f2 + age)
  terms <- expect_draws(plot(paths, level = 0.9))
  expect_equal(
    cbind(terms$conf.low, terms$conf.high), unname(confint(paths, c("f2", "age"), 0.9))
  )
  expect_identical(expect_draws(plot(paths, "diagram"))$estimate, unname(coef(paths)[-1]))
  expect_identical(plot(paths, n = 1)$data$term, "f2")
})

test_that("lavaan models show their paths and defined effects", {
  paths <- resem_structural(fit, "f2 ~ a*age \n f1 ~ b*f2 + age \n indirect := a*b")
  terms <- expect_draws(ggplot2::autoplot(paths))
  expect_identical(terms$term, c("f2~age (a)", "f1~f2 (b)", "f1~age", "indirect"))
  expect_identical(nrow(expect_draws(plot(paths, "diagram"))), 3L)
  covariance <- resem_structural(fit, "f1 ~~ f2")
  expect_identical(plot(covariance)$data$term, "f1~~f2")
  expect_refusal(plot(covariance, "diagram"), "argument", "no regressions")
})

test_that("a bootstrap shows paths, correlations or loadings", {
  resampled <- resem_bootstrap(fit, f1 ~ f2, times = 20, seed = 1)
  expect_identical(expect_draws(plot(resampled))$term, "f2")
  expect_identical(expect_draws(plot(resampled, "correlations"))$estimate, fit$common$phi[2])
  expect_setequal(expect_draws(plot(resampled, "loadings"))$estimate, tidy(fit)$estimate)
})

test_that("resampling follows a renamed and reversed factor", {
  edited <- resem_flip(resem_rename(fit, "a", "b"), b)
  before <- resem_bootstrap(fit, f1 ~ f2, times = 20, seed = 1)
  after <- resem_bootstrap(edited, a ~ b, times = 20, seed = 1)
  expect_equal(after$draws[, "b"], -before$draws[, "f2"])
  expect_equal(after$draws[, "cor(a, b)"], -before$draws[, "cor(f1, f2)"])
})

test_that("paths are known by their operator, whatever their labels and names", {
  resampled <- resem_bootstrap(fit, "f1 ~ b*f2 \n f1 ~~ v*f1", times = 5, seed = 1)
  expect_identical(plot(resampled)$data$term, "b")
  expect_no_match(printed(resampled), "^v ")
  odd <- resem_fit(cbind(data, `a~~a` = sin(1:200), `y~1` = cos(1:200)), 2, items = q1:q8, seed = 1)
  terms <- plot(resem_structural(odd, `y~1` ~ f1 + `a~~a`), "diagram")$data
  expect_identical(nrow(terms), 2L)
})

test_that("a saved bootstrap knows its paths by their terms", {
  saved <- saved_results("stage2")$bootstrap
  expect_identical(plot(saved)$data$term, "f1")
  terms <- c("y~f1", "y~1", "y~~y", "y~~f1", "g=~f1", "label")
  saved$table <- data.frame(component = "path", term = terms)
  paths <- upgrade(saved)$parameters
  expect_identical(paths$op, c("~", "~1", "~~", "~~", "=~", "~"))
  expect_identical(terms[is_variance(paths)], "y~~y")
})
