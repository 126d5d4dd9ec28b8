from_start <- function(data, start, iterations, ...) {
  control <- resem_control(start = start, max_iterations = iterations)
  suppressWarnings(resem_fit(data, ncol(start), ..., control = control))
}

test_that("each iteration is the paper's, and the loss never rises", {
  withr::local_seed(1)
  for (x in both_shapes()) {
    y <- standardize(x)
    start <- matrix(rnorm(3 * ncol(x)), ncol(x))
    lambda <- 0.3 * nrow(x)
    losses <- sapply(1:6, function(iterations) {
      count <- from_start(x, start, iterations, nonzero = ncol(x), orthogonal = TRUE)
      expected <- paper_cardinality(y, start, ncol(x), iterations)
      expect_lt(loading_gap(count$loadings, expected), 1e-9)
      expect_equal(count$loss, paper_loss(y, paper_orthogonal_scores(y, expected), expected))

      lasso <- from_start(x, start, iterations, lambda = lambda, unshrink = FALSE)
      expected <- paper_lasso(y, start, lambda, iterations)
      expect_lt(loading_gap(lasso$loadings, expected), 1e-7)
      expect_equal(lasso$loss, paper_loss(y, paper_scores(y, expected), expected, lambda))

      c(count$loss, lasso$loss, from_start(x, start, iterations, nonzero = ncol(x))$loss)
    })
    expect_true(all(diff(t(losses)) <= 1e-9))
  }
})

test_that("the LASSO meets its optimality conditions, with free loadings unpenalized", {
  for (x in both_shapes()) {
    pattern <- matrix(NA, ncol(x), 3)
    pattern[1, ] <- c(TRUE, TRUE, FALSE)
    lambda <- 0.4 * nrow(x)
    fit <- resem_fit(x, lambda = lambda, pattern = pattern, unshrink = FALSE, seed = 1)
    slope <- 2 * crossprod(standardize(x) - tcrossprod(fit$scores, fit$loadings), fit$scores)
    kept <- is.na(pattern) & fit$loadings != 0
    expect_lt(max(abs(slope[kept] - lambda * sign(fit$loadings[kept]))), 1e-4 * lambda)
    expect_lte(max(abs(slope[is.na(pattern) & !kept])), lambda)
    expect_lt(max(abs(slope[1, 1:2])), 1e-4 * lambda)
    expect_identical(fit$loadings[1, 3], 0)
    expect_lt(max(abs(fit$scores - paper_scores(standardize(x), fit$loadings))), 1e-6)
  }
})

test_that("with nothing zero, the fit is PCA", {
  for (x in both_shapes()) {
    pca <- prcomp(standardize(x), rank. = 3)
    pev <- sum(pca$sdev[1:3]^2) / sum(pca$sdev^2)
    all <- 3 * ncol(x)
    ways <- list(list(lambda = 0), list(nonzero = all), list(nonzero = all, orthogonal = TRUE))
    for (dense in ways) {
      fit <- fit_with(x, 3, dense, seed = 1)
      expect_equal(c(fit$pev, fit$pev_pca, fit$index), c(pev, pev, 0))
      expect_lt(max(abs(fitted(fit, TRUE) - tcrossprod(pca$x, pca$rotation))), 1e-4)
    }
  }
})

test_that("nine correlated loadings give each block's first component", {
  x <- ability_tests()
  expected <- matrix(0, 9, 3)
  for (q in 1:3) {
    block <- 3 * q - 2:0
    first <- eigen(cor(x[block]))
    expected[block, q] <- abs(first$vectors[, 1]) * sqrt(first$values[1])
  }
  expect_equal(round(rowSums(expected), 3), c(774, 695, 800, 901, 908, 896, 774, 834, 748) / 1000)
  for (arguments in list(
    list(nonzero = 9), list(nonzero = c(3, 3, 3)), list(method = "lasso", nonzero = 9),
    list(pattern = expected != 0)
  )) {
    fit <- fit_with(x, 3, arguments, seed = 1)
    expect_lt(loading_gap(coef(fit, common = FALSE), expected), 1e-5)
  }
})

