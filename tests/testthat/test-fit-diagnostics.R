kinds <- function(...) without_notes(resem_fit(...))$diagnostics$kind

test_that("a sound fit has no diagnostics", {
  expect_identical(kinds(ability_tests(), 3), character())
  expect_identical(kinds(simulated_items(40, 3, 200, reliability = 0.5), 3), character())
  expect_identical(kinds(package_data("bfi", "psych")[1:25], 5), character())
  expect_no_match(printed_text(resem_fit(ability_tests(), 3)), "Cautions")
})

test_that("factors of noise are named, in any shape", {
  set.seed(1)
  for (shape in list(c(300, 20), c(60, 8), c(1000, 60), c(30, 500))) {
    for (factors in c(1, 3)) {
      x <- matrix(rnorm(prod(shape)), shape[1])
      expect_true("weak_factor" %in% kinds(x, factors))
    }
  }
  x <- simulated_items(400, 2, 6, reliability = 0.5)
  fit <- without_notes(resem_fit(cbind(x, matrix(rnorm(2400), 400, dimnames = list(NULL, 1:6))), 3))
  expect_match(printed_text(fit), "`f3` is no stronger than noise", fixed = TRUE)
  expect_match(resem_rename(fit, spare = f3)$diagnostics$message[1], "^`spare` is")
})

test_that("too few rows, and merged factors, are told", {
  weak <- function(n) simulated_items(n, 5, 5, reliability = 0.25, correlation = 0.4)
  expect_true("few_rows" %in% kinds(weak(50), 5))
  expect_identical(kinds(weak(2000), 5), character())
  close <- simulated_items(2000, 2, 5, reliability = 0.7, correlation = 0.95)
  halves <- cbind(1:10 <= 5, 1:10 > 5)
  expect_message(resem_fit(close, pattern = halves), class = "resem_message_merged_factors")
})

test_that("a Heywood case names its item", {
  r <- matrix(c(1, 0.8, 0.8, 0.8, 1, 0.5, 0.8, 0.5, 1), 3)
  colnames(r) <- c("{a}", "b", "c")
  expect_message(fit <- resem_fit(r, 1, n_obs = 300), "`{a}` is held", fixed = TRUE)
  expect_identical(fit$diagnostics$kind, "heywood")
  expect_match(printed_text(summary(fit)), "Heywood")
})

test_that("an indefinite matrix is told with its eigenvalue, under every method", {
  r <- cor(ability_tests())
  r[4, 5:6] <- r[5:6, 4] <- 0.99
  for (arguments in every_method()) {
    fit <- without_notes(fit_with(r, 3, arguments, n_obs = 301, seed = 1))
    expect_match(printed_text(fit), paste0("(", signif(min(eigen(r)$values), 2), ")"), fixed = TRUE)
  }
  expect_identical(resem_factors(r, n_obs = 301)$factors, 3L)
  singular <- cor(simulated_items(20, 3, 10))
  expect_false("indefinite" %in% kinds(singular, 3, n_obs = 20))
})

test_that("factors that no row has together have no correlation, and lend no scores", {
  x <- simulated_items(2000, 3, 5, reliability = 0.5, correlation = 0.5)
  x[1:1000, 1:5] <- x[1001:2000, 6:10] <- NA
  keys <- as.list(stats::setNames(colnames(x)[c(1, 6, 11)], c("a", "b", "c")))
  expect_warning(fit <- resem_fit(x, keys), "`a` and `b`", class = "resem_warning_unidentified")
  expect_equal(fit$common$phi[c(2, 3, 6)], c(NA, 0.5, 0.5), tolerance = 0.15)
  expect_identical(unname(is.na(fit$scores)), unname(is.na(x[, c(1, 6, 11)])))
  expect_equal(predict(fit, x[c(1, 2000), ]), fit$scores[c(1, 2000), ])
  expect_identical(is.na(resem_flip(fit, a)$common$phi), is.na(fit$common$phi))
  expect_match(printed_text(summary(fit)), "b NA")
  expect_draws(plot(fit, "diagram"))
  # The small loadings of the other items do not pass for a measure of `a`.
  path <- resem_structural(fit, c ~ a)
  expect_equal(nobs(path), 1000)
  expect_equal(coef(path)[["a"]], fit$common$phi["a", "c"], tolerance = 0.08)
  expect_refusal(resem_structural(fit, a ~ b), "estimation", "rows")
  expect_true(all(is.na(without_notes(resem_bootstrap(fit, times = 5, seed = 1))$draws[, 1])))
})

test_that("a model with more parameters than correlations warns", {
  expect_warning(resem_fit(ability_tests()[4:5], 1), class = "resem_warning_unidentified")
  expect_silent(resem_fit(ability_tests()[4:6], 1))
})
