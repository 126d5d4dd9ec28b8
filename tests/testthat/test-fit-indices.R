index_names <- c("chisq", "df", "cfi", "tli", "rmsea", "srmr")

test_that("on a given pattern the indices are lavaan's, with missing cells too", {
  x <- ability_tests()
  set.seed(1)
  holed <- replace(x, runif(301 * 9) < outer(plogis(x$x4 - 4), 1:9 != 4), NA)
  fits <- list(
    resem_fit(x, pattern = ability_keys), resem_fit(x, pattern = ability_keys, orthogonal = TRUE),
    resem_fit(x, 3, nonzero = 9, seed = 1), resem_fit(cor(x), pattern = ability_keys, n_obs = 301),
    resem_fit(holed, pattern = ability_keys)
  )
  for (fit in fits) {
    # With missing cells, lavaan's SRMR counts the means too.
    compared <- setdiff(index_names, if (anyNA(fit$data)) "srmr")
    expected <- lavaan::fitMeasures(resem_cfa(fit), compared)
    expect_equal(unlist(glance(fit)[compared]), c(unclass(expected)), tolerance = 1e-3)
  }
})

test_that("the chi-square of the default model has its degrees of freedom as its mean", {
  for (share in c(0, 0.3)) {
    tests <- vapply(1:40, function(seed) {
      x <- simulated_items(500, 3, 4, reliability = 0.5, correlation = 0.3, seed = seed)
      x[withr::with_seed(seed, runif(length(x))) < share] <- NA
      unlist(glance(resem_fit(x, 3))[c("chisq", "df")])
    }, numeric(2))
    expect_equal(mean(tests[1, ]), mean(tests[2, ]), tolerance = 0.1)
  }
})

test_that("the largest residual is the pair that shares more than its factor", {
  x <- simulated_items(1000, 2, 6, reliability = 0.5)
  x[, c(2, 9)] <- x[, c(2, 9)] + 0.6 * withr::with_seed(1, rnorm(1000))
  fit <- resem_fit(x, 2)
  top <- summary(fit)$residuals[1, ]
  implied <- with(fit$common, all %*% phi %*% t(all))
  expect_identical(c(top$lhs, top$rhs), colnames(x)[c(2, 9)])
  expect_equal(top$residual, (cor(x) - implied)[2, 9])
  expect_match(printed_text(summary(fit)), paste("correlations:", top$lhs, "with", top$rhs))
})

test_that("indices that do not exist are NA, and unseen pairs have no degrees of freedom", {
  wide <- resem_fit(simulated_items(20, 2, 30), 2)
  expect_true(all(is.na(glance(wide)[index_names])))
  expect_no_match(printed_text(summary(wide)), "chi-square")
  x <- simulated_items(600, 1, 8, reliability = 0.5)
  x[1:300, 1:2] <- x[301:600, 3:4] <- NA
  expect_identical(glance(resem_fit(x, 1))$df, choose(8, 2) - 8 - 4)
})