test_that("every method's fields describe its loadings and scores", {
  for (x in both_shapes()) {
    y <- standardize(x)
    for (arguments in every_method()) {
      for (factors in c(1, 3)) {
        fit <- fit_with(x, factors, arguments, seed = 1)
        left <- colSums((y - tcrossprod(fit$scores, coef(fit, common = FALSE)))^2) / nrow(x)
        expect_true(fit$converged)
        expect_equal(crossprod(fit$scores) / nrow(x), fit$phi)
        expect_equal(fit$communalities, 1 - left)
        expect_equal(c(fit$pev, sum(fit$variance)), rep(1 - mean(left), 2))
        expect_equal(fit$index, fit$pev_pca * fit$pev * mean(fit$loadings == 0))
        expect_identical(fit$nonzero, sum(fit$loadings != 0))
        expect_identical(fit$common$loadings != 0, fit$loadings != 0)
        expect_true(all(colSums(fit$loadings) > 0) && !is.unsorted(-fit$variance))
        expect_true(!fit$settings$orthogonal || max(abs(fit$phi - diag(factors))) < 1e-10)
      }
    }
  }
})

test_that("the tuned count is the best of all counts", {
  x <- ability_tests()
  for (orthogonal in c(TRUE, FALSE)) {
    index <- function(...) resem_fit(x, 3, ..., orthogonal = orthogonal, seed = 1)$index
    expect_equal(index(method = "cardinality"), max(sapply(3:26, function(n) index(nonzero = n))))
  }
})

test_that("one factor's best items are those that an exhaustive search finds", {
  x <- ability_tests()
  for (count in c(2, 4, 6)) {
    best <- max(combn(9, count, function(items) eigen(cor(x[items]))$values[1]))
    expect_equal(resem_fit(x, 1, nonzero = count, seed = 1)$pev, best / 9)
  }
})

test_that("counts are met exactly, by factor too, and with tied items", {
  x <- ability_tests()
  twice <- cbind(x, copy = x$x4)
  for (orthogonal in c(TRUE, FALSE)) {
    fit <- resem_fit(x, nonzero = c(a = 2, b = 5, c = 3), orthogonal = orthogonal, seed = 1)
    expect_identical(colSums(fit$loadings != 0), c(a = 2, b = 5, c = 3))
    for (count in 3:12) {
      fit <- suppressMessages(
        resem_fit(twice, 3, nonzero = count, orthogonal = orthogonal, seed = 1)
      )
      expect_identical(fit$nonzero, count)
      expect_true(all(colSums(fit$loadings != 0) > 0))
    }
  }
})

test_that("the two-step method is the LASSO at the count that the index chose", {
  for (x in both_shapes()) {
    fit <- resem_fit(x, 3, method = "two_step", seed = 1)
    first <- resem_fit(x, 3, method = "cardinality", orthogonal = TRUE, seed = 1)
    expect_identical(c(fit$nonzero, fit$selection$nonzero), rep(first$nonzero, 2))
    again <- resem_fit(x, 3, lambda = fit$lambda, seed = 2)
    expect_lt(loading_gap(again$loadings, fit$loadings), 1e-4)
  }
})

test_that("the oracle reports a count that it cannot reach", {
  x <- ability_tests()
  pairs <- cbind(x, stats::setNames(x, paste0("copy", 1:9)))
  expect_warning(
    fit <- suppressMessages(resem_fit(pairs, 3, method = "lasso", nonzero = 19, seed = 1)),
    class = "resem_warning_count"
  )
  expect_true(fit$nonzero %in% c(18, 20))
})

