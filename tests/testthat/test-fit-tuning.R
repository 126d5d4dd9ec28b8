test_that("the curve has every count, and peaks at the tuned fit", {
  x <- ability_tests()
  for (orthogonal in c(TRUE, FALSE)) {
    fit <- resem_fit(x, 3, method = "cardinality", orthogonal = orthogonal, seed = 1)
    curve <- resem_tuning(fit)
    expect_identical(curve$nonzero, 3:27)
    expect_equal(curve$index, fit$pev_pca * curve$pev * (1 - curve$nonzero / 27))
    expect_equal(unlist(curve[curve$chosen, 1:3]), unlist(fit[c("nonzero", "pev", "index")]))
    expect_true(all(diff(curve$pev) > -1e-6))
    expect_equal(curve$pev[25], fit$pev_pca, tolerance = 1e-6)
  }
  two_step <- resem_fit(x, 3, method = "two_step", seed = 1)
  expect_identical(with(resem_tuning(two_step), nonzero[chosen]), two_step$selection$nonzero)
})

test_that("the LASSO's curve runs from lambda_max to nearly no penalty", {
  for (unshrink in c(TRUE, FALSE)) {
    fit <- resem_fit(ability_tests(), 3, method = "lasso", unshrink = unshrink, seed = 1)
    curve <- resem_tuning(fit)
    expect_identical(curve$lambda[curve$chosen], fit$lambda)
    expect_equal(max(curve$index), fit$index, tolerance = 1e-6)
    expect_true(curve$nonzero[1] <= 3 && curve$nonzero[2] > 3 && max(curve$nonzero) > 18)
  }
})

test_that("the LASSO's curve has no gaps, and peaks at the chosen penalty", {
  for (seed in 1:30) {
    x <- simulated_items(30, 4, 4, reliability = 0.4, correlation = 0.3, seed = seed)
    lasso <- function(...) {
      suppressWarnings(resem_fit(x, 4, method = "lasso", unshrink = seed %% 2 == 0, ..., seed = 1))
    }
    fit <- lasso()
    curve <- resem_tuning(fit)
    # The grid has every hundredth of 2N, the penalty that leaves nothing.
    hundredths <- round(100 * curve$lambda / (2 * 30), 6)
    expect_true(all(seq_len(max(hundredths)) %in% hundredths))
    expect_identical(curve$lambda[curve$chosen], fit$lambda)
    expect_equal(max(curve$index), fit$index)
  }
})

test_that("no given penalty has a higher index than the tuned one", {
  x <- ability_tests()
  lasso <- function(...) suppressWarnings(resem_fit(x, 3, method = "lasso", ..., seed = 1))
  given <- vapply(2 * nrow(x) * (1:80) / 100, function(lambda) lasso(lambda = lambda)$index, 0)
  expect_equal(lasso()$index, max(given))
})

test_that("a long curve is thinned", {
  fit <- resem_fit(simulated_items(30, 2, 300), 2, method = "cardinality", seed = 1)
  curve <- resem_tuning(fit)
  expect_identical(c(nrow(curve), range(curve$nonzero)), c(301L, 2L, 1200L))
})
