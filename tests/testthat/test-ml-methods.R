model <- "f =~ x1 + x2 + x3; f ~ a*x4 + x5 + x7 + b*x9; both := a + b"
fit <- resem_ml(model, holzinger(), lambda = c(0.02, 0.2, 0.1))

test_that("the path keeps the order of the lambdas, and others are fitted on request", {
  expect_identical(fit$path$lambda, c(0.02, 0.2, 0.1))
  expect_identical(coef(fit, lambda = 0.3 - 0.1), fit$estimates[, 2])
  alone <- resem_ml(model, holzinger(), lambda = 0.15)
  expect_equal(coef(fit, lambda = 0.15), coef(alone), tolerance = 1e-6)
  expect_identical(dim(coef(fit, lambda = c(0.1, 0.15))), c(10L, 2L))
  expect_error(coef(fit, lamda = 0.1), "lamda", class = "resem_error_argument")
})

test_that("tidy() and glance() describe the same estimates", {
  terms <- tidy(fit, lambda = 0.2)
  expect_equal(terms$estimate[1:10], unname(coef(fit, lambda = 0.2)))
  expect_equal(terms$estimate[terms$term == "both"], sum(coef(fit, lambda = 0.2)[c("a", "b")]))
  expect_identical(sum(terms$penalized), 4L)
  expect_identical(sum(!terms$selected), glance(fit, lambda = 0.2)$zeros)
  expect_identical(nrow(tidy(fit, lambda = fit$path$lambda)), 33L)
  expect_equal(stats::BIC(fit), glance(fit)$BIC)
})

test_that("the printouts say what was fitted and what is left", {
  expect_output(print(fit), "301 observations of 7 variables.*chosen from 3 by BIC.*Chi-square")
  expect_output(print(summary(fit, lambda = 0.2)), "f ~ x5 +0  removed.*Defined parameters")
  expect_output(print(fit, n = 1), "more")
})

test_that("saved results open whole", {
  saved <- readRDS(test_path("fixtures", "ml-fits.rds"))
  for (result in saved) {
    expect_output(print(result))
    expect_s3_class(tidy(result), "data.frame")
    expect_s3_class(glance(result), "data.frame")
    expect_s3_class(plot(result), "ggplot")
    # lavaan remarks on the very different variances in mtcars.
    expect_true(lavaan::lavInspect(suppressWarnings(resem_refit(result)), "converged"))
  }
  again <- resem_ml("mpg ~ disp + hp + drat + wt", mtcars, n_lambda = 10)
  expect_equal(coef(saved$path, lambda = 0.123), coef(again, lambda = 0.123), tolerance = 1e-6)
  expect_equal(predict(saved$path), predict(again), tolerance = 1e-6)
  expect_equal(resem_stability(saved$path, times = 10, seed = 1)$table, saved$stability$table)
})
