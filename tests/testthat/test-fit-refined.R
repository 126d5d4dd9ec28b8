test_that("on a given pattern, the estimates and their standard errors are lavaan's", {
  x <- as.data.frame(standardize(ability_tests()))
  for (orthogonal in c(FALSE, TRUE)) {
    fit <- resem_fit(x, pattern = ability_keys, orthogonal = orthogonal, seed = 1)
    sides <- apply(fit$loadings != 0, 2, function(on) paste(names(x)[on], collapse = " + "))
    model <- paste(names(sides), "=~", sides, collapse = "\n")
    cfa <- lavaan::cfa(model, x, std.lv = TRUE, orthogonal = orthogonal)
    lavaan <- lavaan::lavInspect(cfa, "est")
    loadings <- unclass(lavaan$lambda)[names(x), ]
    uniqueness <- diag(lavaan$theta)[names(x)]
    expect_lt(max(abs(coef(fit) - loadings)), 1e-4)
    expect_lt(max(abs(fit$common$uniqueness - uniqueness)), 1e-4)
    expect_lt(max(abs(fit$common$phi - unclass(lavaan$psi))), 1e-4)
    error <- diag(solve(crossprod(loadings, loadings / uniqueness)))
    expect_equal(fit$common$reliability, 1 / (1 + error), tolerance = 1e-4)
    theirs <- lavaan::standardizedSolution(cfa)
    ours <- tidy(fit)
    errors <- theirs$se[match(ours$term, paste0(theirs$lhs, theirs$op, theirs$rhs))]
    expect_lt(max(abs(ours$std.error / errors - 1)), 0.2)
  }
})

test_that("one factor has the loadings of factanal()", {
  x <- simulated_items(150, 1, 6, reliability = c(0.15, 0.3, 0.5, 0.6, 0.7, 0.9))
  expect_equal(c(coef(resem_fit(x, 1))), c(stats::factanal(x, 1)$loadings), tolerance = 1e-4)
})

test_that("the common-factor likelihood is flat at the estimates when J > N, and at the floor", {
  heywood <- matrix(c(1, 0.8, 0.7, 0.8, 1, 0.45, 0.7, 0.45, 1), 3)
  wide <- both_shapes()$wide
  fits <- list(
    resem_fit(wide, 3, method = "two_step", seed = 1),
    suppressMessages(resem_fit(heywood, 1, n_obs = 200))
  )
  for (case in Map(list, fits, list(cor(wide), heywood))) {
    model <- case[[1]]$common
    inverse <- solve(model$loadings %*% model$phi %*% t(model$loadings) + diag(model$uniqueness))
    slope <- inverse - inverse %*% case[[2]] %*% inverse
    expect_lt(max(abs((slope %*% model$loadings %*% model$phi)[model$loadings != 0])), 1e-3)
    expect_lt(max(abs(diag(slope)[model$uniqueness > 0.005])), 1e-3)
  }
  expect_identical(min(fits[[2]]$common$uniqueness), 0.005)
})

test_that("cross-loadings are found and unrelated items left out, where the index fails", {
  truth <- rbind(diag(3)[rep(1:3, each = 5), ] * c(0.8, -0.7, 0.6, 0.5, 0.45), matrix(0, 6, 3))
  truth[cbind(c(3, 9), c(2, 3))] <- c(0.35, -0.35)
  data <- resem_simulate(1500, loadings = truth, correlation = 0.5, seed = 1)$data[1:21]
  fit <- resem_fit(data, 3, seed = 1)
  expect_identical(resem_recovery(fit, truth)$pl, 1)
  first <- resem_fit(data, 3, method = "cardinality", orthogonal = TRUE, seed = 1)
  expect_lt(resem_recovery(first, truth)$pl, 1)
  refit <- resem_fit(data, pattern = fit$loadings != 0, seed = 1)
  expect_equal(coef(fit), coef(refit), tolerance = 0.01)
  expect_equal(coef(fit, common = FALSE), coef(refit, common = FALSE), tolerance = 1e-4)
})

test_that("the data set the line between salient and small", {
  truth <- kronecker(diag(3), rep(0.7, 5))
  truth[1, 2] <- 0.15
  fit_on <- function(loadings) {
    resem_fit(resem_simulate(2e4, loadings = loadings, seed = 1)$data[1:15], 3)
  }
  exact <- fit_on(truth)
  expect_identical(resem_recovery(exact, truth)$pl, 1)
  expect_identical(exact$common$all, exact$loadings)
  small <- withr::with_seed(1, rnorm(45, sd = 0.08)) * (truth == 0)
  rough <- fit_on(truth + small)
  expect_identical(resem_recovery(rough, truth * (truth > 0.5))$pl, 1)
  expect_equal(rough$common$small_sd, 0.08, tolerance = 0.25)
  expect_gt(min(resem_recovery(rough$common$all, truth + small)$factor_congruence), 0.99)
})

