# Simulated: four of twelve covariates predict a factor.
simulated_mimic <- withr::with_seed(1, {
  x <- matrix(stats::rnorm(400 * 12), 400)
  y <- drop(x[, 1:4] %*% rep(0.5, 4) + stats::rnorm(400)) + matrix(stats::rnorm(400 * 3), 400)
  data.frame(y = y, x = x)
})
model <- c("f =~ y.1 + y.2 + y.3", paste("f ~", paste0("x.", 1:12, collapse = " + ")))
fit <- resem_ml(model, simulated_mimic, n_lambda = 20)
truth <- 1:12 <= 4

test_that("the true predictors are stable, with fewer false ones than in one fit", {
  for (type in c("cases", "subsample")) {
    stable <- resem_stability(fit, type = type, seed = 1)
    expect_true(all(tidy(stable)$frequency[truth] == 1))
    expect_lt(sum(tidy(stable)$selected), sum(coef(fit)[3:14] != 0))
    expect_identical(stable$failed, 0L)
    expect_equal(tidy(stable)$frequency, unname(apply(stable$frequencies, 1, max)))
  }
  refitted <- grep("f~x", names(lavaan::coef(resem_refit(stable))), value = TRUE)
  expect_identical(refitted, tidy(stable)$term[tidy(stable)$selected])
})

test_that("frequencies agree with a bootstrap written in R", {
  stable <- resem_stability(fit, times = 1000, lambda = 0.08, seed = 1)
  kept <- withr::with_seed(1, replicate(100, {
    rows <- sample(400, replace = TRUE)
    coef(resem_ml(model, simulated_mimic[rows, ], lambda = 0.08))[3:14] != 0
  }))
  expect_lt(max(abs(rowMeans(kept) - tidy(stable)$frequency)), 0.15)
})

test_that("the threshold is tuned by the criterion of the refit", {
  stable <- resem_stability(fit, times = 50, threshold = "aic", seed = 1)
  expect_equal(min(stable$tuning$aic), lavaan::fitMeasures(resem_refit(stable), "aic")[[1]])
})

test_that("missing data are handled by FIML or by imputation", {
  data <- simulated_mimic
  data$y.2[data$y.1 > 0.5] <- NA
  gappy <- resem_ml(model, data, missing = "fiml", n_lambda = 15)
  for (impute in c(FALSE, TRUE)) {
    stable <- resem_stability(gappy, times = 50, impute = impute, threshold = 0.95, seed = 1)
    expect_identical(tidy(stable)$selected, truth)
  }
  expect_error(resem_stability(fit, impute = TRUE), "fiml", class = "resem_error_argument")
})

test_that("factors keep their places when every loading is penalized", {
  model <- every_loading(c("f1", "f2", "f3"), paste0("x", 1:9))
  rotated <- resem_ml(model, holzinger(), std.lv = TRUE, penalize = "loadings", n_lambda = 15)
  frequency <- tidy(resem_stability(rotated, times = 30, seed = 1))$frequency
  expect_gt(min(frequency[abs(coef(rotated)[1:27]) > 0.45]), 0.9)
  # If factors changed places, the large loadings would be no more frequent than the zeros.
  expect_lt(max(frequency[coef(rotated)[1:27] == 0]), 0.9)
})

test_that("threads and workers change nothing", {
  run <- function(threads) {
    control <- resem_control(threads = threads, progress = FALSE)
    resem_stability(fit, times = 10, seed = 5, control = control)$frequencies
  }
  expected <- run(1)
  expect_identical(run(2), expected)
  skip_if_not_installed("future")
  skip_on_cran()
  previous <- future::plan("multisession", workers = 2)
  withr::defer(future::plan(previous))
  expect_identical(run(1), expected)
})

test_that("a fit that selects nothing is refused", {
  ridge <- resem_ml(model, simulated_mimic, penalty = "ridge", lambda = 1)
  expect_error(resem_stability(ridge), "zeros", class = "resem_error_argument")
  expect_error(resem_stability(fit, threshold = 2), "threshold", class = "resem_error_argument")
  expect_refusal(resem_stability(fit, type = "parametric"), "argument", '"cases"')
})

test_that("the bootstrap is a draw of cases", {
  drawn <- function(type) resem_stability(fit, 4, type = type, seed = 1)
  expect_identical(drawn("bootstrap"), drawn("cases"))
})
