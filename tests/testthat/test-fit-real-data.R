# The reference values are the best of 30 to 3000 random starts of the paper's algorithm, and, for
# correlated factors, the best on the path of the authors' R package, seafar.

reaches_references <- function(x, factors, pca, index, orthogonal, correlated, seeds) {
  fit <- function(...) suppressMessages(resem_fit(x, factors, ...))
  for (seed in seeds) {
    tuned <- fit(method = "cardinality", orthogonal = TRUE, seed = seed)
    testthat::expect_equal(tuned$pev_pca, pca, tolerance = 2e-6)
    testthat::expect_gt(tuned$index, 0.9995 * index)
    fixed <- fit(nonzero = orthogonal[1], orthogonal = TRUE, seed = seed)
    testthat::expect_gt(fixed$pev, 0.9995 * orthogonal[2])
    testthat::expect_gte(round(fit(nonzero = correlated[1], seed = seed)$pev, 4), correlated[2])
  }
}

test_that("the search reaches the best known optima on questionnaires", {
  bfi <- na.omit(package_data("bfi", "psych")[1:25])
  reaches_references(bfi, 5, 0.537176, 0.2018747, c(25, 0.468870), c(24, 0.4910), 1:20)
  big5 <- package_data("big5", "qgraph")
  reaches_references(big5, 5, 0.247455, 0.0382289, c(240, 0.192063), c(266, 0.2026), 1:3)
})

test_that("the search reaches the best known optima on expression data", {
  golub <- t(package_data("golub", "multtest"))
  reaches_references(golub, 3, 0.316547, 0.0549833, c(1500, 0.181379), c(2687, 0.2443), 1:2)
  skip_on_cran()
  bladder <- package_data("bladderdata", "bladderbatch", "bladderEset")
  reaches_references(bladder, 3, 0.529709, 0.157706, c(10000, 0.289116), c(20938, 0.4405), 1)
})

test_that("the default finds the scales of bfi, under any seed", {
  bfi <- package_data("bfi", "psych")[1:25]
  scale <- rep(1:5, each = 5)
  for (x in list(bfi, na.omit(bfi))) {
    fits <- lapply(1:5, function(seed) resem_fit(x, 5, seed = seed))
    main <- max.col(abs(fits[[1]]$loadings))
    expect_identical(match(main, unique(main)), scale)
    for (fit in fits) expect_equal(fit$loadings, fits[[1]]$loadings, tolerance = 1e-4)
  }
  for (one in 1:5) expect_identical(resem_fit(bfi[scale == one], 1, seed = 1)$nonzero, 5L)
})

test_that("the default gives Holzinger's x9 two factors, and each test its own", {
  fit <- resem_fit(ability_tests(), 3, seed = 1)
  expect_equal(max(coef(fit)["x2", ]), 0.46, tolerance = 0.1)
  expect_equal(max(coef(fit, common = FALSE)["x2", ]), 0.7, tolerance = 0.05)
  main <- max.col(abs(fit$loadings))
  expect_identical(match(main, unique(main)), rep(1:3, each = 3))
  expect_setequal(which(fit$loadings["x9", ] != 0), main[c(1, 9)])
})

test_that("the factors of bfi correlate alike in any half of the people", {
  bfi <- package_data("bfi", "psych")[1:25]
  set.seed(10)
  halves <- replicate(30, resem_fit(bfi[sample(2800, 1400), ], psych::bfi.keys)$common$phi)
  expect_lt(max(apply(halves, 1:2, sd)), 0.055)
})

test_that("stage 2 has the factors of the fit, with their small loadings", {
  bfi <- package_data("bfi", "psych")
  fit <- resem_fit(bfi[1:25], psych::bfi.keys)
  paths <- coef(resem_structural(fit, agree ~ extraversion))
  expect_equal(paths[["extraversion"]], fit$common$phi["agree", "extraversion"], tolerance = 0.03)
  # Without them, the factors would have to correlate more.
  strict <- resem_fit(bfi[1:25], pattern = fit$loadings != 0)
  expect_gt(strict$common$phi["agree", "extraversion"], paths[["extraversion"]] + 0.05)
})
