quiet_fit <- function(...) suppressWarnings(suppressMessages(resem_fit(..., seed = 1)))

# Columns of 1 and -1 that are exactly uncorrelated, so that all their eigenvalues tie.
orthogonal_items <- function(doublings) {
  Reduce(kronecker, rep(list(cbind(1, c(1, -1))), doublings))[, -1]
}

# Simulated data that are tiny, tied, of low rank, in extreme units or mostly missing.
degenerate_items <- function() {
  rows <- sample(c(3, 4, 8, 20, 54), 1)
  items <- sample(c(2, 3, 6, 14, 36), 1)
  low_rank <- matrix(rnorm(rows * 2), rows) %*% matrix(runif(2 * items), 2)
  x <- switch(sample(6, 1),
    matrix(rnorm(rows * items), rows),
    matrix(rbinom(rows * items, 1, 0.2), rows),
    low_rank,
    low_rank + 1e-7 * rnorm(rows * items),
    matrix(rnorm(rows * 3), rows)[, sample(3, items, TRUE)],
    orthogonal_items(4)[, rep_len(1:15, items)]
  )
  x <- switch(sample(5, 1, prob = c(6, 1, 1, 1, 1)), x, x * 1e-300, x * 1e307, x * 1e-315, x + 1e15)
  replace(x, runif(length(x)) < sample(c(0, 0.05, 0.3, 0.8), 1), NA)
}

# The value of `code`, or NULL if resem refuses it. Any other error fails the test.
unless_refused <- function(code) {
  tryCatch(suppressWarnings(suppressMessages(code)), resem_error = function(error) {
    if (inherits(error, "resem_error_internal")) stop(error)
  })
}

expect_finite <- function(x) expect_true(all(is.finite(unlist(x))))

test_that("degenerate data give finite results or a refusal, under every method", {
  set.seed(1)
  methods <- c(every_method(), list(list(lambda = 0), list(lambda = 5)))
  fitted <- 0
  for (case in 1:250) {
    x <- degenerate_items()
    count <- unless_refused(resem_factors(x, seed = 1))
    expect_finite(count[c("factors", "eigenvalues", "threshold")])
    factors <- sample(min(dim(x) - 1, 4), 1)
    fit <- unless_refused(fit_with(x, factors, sample(methods, 1)[[1]], seed = 1))
    if (is.null(fit)) next
    fitted <- fitted + 1
    expect_finite(fit[c("loadings", "weights", "phi", "loss", "center", "scale", "common")])
    expect_lte(fit$pev, fit$pev_pca + 1e-5)
    expect_finite(resem_tuning(fit))
    expect_finite(suppressMessages(predict(fit, x))[stats::complete.cases(x), ])
  }
  expect_gt(fitted, 125)
})

test_that("a few rows with holes, and more factors than the complete data have, are fitted", {
  set.seed(2)
  binary <- replace(matrix(rbinom(108, 1, 0.5), 3), runif(108) < 0.05, NA)
  # Three centred rows have two dimensions.
  expect_equal(quiet_fit(binary, 2)$pev_pca, 1, tolerance = 0.01)
  set.seed(2)
  low_rank <- matrix(rnorm(162), 54) %*% matrix(runif(42), 3)
  fit <- quiet_fit(replace(low_rank, runif(756) < 0.05, NA), 14, nonzero = 130)
  expect_equal(fit$pev, 1, tolerance = 0.01)
})

test_that("tied eigenvalues give the right components", {
  for (factors in 1:3) {
    fit <- quiet_fit(orthogonal_items(8), factors, method = "cardinality", orthogonal = TRUE)
    expect_equal(fit$pev_pca, factors / 255)
    expect_true(fit$converged)
  }
})

test_that("common loadings do not run off where the pattern leaves Phi open", {
  set.seed(2)
  fits <- replicate(60, quiet_fit(matrix(rnorm(240), 80), 3), simplify = FALSE)
  largest <- vapply(fits, function(fit) max(abs(fit$common$loadings)), 0)
  expect_lt(max(largest), 2)
  expect_false(all(vapply(fits, function(fit) fit$common$converged, NA)))
})

test_that("an indefinite matrix gives a finite common model", {
  set.seed(1)
  for (case in 1:20) {
    r <- diag(12)
    r[upper.tri(r)] <- sample(c(-1, 0, 1), 66, TRUE)
    fit <- quiet_fit(r + t(r) - diag(12), 2, n_obs = 50)
    expect_finite(fit$common)
    expect_lte(max(abs(fit$common$loadings)), 3)
  }
})

test_that("units change nothing, until doubles cannot hold the differences", {
  set.seed(1)
  x <- as.matrix(ability_tests())
  x[runif(length(x)) < 0.1] <- NA
  plain <- quiet_fit(x, 3)
  for (unit in c(1e-300, 1e300)) {
    expect_equal(quiet_fit(x * unit, 3)$loadings, plain$loadings, tolerance = 1e-6)
  }
  expect_true(quiet_fit(round(x) + 1e15, 3)$converged)
  for (unit in c(1e-315, 1e307)) {
    expect_error(quiet_fit(x * unit, 3), "too large or too small", class = "resem_error_estimation")
  }
})
