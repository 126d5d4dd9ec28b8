test_that("stability tells real loadings from noise", {
  loadings <- rbind(diag(2) %x% rep(0.75, 4), cbind(c(0.2, 0.25, 0.3, 0), 0))
  simulated <- resem_simulate(300, loadings = loadings, seed = 1)
  fit <- resem_fit(simulated$data, 2, seed = 1)
  order <- resem_recovery(fit, simulated)$order
  for (type in c("cases", "subsample", "parametric")) {
    stability <- resem_stability(fit, 60, type = type, seed = 1)
    frequency <- stability$frequency[, order]
    expect_true(all(frequency[loadings == 0.75] == 1))
    expect_lt(max(frequency[loadings == 0]), 0.3)
    expect_true(any(frequency[9:11, 1] > 0.1 & frequency[9:11, 1] < 0.9))
    expect_identical(tidy(stability)$selected, c(stability$frequency) >= 0.8)
  }
  expect_output(print(stability, n = 3), "0 of 60 failed.*tidy\\(\\) lists all 24")
})

test_that("stability counts what the bootstrap selects", {
  fit <- resem_fit(stage2_data(80)[1:12], 3, nonzero = 14, seed = 1)
  stability <- resem_stability(fit, 30, seed = 1)
  draws <- resem_bootstrap(fit, times = 30, seed = 1)$draws[, tidy(stability)$term]
  expect_equal(tidy(stability)$frequency, unname(colMeans(draws != 0)))
  expect_equal(sum(stability$frequency), 14)
})

test_that("bad arguments get classed errors", {
  expect_refusal(resem_stability(1), "argument", "resem_fit()")
  expect_refusal(resem_stability(stage2_fit(), 0), "argument", "times")
  expect_refusal(resem_stability(stage2_fit(), treshold = 1), "argument", "treshold")
})
