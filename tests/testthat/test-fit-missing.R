with_holes <- function(x, chance, columns = seq_len(ncol(x))) {
  x[, columns][withr::with_seed(2, runif(nrow(x) * length(columns))) < chance] <- NA
  x
}

test_that("with a fifth missing at random, the estimates are near the complete data's", {
  x <- simulated_items(5000, 3, 6, reliability = 0.5, correlation = 0.3, cross_loading = 0.5)
  by_chance <- with_holes(x, 0.2)
  by_first_item <- with_holes(x, plogis(2 * scale(x[, 1])[, 1] - 2.2), 2:18)
  for (arguments in every_method()[c(1, 7)]) {
    complete <- fit_with(x, 3, arguments, seed = 1)
    for (holed in list(by_chance, by_first_item)) {
      fit <- fit_with(holed, 3, arguments, seed = 1)
      expect_lt(loading_gap(fit$loadings, complete$loadings), 0.03)
      expect_lt(max(abs(fit$center - complete$center) / complete$scale), 0.03)
      expect_equal(fit$phi, cor(fit$scores))
      expect_equal(predict(fit, holed), fit$scores)
    }
  }
})

test_that("the estimates agree with lavaan's full-information ones", {
  x <- simulated_items(2000, 1, 6, reliability = 0.5)
  x <- as.data.frame(with_holes(x, plogis(3 * scale(x[, 1])[, 1]), 2:4))
  fit <- resem_fit(x, 1, seed = 1)
  lavaan <- lavaan::cfa(paste("f =~", paste(names(x), collapse = "+")), x, missing = "ml")
  expect_lt(max(abs(fit$common$loadings - lavaan::lavInspect(lavaan, "std")$lambda)), 0.01)
  expect_lt(max(abs(fit$center - lavaan::lavInspect(lavaan, "est")$nu)), 0.02)
})

test_that("loadings do not shrink when J > N and no row is complete", {
  simulated <- resem_simulate(60, 3, 100, reliability = 0.6, seed = 1)
  x <- as.matrix(simulated$data[1:300])
  holed <- with_holes(x, 0.3)
  expect_false(any(complete.cases(holed)))
  complete <- resem_fit(x, 3, seed = 1)
  fit <- resem_fit(holed, 3, seed = 1)
  expect_gt(resem_recovery(fit, simulated)$pl, 0.98)
  expect_equal(fit$pev, complete$pev, tolerance = 0.02)
  expect_gt(min(apply(abs(cor(fit$scores, complete$scores)), 1, max)), 0.99)
})

test_that("items that were never asked together still get their loadings", {
  x <- simulated_items(3000, 1, 6, reliability = 0.5)
  complete <- resem_fit(x, 1, seed = 1)
  x[1:1500, 1:2] <- NA
  x[1501:3000, 5:6] <- NA
  expect_lt(loading_gap(resem_fit(x, 1, seed = 1)$loadings, complete$loadings), 0.03)
})

test_that("a missing cell is scored at its conditional mean, and an empty row not at all", {
  x <- ability_tests()
  fit <- resem_fit(x, 3, seed = 1)
  sigma <- with(fit$common, all %*% phi %*% t(all) + diag(uniqueness))
  row <- (unlist(x[1, ]) - fit$center) / fit$scale
  gone <- c(2, 7, 9)
  row[gone] <- sigma[gone, -gone] %*% solve(sigma[-gone, -gone], row[-gone])
  x[1, gone] <- NA
  x[2, ] <- NA
  scores <- predict(fit, x[1:2, ])
  expect_equal(scores[1, ], drop(row %*% fit$weights))
  expect_identical(unname(scores[2, ]), rep(NA_real_, 3))
})

test_that("empty rows change nothing, in either shape", {
  for (x in both_shapes()) {
    for (data in list(x, with_holes(x, 0.1))) {
      padded <- suppressMessages(resem_fit(rbind(NA, data, NA), 3, seed = 1))
      fit <- resem_fit(data, 3, seed = 1)
      expect_equal(padded$loadings, fit$loadings, tolerance = 1e-5)
      expect_identical(nobs(padded), nrow(x))
    }
  }
})
