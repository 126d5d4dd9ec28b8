test_that("data as they are saved give the fit of clean data", {
  clean <- holzinger_with_gaps()
  fit <- function(data, ...) {
    coef(suppressMessages(resem_ml(mimic, data, missing = "fiml", fixed.x = FALSE, ...)))
  }
  expected <- fit(clean)
  coded <- replace(clean, "x2", replace(clean$x2, is.na(clean$x2), -99))
  expect_identical(fit(coded, missing_codes = -99), expected)
  expect_identical(fit(replace(clean, "ageyr", paste0(" ", clean$ageyr))), expected)
  expect_identical(fit(as.matrix(clean[c(15:7, 3)])), expected)
  expect_identical(fit(rbind(clean, NA)), expected)
  skip_if_not_installed("haven")
  coded$x2 <- haven::labelled_spss(coded$x2, na_values = -99)
  expect_identical(fit(coded), expected)
})

test_that("faulty data get an error that names the cause", {
  data <- holzinger()
  refuses <- function(column, pattern, class) {
    expect_error(resem_ml(mimic, replace(data, "x4", list(column))), pattern, class = class)
  }
  refuses(replace(data$x4, 5, Inf), "Row 5", "resem_error_not_finite")
  refuses(replace(data$x4, 5, "n/a"), "n/a", "resem_error_text")
  refuses(replace(round(data$x4), 5, -99), "-99", "resem_error_missing_code")
  refuses(1, "x4", "resem_error_constant")
  refuses(factor(data$agemo), "x4", "resem_error_items")
  refuses(NULL, "x4", "resem_error_items")
  suppressMessages(refuses(NA_real_, "x4", "resem_error_too_small"))
  expect_error(resem_ml(mimic, stats::cov(data[7:15])), "sample.cov", class = "resem_error")
  too_small <- function(pattern, ...) {
    expect_error(resem_ml(mimic, ...), pattern, class = "resem_error_too_small")
  }
  too_small("`id`", data, group = "id")
  too_small("`3`", data, group = "sex", group.label = c(1, 3))
  expect_refusal(resem_ml(mimic, cbind(data, class = NA), group = "class"), "data", "no values")
  expect_error(resem_ml("x1 ~ sex", data, group = "sex"), "both", class = "resem_error_constant")
})

test_that("rows that are left out are counted", {
  data <- holzinger_with_gaps("x4")
  lacking <- paste(sum(is.na(data$x4)), "of 301")
  expect_message(resem_ml(mimic, data), paste0(lacking, ".*fiml"))
  expect_message(resem_ml(mimic, data, missing = "fiml"), paste0(lacking, ".*fixed.x"))
})

test_that("a predictor with two categories counts as in lavaan, in new data too", {
  fit <- resem_ml("x4 ~ school + x1", holzinger(), lambda = 0)
  ordinary <- stats::lm(x4 ~ school + x1, holzinger())
  expect_equal(unname(coef(fit)[1:2]), unname(stats::coef(ordinary)[-1]), tolerance = 1e-6)
  row <- data.frame(school = "Pasteur", x1 = 4)
  expect_equal(predict(fit, row)[[1]], stats::predict(ordinary, row)[[1]], tolerance = 1e-6)
})

test_that("a covariance matrix gives the fit of its raw data", {
  covariance <- stats::cov(holzinger()[c(15:7, 3)])
  fit <- function(covariance) resem_ml(mimic, sample.cov = covariance, sample.nobs = 301)
  raw <- resem_ml(mimic, holzinger())
  expect_equal(fit(covariance)$path[1:13], raw$path[1:13], tolerance = 1e-6)
  expect_identical(coef(fit(covariance * lower.tri(covariance, TRUE))), coef(fit(covariance)))
  expect_error(resem_stability(fit(covariance)), "raw data", class = "resem_error_covariance")
  expect_error(resem_ml(mimic, sample.cov = covariance), "sample.nobs", class = "resem_error")
  covariance["x4", "x5"] <- covariance["x5", "x4"] <- -1.4
  expect_error(fit(covariance), "negative eigenvalue", class = "resem_error_estimation")
})