test_that("empty and merged factors give no NaN", {
  x <- ability_tests()
  numbers <- function(fit) unlist(fit[c("loadings", "scores", "phi", "pev", "index", "common")])
  expect_warning(
    fit <- resem_fit(x, 3, lambda = 1e4, seed = 1),
    class = "resem_warning_empty_factor"
  )
  expect_true(all(is.finite(numbers(fit))) && all(fit$scores == 0) && fit$pev == 0)
  same <- cbind(1:9 == 1, 1:9 == 1, 1:9 > 3)
  for (orthogonal in c(TRUE, FALSE)) {
    fit <- suppressWarnings(resem_fit(x, pattern = same, orthogonal = orthogonal, seed = 1))
    expect_true(all(is.finite(numbers(fit))))
  }
  for (arguments in every_method()) {
    expect_true(all(is.finite(numbers(suppressWarnings(fit_with(x, 9, arguments, seed = 1))))))
  }
})

test_that("a seed fixes every bit on any number of threads, and leaves R's generator alone", {
  wide <- simulated_items(30, 3, 1500, reliability = 0.4)
  tall <- simulated_items(6000, 3, 10, reliability = 0.4)
  tall[seq(1, length(tall), by = 7)] <- NA
  fields <- c("loadings", "scores", "phi", "loss", "common", "starts_at_best")
  withr::local_seed(1)
  before <- .Random.seed
  for (x in list(wide, tall)) {
    for (arguments in every_method()[c(1, 3)]) {
      on <- function(n) fit_with(x, 3, arguments, seed = 5, control = resem_control(threads = n))
      expect_identical(on(1)[fields], on(2)[fields])
    }
  }
  expect_identical(.Random.seed, before)
  drawn <- function() withr::with_seed(2, resem_fit(ability_tests(), 3)$seed)
  expect_identical(drawn(), drawn())
})

test_that("units, signs and the order of rows do not matter, nor having only the correlations", {
  x <- as.matrix(ability_tests())
  fit <- resem_fit(x, 3, seed = 1)
  units <- c(1e-200, 1e150, -1, rep(1, 6))
  changed <- x[301:1, ] * rep(units, each = 301) + rep(c(0, 0, 0, 1e9, rep(0, 5)), each = 301)
  expect_lt(loading_gap(resem_fit(changed, 3, seed = 1)$loadings * sign(units), fit$loadings), 1e-5)
  expect_equal(resem_fit(cov(x), 3, n_obs = 301, seed = 1)$loadings, fit$loadings, tolerance = 1e-5)
})

test_that("a fit that runs out of iterations says so", {
  control <- resem_control(max_iterations = 2, starts = 7)
  expect_warning(
    fit <- resem_fit(ability_tests(), 3, lambda = 50, seed = 1, control = control),
    class = "resem_warning_convergence"
  )
  expect_identical(fit[c("converged", "starts")], list(converged = FALSE, starts = 7L))
})

test_that("awkward data give a finite fit or a classed error, by every method", {
  withr::local_seed(3)
  refused <- 0
  for (case in 1:150) {
    rows <- sample(c(5, 12, 60), 1)
    items <- sample(c(3, 6, 25), 1)
    factors <- sample(min(rows - 1, items, 5), 1)
    x <- matrix(rnorm(rows * 3), rows) %*% matrix(rnorm(3 * items), 3) +
      sample(c(1, 1e-3), 1) * rnorm(rows * items)
    x[, items] <- if (case %% 4 == 0) x[, 1] else x[, items]
    x[runif(length(x)) < sample(c(0, 0, 0.4), 1)] <- NA
    methods <- c(every_method(), list(list(nonzero = items * factors - 1), list(lambda = 5)))
    arguments <- methods[[case %% 9 + 1]]
    fit <- tryCatch(
      suppressWarnings(suppressMessages(fit_with(x, factors, arguments, seed = 1))),
      resem_error = identity
    )
    if (inherits(fit, "error")) {
      expect_false(inherits(fit, "resem_error_internal"))
      refused <- refused + 1
    } else {
      expect_finite(c(fit[c("loadings", "weights", "loss")], working_model(fit)))
      expect_true(!anyNA(fit$phi) || "unidentified" %in% fit$diagnostics$kind)
      expect_lte(fit$pev, fit$pev_pca + 1e-6)
    }
  }
  expect_lt(refused, 10)
})
