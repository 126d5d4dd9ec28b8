clean <- transform(survey_answers(), q3 = 10 * q3)
cronbach <- function(x) ncol(x) / (ncol(x) - 1) * (1 - sum(apply(x, 2, var)) / var(rowSums(x)))

test_that("reliability is that of the keyed items", {
  keyed <- transform(clean[1:4], q2 = -q2)
  for (fit in list(resem_fit(clean[1:4], 1), resem_fit(cov(clean[1:4]), 1, n_obs = 200))) {
    factors <- summary(fit)$factors
    expect_equal(c(factors$alpha, factors$alpha_std), c(cronbach(keyed), cronbach(scale(keyed))))
    expect_identical(factors$reversed, "q2")
    ml <- factanal(keyed, 1)
    omega <- sum(ml$loadings)^2 / (sum(ml$loadings)^2 + sum(ml$uniquenesses))
    expect_equal(factors$omega, omega, tolerance = 1e-4)
  }
})

test_that("alpha with missing cells is that of the pairwise covariances, on a real scale", {
  skip_if_not_installed("psych")
  fit <- resem_fit(psych::bfi, 1, items = A1:A5)
  keyed <- transform(psych::bfi[1:5], A1 = 7 - A1)
  alpha <- function(s) 5 / 4 * (1 - sum(diag(s)) / sum(s))
  factors <- as.data.frame(fit, table = "factors")
  expect_equal(factors$alpha, alpha(cov(keyed, use = "pairwise")), tolerance = 0.005)
  expect_equal(factors$alpha_std, alpha(cor(keyed, use = "pairwise")), tolerance = 0.005)
  expect_match(printed_text(summary(fit)), "Reversed: `A1`")
})

test_that("every table is a data frame", {
  data <- cbind(id = 1:200, clean, noise = unrelated_to(clean))
  attr(data$q1, "label") <- "I worry"
  fit <- suppressMessages(resem_fit(data, c("item", "b"), seed = 1))
  result <- summary(fit)
  for (table in names(summary_tables)) {
    expect_s3_class(result[[table]], "data.frame")
    expect_identical(as.data.frame(fit, table = table), as.data.frame(result, table = table))
  }
  loadings <- as.data.frame(fit)
  expect_named(loadings, c("item.1", "label", "item", "b", "communality"))
  expect_equal(loadings$b, unname(fit$loadings[loadings$item.1, "b"]))
  expect_identical(loadings$label[loadings$item.1 == "q1"], "I worry")
  expect_equal(result$factors$cumulative[2], mean(loadings$communality))
  expect_equal(loadings$communality, 1 - result$common_loadings$uniqueness)
  expect_equal(result$correlations$scores, cor(fit$scores)[2])
  expect_identical(result$unused$column, c("id", "noise"))
  expect_match(printed_text(result), "I worry.*`id` .row identifier.*Converged in")
  expect_refusal(as.data.frame(fit, table = "scores"), "argument", "factors")
})

test_that("the summary of a fit without its data lacks only the alphas", {
  summarize <- function(keep_data) {
    control <- resem_control(keep_data = keep_data)
    summary(resem_fit(survey_answers(), 2, seed = 1, control = control))
  }
  expected <- summarize(TRUE)
  expected$factors[c("alpha", "alpha_std")] <- NA_real_
  expect_identical(summarize(FALSE), expected)
  expect_match(printed(expected), "^f1 +4 +[0-9.]+% +[.][0-9]+ +[.][0-9]+$", all = FALSE)
})
