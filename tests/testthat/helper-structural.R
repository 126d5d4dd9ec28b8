# Simulated: factors a, b and c with four items each, an outcome, a covariate and three groups.
stage2_data <- function(n = 400, missing = 0, seed = 1) {
  withr::local_seed(seed)
  phi <- matrix(c(1, 0.5, 0.3, 0.5, 1, 0, 0.3, 0, 1), 3)
  factors <- matrix(rnorm(3 * n), n) %*% chol(phi)
  loadings <- rep(c(0.8, -0.7, 0.7, 0.6), each = n)
  items <- factors[, rep(1:3, each = 4)] * loadings + rnorm(12 * n) * sqrt(1 - loadings^2)
  items[runif(12 * n) < missing] <- NA
  group <- factor(sample(c("low", "mid", "high"), n, TRUE), c("low", "mid", "high"))
  age <- 40 + 4 * factors[, 1] + 9 * rnorm(n)
  slope <- 0.5 - 0.4 * (group == "high")
  y <- 2 + slope * factors[, 1] - 0.3 * factors[, 2] + 0.01 * age + 0.6 * rnorm(n)
  data.frame(`colnames<-`(items, paste0("x", 1:12)), y, age, group)
}

stage2_pattern <- function(sizes = c(a = 4, b = 4, c = 4)) {
  outer(rep(names(sizes), sizes), stats::setNames(nm = names(sizes)), `==`)
}

# The true pattern is given, so that each factor is known by its name.
stage2_fit <- function(data = stage2_data(), sizes = c(a = 4, b = 4, c = 4), ...) {
  suppressMessages(resem_fit(
    data, names(sizes),
    items = seq_len(sum(sizes)), pattern = stage2_pattern(sizes), seed = 1, ...
  ))
}

stage2_measurement <- "
  a =~ x1 + x2 + x3 + x4
  b =~ x5 + x6 + x7 + x8
  c =~ x9 + x10 + x11 + x12
"

expect_within <- function(object, expected, margin) {
  expect_length(object, length(expected))
  expect_lt(max(abs(unname(object) - unname(expected))), margin)
}

cfa_loadings <- function(cfa, fit) {
  loadings <- unclass(lavaan::lavInspect(cfa, "std")$lambda)
  items <- rownames(fit$loadings)
  aliased <- !items %in% rownames(loadings)
  items[aliased] <- attr(cfa, "aliases")[items[aliased]]
  unname(loadings[items, , drop = FALSE])
}

expect_confirms <- function(cfa, fit, margin = 0.002) {
  expect_true(lavaan::lavInspect(cfa, "converged"))
  expect_within(cfa_loadings(cfa, fit), fit$common$loadings, margin)
}

chisq_and_df <- function(object) unname(c(lavaan::fitMeasures(object, c("chisq", "df"))))

expect_same_model <- function(ours, theirs) {
  expect_equal(chisq_and_df(ours), chisq_and_df(theirs), tolerance = 1e-4)
}

# Simulated, with holes in the items and in `y`.
stage2_imputations <- function(sets = 3) {
  skip_if_not_installed("mice")
  data <- stage2_data(150, 0.1)
  data$y[1:20] <- NA
  mice::mice(data, sets, maxit = 2, printFlag = FALSE, seed = 1)
}

# lavaan's functions read their own name from the call.
run_lavaan <- function(name, arguments) do.call(name, arguments, envir = asNamespace("lavaan"))
