clean <- survey_answers()
gappy <- transform(clean, q1 = replace(q1, 1:30, NA))
fit <- resem_fit(gappy, 2, seed = 1)

test_that("a renamed fit is the fit that those names would have given", {
  named <- resem_fit(gappy, c("30% {calm}", "f1"), seed = 1)
  fields <- setdiff(names(named), "call")
  new <- c("30% {calm}", "f1")
  for (renamed in list(
    resem_rename(fit, `30% {calm}` = f1, f1 = f2), resem_rename(fit, f1 = 2, "30% {calm}" = "f1"),
    resem_rename(fit, new), resem_rename(fit, setNames(1:2, new))
  )) {
    expect_identical(renamed[fields], named[fields])
  }
  expect_named(augment(resem_rename(fit, calm = f2))[9:10], c("f1", "calm"))
})

test_that("a flipped factor reverses all that depends on it, and nothing else", {
  flipped <- resem_flip(fit, f2)
  expect_equal(flipped$scores, sweep(fit$scores, 2, c(1, -1), "*"))
  expect_equal(predict(flipped, gappy), flipped$scores)
  expect_equal(flipped$phi, cor(flipped$scores))
  expect_equal(fitted(flipped), fitted(fit))
  implied <- function(fit) with(fit$common, loadings %*% phi %*% t(loadings))
  expect_equal(implied(flipped), implied(fit))
  expect_equal(flipped$common$phi[2], -fit$common$phi[2])
  expect_equal(summary(flipped)$factors$alpha, summary(fit)$factors$alpha)
  expect_identical(resem_flip(flipped, 2)[names(fit)], fit[names(fit)])
  expect_identical(resem_flip(fit, 1, "f2")$loadings, resem_flip(fit, 1:2)$loadings)
})

test_that("names and directions follow the factors through update()", {
  edited <- resem_flip(resem_rename(fit, "a", "b"), b)
  expect_equal(update(edited)$loadings, edited$loadings)
  # Without two of its items the first factor becomes the second.
  kept <- c(which(fit$loadings[, 1] != 0)[1:2], which(fit$loadings[, 2] != 0))
  fewer <- update(edited, items = names(kept), nonzero = 6)
  expect_identical(colnames(fewer$loadings), c("b", "a"))
  expect_identical(sign(fewer$loadings[, c("a", "b")]), sign(edited$loadings[kept, ]))
  expect_identical(colnames(update(edited, factors = 1)$loadings), "f1")
})

test_that("patterns and counts keep their factors under new names", {
  pattern <- cbind(b = rep(c(FALSE, TRUE), each = 4), a = rep(c(TRUE, NA), each = 4))
  fit <- resem_fit(clean, c("a", "b"), pattern = pattern, nonzero = c(b = 4, a = 5), seed = 1)
  swapped <- resem_flip(resem_rename(fit, a = b, b = a), a)
  expect_identical(swapped$settings$nonzero, c(a = 4, b = 5))
  expect_equal(update(swapped)$loadings, swapped$loadings)
})

test_that("unknown factors and clashing names are refused", {
  expect_refusal(resem_rename(fit, calm = f3), "argument", "`f1` and `f2`")
  expect_refusal(resem_rename(fit, f1 = "calm"), "argument", "calm")
  expect_refusal(resem_rename(fit, f2 = f1), "argument", "differ")
  expect_refusal(resem_rename(fit, a = f1, b = f1), "argument", "two names")
  expect_refusal(resem_rename(fit, "calm"), "argument", "2 names")
  expect_refusal(resem_flip(fit, 3), "argument", "positions")
  expect_refusal(resem_flip(fit), "argument", "which")
})

test_that("reversing an empty vector of factors changes nothing", {
  expect_identical(coef(resem_flip(fit, integer())), coef(fit))
})

test_that("reordered factors keep their loadings, scores and settings", {
  fit <- resem_fit(clean, nonzero = c(3, 5), seed = 1)
  swapped <- arrange_factors(fit, c("a", "b"), c(1, -1), 2:1)
  expect_equal(unname(swapped$scores), unname(cbind(-fit$scores[, 2], fit$scores[, 1])))
  expect_equal(predict(swapped, clean), swapped$scores)
  expect_equal(swapped$variance, c(b = fit$variance[[2]], a = fit$variance[[1]]))
  expect_equal(coef(update(swapped)), coef(swapped), tolerance = 1e-5)
})
