quiet_fit <- function(...) without_notes(resem_fit(..., seed = 1))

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
    expect_finite(c(fit[c("loadings", "weights", "loss", "center", "scale")], working_model(fit)))
    expect_true(!anyNA(fit$phi) || "unidentified" %in% fit$diagnostics$kind)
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
  low_rank[runif(756) < 0.05] <- NA
  expect_equal(quiet_fit(low_rank, 6, nonzero = 60)$pev, 1, tolerance = 0.01)
  expect_error(quiet_fit(low_rank, 14, nonzero = 130), class = "resem_error_rank")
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

test_that("a slightly indefinite matrix is fitted, and an impossible one is named as the cause", {
  set.seed(1)
  x <- simulated_items(30, 3, 5, reliability = 0.6)
  pairwise <- stats::cor(replace(as.matrix(x), runif(450) < 0.2, NA), use = "pairwise")
  expect_lt(min(eigen(pairwise)$values), 0)
  expect_finite(quiet_fit(pairwise, 3, n_obs = 30)$common)
  for (case in 1:20) {
    r <- diag(12)
    r[upper.tri(r)] <- sample(c(-1, 0, 1), 66, TRUE)
    fit <- tryCatch(quiet_fit(r + t(r) - diag(12), 2, n_obs = 50), resem_error = conditionMessage)
    if (is.character(fit)) expect_match(fit, "negative eigenvalue") else expect_finite(fit$common)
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
