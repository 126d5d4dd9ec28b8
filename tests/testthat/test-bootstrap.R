test_that("cases give the sandwich's standard errors, and normal data those of lm()", {
  fit <- stage2_fit(stage2_data(600, 0.05))
  for (correct in c(TRUE, FALSE)) {
    analytic <- tidy(resem_structural(fit, y ~ a + b + age, correct = correct))
    type <- if (correct) "cases" else "parametric"
    resampled <- resem_bootstrap(fit, y ~ a + b + age, 500, type, correct = correct, seed = 1)
    table <- tidy(resampled)[1:4, ]
    expect_identical(table$estimate, analytic$estimate)
    expect_within(table$std.error / analytic$std.error, rep(1, 4), 0.13)
    bias <- colMeans(resampled$draws)[1:4] - table$estimate
    expect_within(bias / table$std.error, rep(0, 4), 0.3)
  }
})

test_that("factors are matched, whatever their order and direction in a sample", {
  loadings <- diag(3) %x% c(0.7, -0.7, 0.7, -0.7)
  simulated <- resem_simulate(300, loadings = loadings, correlation = 0.4, seed = 1)
  fit <- resem_fit(simulated$data, 3, seed = 1)
  resampled <- resem_bootstrap(fit, times = 100, seed = 1)
  table <- tidy(resampled)
  expect_equal(table$estimate[table$component == "loading"], c(fit$loadings))
  expect_true(all(table$conf.low <= table$estimate & table$estimate <= table$conf.high))
  expect_lt(max(table$std.error), 0.1)
  expect_gt(min(resampled$congruence), 0.9)
  quantiles <- apply(resampled$draws, 2, quantile, c(0.1, 0.9), type = 6)
  expect_equal(unname(confint(resampled, level = 0.8)), unname(t(quantiles)))
  expect_equal(table$std.error, unname(sqrt(diag(vcov(resampled)))))
  expect_output(print(resampled, n = 5), "0 of 100 failed.*largest 5 of 12")
})

test_that("without the correction, the draws centre on the scores' own paths", {
  fit <- stage2_fit(stage2_data(2000, 0.3))
  resampled <- resem_bootstrap(fit, y ~ a, 60, correct = FALSE, seed = 1)
  terms <- c("a", "cor(a, b)")
  expect_within(colMeans(resampled$draws[, terms]), coef(resampled)[terms], 0.008)
})

test_that("a column that becomes constant does not fail", {
  data <- stage2_data(100)
  data$x4 <- c(1, rep(0, 99))
  data$rare <- seq_len(100) == 2
  resampled <- resem_bootstrap(stage2_fit(data), y ~ a + rare, 40, seed = 1)
  expect_identical(resampled$failed, 0L)
  expect_true(any(resampled$draws[, "a=~x4"] == 0))
  expect_true(anyNA(resampled$draws[, "rareTRUE"]))
  expect_false(anyNA(confint(resampled)))
})

test_that("failed samples are counted and reported", {
  data <- stage2_data(100)
  data$once <- c(1, rep(0, 99))
  for (model in c(once ~ a, y ~ a + I(once == 0))) {
    expect_warning(
      resampled <- resem_bootstrap(stage2_fit(data), model, 40, seed = 1),
      class = "resem_warning_resamples"
    )
    expect_gt(resampled$failed, 5)
    expect_identical(nrow(resampled$draws), 40L - resampled$failed)
  }
  aliased <- resem_bootstrap(stage2_fit(data), y ~ a + age + I(2 * age), 5, seed = 1)
  expect_identical(names(which(is.na(colSums(aliased$draws)))), "I(2 * age)")
})

test_that("the seed alone decides the result", {
  fit <- stage2_fit()
  run <- function(threads, seed = 1) {
    resem_bootstrap(fit, y ~ a, 12, seed = seed, control = resem_control(threads = threads))
  }
  withr::local_seed(1)
  before <- .Random.seed
  expect_identical(run(1), run(3))
  expect_identical(.Random.seed, before)
  expect_false(identical(run(1)$draws, run(1, seed = 2)$draws))
})

test_that("the parametric scheme serves a covariance matrix and wide data", {
  data <- stage2_data()
  fit <- stage2_fit(cov(data[1:12]), n_obs = 400)
  expect_refusal(resem_bootstrap(fit), "covariance", "parametric")
  from_moments <- resem_bootstrap(fit, NULL, 20, "parametric", seed = 1)
  from_rows <- resem_bootstrap(stage2_fit(data), NULL, 20, "parametric", seed = 1)
  expect_equal(from_moments$draws, from_rows$draws, tolerance = 1e-4)
  wide <- resem_fit(resem_simulate(40, 2, 50, seed = 1)$data, 2, seed = 1)
  expect_gt(min(resem_bootstrap(wide, NULL, 20, "parametric", seed = 1)$congruence), 0.9)
  expect_refusal(resem_bootstrap(stage2_fit(data), y ~ a * age, 5, "parametric"), "model", "a:age")
})

test_that("with imputed data, the draws vary between the imputations too", {
  skip_if_not_installed("mice")
  data <- stage2_data(200)
  data$y[1:120] <- NA
  fit <- stage2_fit(mice::mice(data, 10, maxit = 1, printFlag = FALSE, seed = 1))
  resampled <- tidy(resem_bootstrap(fit, y ~ a, 300, seed = 1))
  pooled <- tidy(resem_structural(fit, y ~ a))
  expect_within(resampled$std.error[1:2] / pooled$std.error, c(1, 1), 0.2)
})
