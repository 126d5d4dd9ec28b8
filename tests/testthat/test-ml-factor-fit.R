items <- stats::setNames(holzinger()[paste0("x", 1:9)], c("my item", "f1", paste0("x", 3:9)))

test_that("a factor fit's zeros are penalized, and its other loadings are free", {
  factors <- resem_fit(items, 3, seed = 1)
  fit <- resem_ml(factors)
  expect_identical(nrow(fit$penalized), sum(factors$loadings == 0))
  top <- matrix(coef(fit, lambda = fit$path$lambda[1])[1:27], 9)
  expect_equal(sign(top), unname(sign(factors$loadings)))
  deviations <- vapply(items, stats::sd, 0) * sqrt(300 / 301)
  strict <- resem_fit(items, pattern = factors$loadings != 0, seed = 1)
  expect_equal(top / deviations, unname(strict$loadings), tolerance = 1e-3)
})

test_that("its missing values, covariance matrix and orthogonality carry over", {
  gappy <- resem_ml(resem_fit(holzinger_with_gaps()[7:15], 3, seed = 1), n_lambda = 5)
  expect_identical(nobs(gappy), 301)
  fit <- function(...) resem_ml(resem_fit(..., orthogonal = TRUE, seed = 1), lambda = 0.1)
  raw <- fit(items, 3)
  expect_equal(coef(fit(stats::cov(items), 3, n_obs = 301)), coef(raw), tolerance = 1e-5)
  expect_false("lv.covariances" %in% tidy(raw)$type)
})

test_that("its items are read as the fit read them, with any further codes", {
  ratings <- as.data.frame(lapply(holzinger()[7:15], function(x) findInterval(x, 2:6)))
  clean <- replace(ratings, "x1", list(replace(ratings$x1, 1:5, NA)))
  coded <- replace(clean, is.na(clean), -99)
  fit <- function(factors, ...) suppressMessages(resem_ml(factors, ..., lambda = 0.1))
  factors <- resem_fit(ratings, 3, seed = 1)
  expected <- fit(factors, clean)
  expect_identical(coef(fit(factors, coded, missing_codes = -99)), coef(expected))
  expect_error(fit(factors, coded), class = "resem_error")

  coded$x2 <- ordered(letters[coded$x2 + 1], letters[1:6])
  knowing <- fit(suppressMessages(resem_fit(coded, 3, missing_codes = -99, seed = 1)))
  expect_identical(predict(knowing, coded), predict(knowing))
})
