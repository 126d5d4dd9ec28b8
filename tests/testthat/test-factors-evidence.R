count_of <- function(data, ...) without_notes(resem_factors(data, ..., seed = 1))$factors

test_that("real instruments have their known factors", {
  expect_equal(count_of(ability_tests()), 3)
  bfi <- package_data("bfi", "psych")[1:25]
  expect_equal(c(count_of(bfi), count_of(na.omit(bfi)), count_of(bfi[1:5])), c(5, 5, 1))
  expect_equal(count_of(bfi, method = "parallel"), 6)
  expect_equal(count_of(psych::Thurstone, n_obs = 213), 3)
  expect_equal(count_of(package_data("ability", "psychTools")), 4)
})

test_that("factors that correlate are found, and minor ones are not", {
  correlated <- simulated_items(400, 4, 4, reliability = 0.5, correlation = 0.7)
  expect_equal(count_of(correlated), 4)
  expect_lt(count_of(correlated, method = "parallel"), 4)
  expect_equal(count_of(correlated, max_factors = 2), 2)

  set.seed(1)
  x <- simulated_items(2000, 3, 6, reliability = 0.5, correlation = 0.3)
  x[, c(1, 7)] <- x[, c(1, 7)] + 0.6 * rnorm(2000)
  x <- x + 0.3 * rnorm(2000) %o% rep(c(1, -1), 9)
  expect_equal(count_of(x), 3)
  expect_gt(count_of(x, method = "parallel"), 3)
})

test_that("two items make a factor of their own, and a weak factor counts in clean data", {
  loadings <- kronecker(diag(3), rep(1, 5))[1:12, ] * rep(c(0.8, 0.35, 0.7), c(5, 5, 2))
  data <- resem_simulate(1500, loadings = loadings, correlation = 0.2, seed = 1)$data[1:12]
  expect_equal(count_of(data), 3)
})

test_that("the seed does not change the count, even on the verge of noise", {
  for (sample in 1:10) {
    x <- simulated_items(60, 2, 4, reliability = 0.2, seed = sample)
    expect_length(unique(vapply(1:6, function(seed) resem_factors(x, seed = seed)$factors, 0L)), 1)
  }
})

test_that("forms and skip logic add no factor", {
  for (factors in c(1, 3)) {
    forms <- skip <- simulated_items(1000, factors, 9, reliability = 0.5, correlation = 0.3)
    forms[1:500, c(TRUE, FALSE, FALSE)] <- forms[501:1000, c(FALSE, TRUE, FALSE)] <- NA
    skip[skip[, 1] < 0, c(FALSE, TRUE)] <- NA
    expect_equal(c(count_of(forms), count_of(skip)), c(factors, factors))
  }
})

test_that("unequal rows and removed batches add no factor", {
  set.seed(1)
  batch <- gl(4, 10)
  for (factors in c(0, 3)) {
    counts <- replicate(4, {
      signal <- matrix(rnorm(40 * factors), 40) %*% matrix(rnorm(factors * 3000), factors, 3000)
      noise <- matrix(rnorm(40 * 3000), 40)
      uneven <- signal + noise * runif(40, 0.7, 1.3)
      samples <- list(uneven, resid(lm(signal + noise ~ batch)), resid(lm(uneven ~ batch)))
      vapply(samples, count_of, 0)
    })
    expect_gt(mean(counts == factors), 0.9)
  }
  heavy <- replicate(10, count_of(matrix(rnorm(6000), 300) / sqrt(rchisq(300, 5) / 5)))
  expect_gte(mean(heavy == 0), 0.9)
})

test_that("KMO and Bartlett's test are those of psych", {
  skip_if_not_installed("psych")
  x <- ability_tests()
  found <- resem_factors(x)
  expect_equal(found$kmo, psych::KMO(x)$MSA)
  expect_equal(found$item_kmo, psych::KMO(x)$MSAi)
  expected <- psych::cortest.bartlett(cor(x), 301)
  expect_equal(found$bartlett, expected[c("chisq", "df", "p.value")])
  expect_output(print(found), "KMO .75; Bartlett's test: chi-square 904.1 on 36 df, p <0.001")
  expect_identical(resem_factors(simulated_items(20, 2, 30))$kmo, NA_real_)
})