test_that("an item may load on many factors, and a pattern may hold a general one", {
  truth <- rbind(kronecker(diag(4), rep(0.7, 4)), c(0.45, -0.4, 0.35, 0.35))
  data <- resem_simulate(3000, loadings = truth, seed = 1)$data[1:17]
  expect_identical(resem_recovery(resem_fit(data, 4), truth)$pl, 1)

  truth <- cbind(0.55, kronecker(diag(3), rep(0.5, 5)))
  data <- resem_simulate(1000, loadings = truth, seed = 1)$data[1:15]
  pattern <- cbind(TRUE, matrix(NA, 15, 3))
  fit <- resem_fit(data, pattern = pattern, orthogonal = TRUE)
  expect_identical(resem_recovery(fit, truth)$pl, 1)
})

test_that("the order, signs and units of the columns, and the seed, change nothing", {
  set.seed(1)
  samples <- c(both_shapes(), list(
    as.matrix(ability_tests()), simulated_items(50, 5, 3, reliability = 0.3, cross_loading = 0.5),
    as.matrix(package_data("bfi", "psych")[1:400, 1:25])
  ))
  holed <- lapply(samples[c(2, 4)], function(x) replace(x, runif(length(x)) < 0.15, NA))
  for (case in Map(list, c(samples, holed), c(3, 3, 3, 5, 5, 3, 5))) {
    x <- case[[1]]
    for (starts in list(NULL, 6)) {
      fit_on <- function(x) {
        without_notes(resem_fit(x, case[[2]], control = resem_control(starts = starts)))
      }
      fit <- fit_on(x)
      for (round in 1:4) {
        units <- sample(c(-1, 1), ncol(x), TRUE) * 10^runif(ncol(x), -3, 3)
        other <- fit_on((x * rep(units, each = nrow(x)))[, sample(ncol(x))])
        same <- resem_recovery(other$loadings[colnames(x), ] * sign(units), fit)
        expect_identical(same$pl, 1)
        expect_equal(same$loadings, fit$loadings, tolerance = 1e-3)
        expect_equal(
          other$probability[colnames(x), same$order], fit$probability,
          tolerance = 1e-5, ignore_attr = TRUE
        )
      }
    }
  }
})

test_that("the probabilities and the standard errors tell how wrong a fit is", {
  truth <- kronecker(diag(3), rep(1, 30)) * c(0.8, -0.45, 0.6, 0.7, 0.5)
  truth[cbind(seq(2, 90, 7), seq(2, 90, 7) %/% 30 %% 2 + 2)] <- c(0.35, -0.35, 0.4)[1:13 %% 3 + 1]
  truth[rowSums(truth != 0) == 0, 1] <- 0.5
  counts <- rowSums(vapply(1:40, function(seed) {
    data <- resem_simulate(80, loadings = truth, correlation = 0.3, seed = seed)$data[1:90]
    fit <- without_notes(resem_fit(data, 3))
    found <- resem_recovery(fit, truth)
    z <- ((found$loadings - truth) / fit$std_error[, found$order])[truth != 0]
    c(
      expected_errors(fit), found$false_zero + found$false_nonzero,
      sum(abs(z) < 1.96, na.rm = TRUE), sum(!is.na(z))
    )
  }, numeric(4)))
  expect_lt(abs(log(counts[1] / counts[2])), log(1.5))
  expect_equal(counts[3] / counts[4], 0.95, tolerance = 0.03)
})

test_that("pattern, min_items and min_loading are honoured", {
  x <- ability_tests()
  pattern <- matrix(NA, 9, 3, dimnames = list(names(x), c("speed", "visual", "text")))
  pattern[c("x7", "x1", "x4"), ] <- diag(3) == 1
  pattern["x9", "visual"] <- FALSE
  pattern["x2", "text"] <- TRUE
  loads <- resem_fit(x, pattern = pattern[9:1, ], seed = 1)$loadings != 0
  expect_identical(loads[!is.na(pattern)], pattern[!is.na(pattern)])
  expect_identical(names(which(loads[, "speed"])), c("x7", "x8", "x9"))

  with_control <- function(q, ...) without_notes(resem_fit(x, q, control = resem_control(...)))
  strict <- with_control(3, min_loading = 0.5)$loadings
  expect_gte(min(abs(strict[strict != 0])), 0.5)
  expect_gt(with_control(3, min_loading = 0)$nonzero, sum(strict != 0))
  for (least in 2:5) {
    expect_gte(min(colSums(with_control(4, min_items = least)$loadings != 0)), least)
  }
})

test_that("small, weak samples keep their factors", {
  for (seed in 1:30) {
    fit <- without_notes(resem_fit(simulated_items(50, 5, 3, reliability = 0.3, seed = seed), 5))
    expect_true(fit$converged && all(colSums(fit$loadings != 0) >= 2))
  }
})

test_that("thirty factors are recovered", {
  simulated <- resem_simulate(600, 30, 6, reliability = 0.6, correlation = 0.2, seed = 1)
  expect_gt(resem_recovery(resem_fit(simulated$data[1:180], 30, seed = 1), simulated)$pl, 0.999)
})
