noise <- function(rows, columns) matrix(rnorm(rows * columns), rows)

count <- function(data, ...) suppressMessages(resem_factors(data, ..., seed = 1))

# Functions that blank cells: at random, a block as when a form is skipped, and most of one item.
holes <- list(
  random = function(x) replace(x, runif(length(x)) < 0.3, NA),
  block = function(x) replace(x, row(x) <= 0.6 * nrow(x) & col(x) <= 0.6 * ncol(x), NA),
  item = function(x) replace(x, row(x) > 6 & col(x) == 1, NA)
)

test_that("the eigenvalues and the closed-form criteria are those of plain R", {
  for (shape in list(c(200, 6), c(30, 20))) {
    data <- resem_simulate(shape[1], 4, shape[2], reliability = 0.5, seed = 1)$data
    found <- count(data, max_factors = 10)
    n <- nrow(data)
    items <- ncol(data)
    values <- eigen(cor(data))$values[seq_len(min(n - 1, items))]
    expect_equal(found$eigenvalues, values)

    left <- items - cumsum(c(0, values))
    k <- 1:10
    reference <- pmax(1, (1 + sqrt(items / n))^2 * left[k] / (items - k + 1))
    growth <- log(left[1:11] / left[2:12])
    expect_equal(found$criteria[-c(1, 2, 5)], c(
      kaiser = min(sum(values > 1), 10),
      empirical_kaiser = sum(cumprod(values[k] > reference)),
      eigenvalue_ratio = which.max(values[k] / values[k + 1]),
      growth_ratio = which.max(growth[k] / growth[k + 1]),
      bai_ng = which.min(log(left[1:11]) + 0:10 * (1 / n + 1 / items) * log(min(n, items))) - 1
    ))
    expect_equal(found$criteria[c("parallel", "scree")], c(parallel = 4, scree = 4))
  }
})

test_that("the noise has the eigenvalues of correlations of normal data", {
  withr::local_seed(1)
  for (shape in list(c(100, 2), c(40, 5), c(20, 9), c(300, 15), c(25, 25), c(10, 60))) {
    ranks <- seq_len(min(shape[2], 4))
    plain <- replicate(1500, {
      svd(scale(noise(shape[1], shape[2])), 0, 0)$d[ranks]^2 / (shape[1] - 1)
    })
    found <- count(noise(shape[1], shape[2]), draws = 5000, quantile = 0.95)
    expect_lt(max(abs(found$noise_mean[ranks] - rowMeans(plain)) / apply(plain, 1, sd)), 0.2)
    expect_lt(abs(mean(plain[1, ] > found$threshold[1]) - 0.05), 0.025)
  }
})

test_that("noise with holes gives a factor as seldom as the quantile says", {
  withr::local_seed(2)
  for (shape in list(c(200, 12), c(30, 150))) {
    for (blank in holes) {
      found <- replicate(60, count(blank(noise(shape[1], shape[2])), quantile = 0.9)$factors)
      expect_lt(mean(found > 0), 0.25)
    }
  }
})

test_that("holes neither hide factors nor add them", {
  withr::local_seed(3)
  for (shape in list(c(600, 8), c(60, 100))) {
    data <- as.matrix(resem_simulate(shape[1], 3, shape[2], reliability = 0.6, seed = 2)$data)
    data <- data[, sample(ncol(data))]
    whole <- count(data)$eigenvalues[1:3]
    for (blank in holes) {
      found <- count(blank(data))
      expect_equal(found$factors, 3)
      expect_equal(found$eigenvalues[1:3], whole, tolerance = 0.1)
    }
  }
})

test_that("empty rows, a covariance matrix and the thread count change nothing", {
  for (items in c(4, 100)) {
    data <- resem_simulate(250, 3, items, seed = 3)$data
    found <- count(data, control = resem_control(threads = 1))
    expect_identical(count(data, control = resem_control(threads = 2)), found)
    expect_equal(count(rbind(data, NA)), found)
    expect_equal(count(cov(data), n_obs = 250), found)
  }
})

