test_that("an argument that the method cannot use is refused by name", {
  x <- ability_tests()
  refused <- function(name, ...) expect_refusal(resem_fit(x, 3, ...), "argument", name)
  refused("`nonzero`", method = "refined", nonzero = 9)
  refused("`nonzero`", method = "two_step", nonzero = 9)
  refused("`lambda`", method = "cardinality", lambda = 9)
  refused("`orthogonal`", method = "lasso", orthogonal = TRUE)
  refused("`unshrink`", unshrink = FALSE)
  refused("`min_items`", nonzero = 9, control = resem_control(min_items = 3))
  refused("not both", nonzero = 9, lambda = 9)
  refused("needs `lambda`", method = "lasso", control = resem_control(start = diag(9)[, 1:3]))
  refused("rotate", rotate = "varimax")
  refused("`method`", method = "pca")
  refused("`control`", control = list())
  refused("`seed`", seed = 1.5)
})

test_that("a value out of range is refused with the range, and the user's call", {
  x <- ability_tests()
  for (factors in list(0, 10, 2.5, NA, 1:2, TRUE)) {
    expect_refusal(resem_fit(x, factors), "argument", "`factors`", "between 1 and 9")
  }
  expect_refusal(resem_fit(x, c("a", "a")), "argument", "must differ")
  for (name in c("...", "..1", strrep("a", 20000))) {
    expect_refusal(resem_fit(x, c("a", name)), "argument", "cannot name a factor")
  }
  expect_refusal(resem_fit(x, 3, nonzero = 2), "argument", "between 3 and 27")
  expect_refusal(resem_fit(x, 3, nonzero = c(3, 10, 3)), "argument", "nonzero[2]", "1 and 9")
  expect_refusal(resem_fit(x, 3, nonzero = c(3, 3)), "argument", "one count per factor")
  expect_refusal(resem_fit(x, 3, lambda = -1), "argument", "`lambda`", "at least 0")
  sums <- cbind(x[1:2], sum = x$x1 + x$x2, gap = x$x1 - x$x2)
  expect_refusal(resem_fit(sums, 3), "rank", "between 1 and 2")
  expect_identical(rlang::catch_cnd(resem_fit(x, 0))$call, quote(resem_fit(x, 0)))
})

test_that("a pattern must fit the items, and counts toward nonzero", {
  x <- ability_tests()
  pattern <- matrix(NA, 9, 2, dimnames = list(names(x), NULL))
  expect_refusal(resem_fit(x, pattern = pattern[-4, ]), "argument", "no row for", "x4")
  expect_refusal(resem_fit(x, 3, pattern = pattern), "argument", "3 columns")
  expect_refusal(resem_fit(x, pattern = matrix(0.5, 9, 2)), "argument", "TRUE (free)")
  expect_refusal(resem_fit(x, pattern = cbind(NA, logical(9))), "argument", "no loading on", "f2")
  pattern[1:4, 2] <- TRUE
  pattern[4:6, 1] <- FALSE
  expect_refusal(resem_fit(x, pattern = pattern, nonzero = 4), "argument", "between 5 and 15")
  for (orthogonal in c(TRUE, FALSE)) {
    fit <- resem_fit(x, pattern = pattern, nonzero = 7, orthogonal = orthogonal, seed = 1)
    expect_identical((fit$loadings != 0)[!is.na(pattern)], pattern[!is.na(pattern)])
    expect_identical(fit$nonzero, 7L)
  }
})

test_that("factor names are kept as text", {
  names <- c("{a}", "30% b", "\u56e0\u5b50")
  fit <- resem_fit(ability_tests(), names, seed = 1)
  expect_identical(list(colnames(fit$scores), rownames(fit$phi)), list(names, names))
})
