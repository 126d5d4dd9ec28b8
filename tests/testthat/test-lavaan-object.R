pupils <- lavaan::HolzingerSwineford1939

test_that("a fitted object is read under the users' names, with its definitions", {
  withr::local_seed(1)
  for (se in c("standard", "bootstrap")) {
    object <- suppressWarnings(
      lavaan::sem("x1 ~ a * x2; twice := 2 * a", pupils, se = se, bootstrap = 20)
    )
    result <- lavaan_estimates(object, c("my test" = "x1"))
    expected <- lavaan::parTable(object)[c(1, 2, 4), ]
    expect_equal(result$parameters$term, c("a", "my test~~my test", "twice"))
    expect_equal(result$parameters$estimate, expected$est)
    expect_equal(unname(sqrt(diag(result$vcov))), expected$se)
    expect_equal(cov2cor(result$vcov)["a", "twice"], 1)
  }
  expect_null(lavaan_estimates(lavaan::sem("x1 ~ x2", pupils, se = "none"))$vcov)
})

test_that("the test of fit is found by its name", {
  model <- "x1 ~ x2; x3 ~ x1"
  expect_test <- function(object, measure) {
    expect_equal(lavaan_test(object)[["chisq"]], lavaan::fitMeasures(object, measure)[[1]])
  }
  expect_test(lavaan::sem(model, pupils), "chisq")
  expect_test(lavaan::sem(model, pupils, estimator = "MLR"), "chisq.scaled")
  both <- c("satorra.bentler", "browne.residual.nt")
  expect_test(lavaan::sem(model, pupils, test = both), "chisq.scaled")
  expect_null(lavaan_test(lavaan::sem(model, pupils, test = "none")))
  expect_null(lavaan_test(lavaan::sem("x1 ~ x2", pupils)))
})