test_that("imputed noise gives no factor, and imputed factors are found", {
  skip_if_not_installed("mice")
  withr::local_seed(4)
  imputed <- function(data) {
    data <- as.data.frame(holes$random(as.matrix(data)))
    mice::mice(data, m = 3, maxit = 3, method = "norm", printFlag = FALSE)
  }
  expect_equal(count(imputed(resem_simulate(300, 2, 4, seed = 1)$data))$factors, 2)
  sets <- imputed(noise(300, 8))
  found <- count(sets, draws = 2000)
  expect_equal(c(found$factors, found$n_obs), c(0, 300))
  # The noise is as much wider as Rubin's rules say.
  correlations <- vapply(1:3, function(set) cor(mice::complete(sets, set)), diag(8))
  between <- apply(correlations, 1:2, var)[lower.tri(diag(8))]
  widening <- (found$noise_mean[1] - 1) / (count(noise(300, 8), draws = 2000)$noise_mean[1] - 1)
  expect_equal(widening, sqrt(1 + 299 * (1 + 1 / 3) * mean(between)), tolerance = 0.1)
})

test_that("more factors than are usually searched, and the smallest data, work", {
  many <- count(resem_simulate(1000, 30, 5, seed = 1)$data)
  expect_equal(unname(many$criteria), rep(30, 8))
  pair <- resem_simulate(50, 1, 2, seed = 1)$data
  expect_equal(count(pair)$factors, 1)
  expect_output(print(count(pair[1:3, ])), "3 observations of 2 variables")
  expect_error(count(pair, method = "scree"), class = "resem_error_too_small")
})

test_that("a scree without an elbow is not taken for noise", {
  directions <- withr::with_seed(1, qr.Q(qr(noise(60, 60))))
  smooth <- directions %*% (0.9^(1:60) * t(directions))
  expect_gt(count(smooth, n_obs = 500)$criteria[["scree"]], 0)
})

test_that("the method and the limit make the choice, and the tables show it", {
  data <- resem_simulate(300, 3, 5, correlation = 0.6, reliability = 0.6, seed = 5)$data
  found <- count(data, method = "eigenvalue_ratio")
  expect_equal(c(found$factors, found$criteria[["parallel"]]), c(1, 3))
  expect_equal(count(data, max_factors = 2)$factors, 2)
  expect_output(print(found), "Eigenvalue ratio finds 1 factor.*Parallel analysis +3")
  expect_equal(generics::tidy(found)$retained, 1:15 == 1)
  expect_equal(generics::tidy(found)$cumulative[15], 1)
  expect_equal(generics::glance(found)$parallel, 3)
  expect_error(count(data, method = "map"), "`method`", class = "resem_error_argument")
  expect_error(count(data, draws = 0), "`draws`", class = "resem_error_argument")
})

test_that("a fit stops when there is no factor", {
  data <- as.data.frame(withr::with_seed(5, noise(200, 10)))
  expect_output(print(count(data)), "finds no factor")
  expect_error(resem_fit(data, seed = 1), "no factor", class = "resem_error_no_factors")
})

test_that("objects that version 0.1.0 saved still open", {
  # From resem_simulate(60, 2, 4, seed = 1): its truth, its resem_factors() and its recovery.
  saved <- readRDS(test_path("fixtures", "simulation.rds"))
  expect_equal(saved$factors$eigenvalues, eigen(cor(saved$simulation$data))$values)
  expect_output(print(saved$factors), "Parallel analysis finds 2 factors")
  expect_equal(generics::tidy(saved$factors)$retained, 1:8 <= 2)
  expect_equal(generics::glance(saved$factors)$nobs, 60)
  expect_s3_class(plot(saved$factors), "ggplot")
  expect_output(print(saved$simulation), "60 observations of 8 variables")
  expect_equal(resem_recovery(saved$recovery$loadings, saved$simulation)$pl, saved$recovery$pl)
  expect_output(print(saved$recovery), "1.000, with 0 of 16")
})
