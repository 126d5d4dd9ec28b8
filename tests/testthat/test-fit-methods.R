test_that("a row scores the same alone, in a batch and with its columns reordered", {
  for (x in both_shapes()) {
    for (arguments in every_method()) {
      fit <- fit_with(x, 3, arguments, seed = 1)
      expect_equal(predict(fit, x), predict(fit))
      expect_equal(predict(fit, x[5, rev(colnames(x)), drop = FALSE])[1, ], fit$scores[5, ])
    }
  }
  expect_error(predict(fit, x[, -2]), colnames(x)[2], class = "resem_error")
  expect_refusal(predict(fit, new_data = x), "argument", "new_data")
})

test_that("fitted values and residuals add up to the data", {
  x <- ability_tests()
  fit <- resem_fit(x, 3, seed = 1)
  expect_equal(unname(fitted(fit) + residuals(fit)), unname(as.matrix(x)))
  expect_equal(1 - mean(residuals(fit, standardized = TRUE)^2), fit$pev)
  regression <- lm(x$x9 ~ fit$scores[, fit$loadings[9, ] != 0])
  expect_equal(unname(fitted(fit)[, 9]), unname(fitted(regression)), tolerance = 1e-5)
  expect_identical(coef(fit), fit$loadings)
  expect_identical(coef(fit, common = TRUE), fit$common$loadings)
  expect_identical(nobs(fit), 301L)
})

test_that("a fit to correlations has no scores, and says so", {
  fit <- resem_fit(cor(ability_tests()), 3, n_obs = 301, seed = 1)
  expect_null(fit$scores)
  for (method in list(predict, fitted, residuals)) expect_refusal(method(fit), "no_scores")
  expect_refusal(predict(fit, ability_tests()), "no_scores")
})

test_that("update() needs nothing but the fit", {
  fit <- local({
    gone <- lavaan::HolzingerSwineford1939
    count <- 9
    resem_fit(gone, 3, items = x1:x9, nonzero = count)
  })
  expect_identical(update(fit)$loadings, fit$loadings)
  more <- 12
  expect_identical(update(fit, nonzero = more)$nonzero, 12L)
  expect_identical(update(fit, nonzero = NULL)$method, "refined")
  expect_identical(rownames(update(fit, factors = 2, items = x1:x6)$loadings), paste0("x", 1:6))
  expect_identical(nobs(update(update(fit, factors = 2), data = fit$data[1:100, ])), 100L)
  expect_identical(update(fit, factors = 2)$call$factors, 2)
  expect_refusal(update(fit, 2), "argument", "Name each")
  expect_refusal(update(fit, nfactors = 2), "argument", "nfactors")
})

test_that("update() gives the fit of its call", {
  data <- cbind(id = 1:200, survey_answers(), age = 21:70, same = 1)
  data$q1[1] <- -99
  repeated <- function(fit, ...) {
    updated <- suppressMessages(update(fit, ...))
    expect_identical(updated$loadings, suppressMessages(eval(updated$call))$loadings)
    nrow(updated$loadings)
  }
  suppressMessages({
    named <- resem_fit(data, 2, items = q1:q8, most_variable = 4, missing_codes = -99, seed = 1)
    others <- resem_fit(data, 2, items = -age, most_variable = 4, missing_codes = -99, seed = 1)
  })
  expect_identical(repeated(named, most_variable = 6), 6L)
  expect_identical(repeated(others, most_variable = NULL), 8L)
  expect_identical(repeated(others, most_variable = NULL, data = transform(data, same = q2^2)), 9L)
})

test_that("a fit without its data holds none, and still scores new rows", {
  data <- cbind(survey_answers(), name = "someone")
  control <- resem_control(keep_data = FALSE)
  whole <- resem_fit(data, 2, items = q1:q8, seed = 1)
  bare <- do.call(resem_fit, list(data, 2, items = 1:8, seed = 1, control = control))
  expect_length(grepRaw("someone", serialize(bare, NULL)), 0)
  expect_identical(predict(bare), predict(whole))
  expect_identical(augment(bare, data), augment(whole))
  expect_identical(coef(update(bare, data = data)), coef(whole))
  for (needs_data in list(augment, residuals, update, resem_tuning)) {
    expect_refusal(needs_data(bare), "no_data", "keep_data")
  }
})
