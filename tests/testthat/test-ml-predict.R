test_that("scores are lavaan's regression scores, with groups and gaps", {
  data <- holzinger_with_gaps(c("x1", "x2"))
  data <- data[order(data$sex), ]
  object <- lavaan::sem(mimic, data, missing = "fiml", group = "sex")
  fit <- resem_ml(mimic, data, missing = "fiml", group = "sex", lambda = 0)
  theirs <- unlist(lavaan::lavPredict(object))
  expect_equal(predict(fit)[, "f"], unname(theirs), tolerance = 1e-4)
  expect_equal(predict(fit, data[7, 15:1]), predict(fit)[7, , drop = FALSE])
})

test_that("outcomes are predicted from the predictors alone", {
  for (fixed in c(TRUE, FALSE)) {
    fit <- resem_ml("mpg ~ wt + hp", mtcars, fixed.x = fixed, lambda = 0)
    expected <- stats::fitted(stats::lm(mpg ~ wt + hp, mtcars))
    expect_equal(predict(fit, mtcars[c("hp", "wt")])[, "mpg"], unname(expected), tolerance = 1e-6)
  }
  expect_error(predict(fit, type = "scores"), class = "resem_error_argument")
})

test_that("augment() keeps every row, and adds scores and fitted values", {
  data <- holzinger_with_gaps("x4")
  fit <- suppressMessages(resem_ml("f =~ x1 + x2 + x3; x9 ~ f + x4", data))
  expect_named(augment(fit, data), c(names(data), "f", ".fitted_x9"))
  expect_identical(augment(fit, data = data), augment(fit, newdata = data))
  expect_identical(is.na(augment(fit)$f), is.na(data$x4))
})

test_that("a row is predicted alike in the fit, in new data and alone", {
  data <- holzinger_with_gaps(c("x1", "x4"), 0.05)
  data$age <- ordered(data$ageyr)
  ageless <- "f =~ x1 + x2 + x3; x9 ~ f + x4 + x5 + x4:x5 + school"
  model <- paste(ageless, "+ age")
  numeric <- "f =~ x1 + x2 + x3; x9 ~ f + x4"
  fit <- function(...) suppressMessages(resem_ml(..., lambda = 0.01))
  fits <- list(
    fit(model, data), fit(model, data, std.ov = TRUE, group = "sex"),
    fit(numeric, data, std.ov = TRUE, missing = "fiml", fixed.x = FALSE),
    fit(without_notes(lavaan::sem(ageless, data, missing = "fiml", group = "sex")))
  )
  for (fit in fits) {
    for (type in c("scores", "outcomes")) {
      whole <- predict(fit, type = type)
      expect_equal(predict(fit, data, type), whole)
      alone <- replace(data[300, ], "school", as.character(data$school[300]))
      expect_equal(predict(fit, alone, type), whole[300, , drop = FALSE])
    }
  }
})

test_that("under std.ov, new rows are scaled as the fit's were", {
  data <- holzinger()
  ordinary <- stats::lm(scale(x4) ~ x1 + x5, data)
  object <- lavaan::sem("f =~ x1 + x2 + x3; x4 ~ f + x5", data, std.ov = TRUE)
  fit <- resem_ml("x4 ~ x1 + x5", data, std.ov = TRUE, lambda = 0, test_data = data)
  expect_equal(c(predict(fit, data[1:3, ])), unname(ordinary$fitted.values[1:3]), tolerance = 1e-6)
  expect_equal(fit$path$test, -2 * c(stats::logLik(ordinary)) / 301, tolerance = 1e-6)
  scores <- predict(resem_ml(object, lambda = 0), data[1:3, ])
  expect_equal(c(scores), lavaan::lavPredict(object)[1:3], tolerance = 1e-4)

  # lavaan does not keep the means and deviations, so they come from the data that its call names.
  object <- lavaan::sem("x4 ~ x1", data[c(2, 7, 10)], std.ov = TRUE, group = "sex")
  expect_equal(predict(resem_ml(object), data), predict(resem_ml(object)))
  for (data in list(data[301:1, ], data[1:99, ], data["x1"], NULL)) {
    expect_error(predict(resem_ml(object), holzinger()), "std.ov", class = "resem_error_data")
  }
})

test_that("a fit to covariances predicts only if it has the means", {
  items <- holzinger()[7:15]
  moments <- list("x4 ~ x1 + x5", sample.cov = stats::cov(items), sample.nobs = 301)
  expected <- unname(stats::lm(x4 ~ x1 + x5, items)$fitted.values)
  for (means in list(NULL, colMeans(items))) {
    arguments <- c(moments, list(sample.mean = means))
    object <- do.call("sem", arguments, envir = asNamespace("lavaan"))
    for (fit in list(do.call(resem_ml, c(arguments, lambda = 0)), resem_ml(object, lambda = 0))) {
      if (is.null(means)) {
        expect_error(predict(fit, items), "sample.mean", class = "resem_error_covariance")
      } else {
        expect_equal(c(predict(fit, items)), expected, tolerance = 1e-6)
      }
    }
  }
})
