test_that("degenerate data give stage 2, a CFA and resamples, or a refusal", {
  set.seed(1)
  answered <- 0
  for (case in 1:120) {
    x <- degenerate_items()
    fit <- unless_refused(resem_fit(x, sample(min(dim(x) - 1, 3), 1), seed = 1))
    if (is.null(fit)) next
    others <- data.frame(
      y = rnorm(nrow(x)) * sample(c(1, 1, 1e-200, 1e200, 0), 1), g = gl(2, 1, nrow(x))
    )
    model <- sample(list(y ~ ., f1 ~ y, y ~ f1 * g, "y ~ f1"), 1)[[1]]
    correct <- case %% 3 > 0
    # lavaan prints a table before it refuses a variable without variance.
    utils::capture.output(results <- list(
      unless_refused(resem_structural(fit, model, others, correct = correct)),
      unless_refused(resem_bootstrap(fit, model, 4, data = others, correct = correct, seed = 1)),
      unless_refused(resem_bootstrap(fit, times = 4, type = "parametric", seed = 1)),
      unless_refused(resem_stability(fit, 4, type = "subsample", seed = 1)),
      if (case %% 10 == 0) unless_refused(resem_cfa(fit))
    ))
    answered <- answered + sum(lengths(results) > 0)
  }
  expect_gt(answered, 100)
})

test_that("factors that have too few items between them are refused by name", {
  set.seed(1)
  fit <- suppressWarnings(resem_fit(as.data.frame(matrix(rnorm(540), 60)), 5, nonzero = 20))
  expect_error(
    resem_structural(fit, y ~ ., data.frame(y = rnorm(60))), "two items of its own",
    class = "resem_error_uncorrectable"
  )
})

test_that("a covariate with many levels gives what lm() does, when the items have no error", {
  set.seed(1)
  simulated <- resem_simulate(900, 2, 4, reliability = 0.99, seed = 1)
  fit <- resem_fit(simulated$data, 2, seed = 1)
  others <- data.frame(y = simulated$outcome, g = gl(150, 1, 900))
  plain <- stats::lm(y ~ f1 + g, cbind(others, predict(fit)))
  expect_equal(coef(resem_structural(fit, y ~ f1 + g, others)), coef(plain), tolerance = 0.01)
})