test_that("any kind of grouping column gives lavaan's groups, from syntax and from an object", {
  skip_if_not_installed("haven")
  data <- holzinger()
  expected <- c(lavaan::coef(lavaan::sem("x1 ~ x2", data, group = "sex")))
  columns <- list(
    c("NA", "EU")[data$sex], as.Date("2020-01-01") + data$sex, data$sex == 1, factor(data$sex, 3:1),
    haven::labelled(data$sex, c(boy = 1, girl = 2)), c(" a", "b ")[data$sex]
  )
  for (column in columns) {
    data$kind <- column
    fits <- list(resem_ml("x1 ~ x2", data, group = "kind", lambda = 0))
    if (!haven::is.labelled(column)) {
      object <- lavaan::sem("x1 ~ x2", data, group = "kind")
      fits <- c(fits, list(resem_ml(object, lambda = 0), resem_ml(object, data, lambda = 0)))
    }
    for (fit in fits) {
      expect_equal(coef(fit), expected, tolerance = 1e-5)
      expect_false(anyNA(predict(fit, data)))
      expect_equal(c(lavaan::coef(resem_refit(fit, data))), expected, tolerance = 1e-5)
    }
  }
})

test_that("a declared code acts as NA in groups, in an object's rows and in new data", {
  clean <- holzinger()
  clean$sex[1:40] <- clean$x2[41:45] <- NA
  coded <- replace(clean, is.na(clean), -99)
  fit <- function(...) suppressMessages(resem_ml(..., lambda = 0.01))
  expected <- fit("x1 ~ x2 + x3", clean, group = "sex")
  from_syntax <- fit("x1 ~ x2 + x3", coded, group = "sex", missing_codes = -99)
  expect_identical(coef(from_syntax), coef(expected))
  expect_identical(predict(from_syntax, coded), predict(expected))
  expect_equal(augment(from_syntax, coded)$sex, clean$sex)

  expected <- fit("x1 ~ x2 + school", clean)
  from_object <- fit(lavaan::sem("x1 ~ x2 + school", coded), missing_codes = -99)
  expect_equal(coef(from_object), coef(expected))
  expect_equal(predict(from_object, coded), predict(expected))
})

test_that("imputed data are fitted by FIML on what was observed, or refused", {
  skip_if_not_installed("mice")
  data <- holzinger_with_gaps(c("x1", "x2"))[c(3, 7:15)]
  imputed <- mice::mice(data, m = 2, maxit = 1, printFlag = FALSE, seed = 1)
  fiml <- function(data) resem_ml(mimic, data, missing = "fiml", lambda = 0.05, test_data = data)
  expected <- fiml(data)
  expect_message(predict(expected, imputed), class = "resem_message_imputations")
  suppressMessages({
    expect_identical(fiml(imputed)$path, expected$path)
    expect_identical(predict(expected, imputed), predict(expected))
    expect_identical(augment(expected, imputed), augment(expected, data))
    expect_equal(lavaan::coef(resem_refit(expected, imputed)), lavaan::coef(resem_refit(expected)))
    mediated <- function(data) tidy(resem_mediators(data, x4, x1:x2, x9, missing = "fiml"))
    expect_identical(mediated(imputed), mediated(data))
  })

  listwise <- resem_ml(mimic, holzinger(), lambda = 0.05)
  refused <- function(x) expect_error(x, "fiml", class = "resem_error_unsupported")
  refused(resem_ml(mimic, imputed))
  refused(resem_ml(mimic, holzinger(), test_data = imputed))
  refused(predict(listwise, imputed))
  refused(resem_refit(listwise, imputed))
  long <- mice::complete(imputed, "long")
  expect_error(resem_ml(mimic, long), "imputations", class = "resem_error_data")
  expect_error(resem_ml(mimic, holzinger(), test_data = long), class = "resem_error_data")
  expect_error(resem_refit(listwise, long), "imputations", class = "resem_error_data")
})
