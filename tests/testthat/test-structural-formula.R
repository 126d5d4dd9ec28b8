test_that("without the correction it is lm() on the scores", {
  data <- stage2_data(missing = 0.1)
  data[3, 1:12] <- NA
  data$age[5] <- NA
  fit <- stage2_fit(data)
  for (model in c(y ~ a * group + poly(b, 2, raw = TRUE) + age, a ~ 0 + b:c, y ~ a + offset(age))) {
    ours <- resem_structural(fit, model, correct = FALSE)
    theirs <- lm(model, augment(fit), na.action = na.exclude)
    expect_equal(coef(ours), coef(theirs))
    expect_equal(vcov(ours), vcov(theirs))
    expect_equal(confint(ours, level = 0.9), confint(theirs, level = 0.9))
    expect_equal(tidy(ours)$p.value, unname(coef(summary(theirs))[, 4]))
    expect_equal(residuals(ours), unname(residuals(theirs)))
    expect_identical(nobs(ours), nobs(theirs))
  }
})

test_that("the correction is the moment estimator, written out in plain R", {
  data <- stage2_data(1000)
  fit <- stage2_fit(data)
  ours <- resem_structural(fit, y ~ a * age + b)
  weighted <- fit$common$loadings / fit$common$uniqueness
  error <- solve(crossprod(weighted, fit$common$loadings))
  scores <- scale(data[1:12], scale = fit$scale) %*% weighted %*% error
  removed <- ours$share * diag(error)[1:2]
  x <- cbind(1, scores[, 1], data$age, scores[, 2], scores[, 1] * data$age)
  part <- crossprod(cbind(0, 1, 0, 0, data$age)) * removed[["a"]]
  part[4, 4] <- 1000 * removed[["b"]]
  deviations <- sqrt(colMeans(scores^2)[1:2] - removed)
  expected <- solve(crossprod(x) - part, crossprod(x, data$y)) * c(1, deviations)[c(1, 2, 1, 3, 2)]
  expect_equal(unname(coef(ours)), c(expected), tolerance = 1e-4)
  expect_named(coef(ours), c("(Intercept)", "a", "age", "b", "a:age"))
})

test_that("units, origins and offsets of observed variables act as in lm()", {
  fit <- stage2_fit()
  base <- tidy(resem_structural(fit, y ~ a + age))
  moved <- tidy(resem_structural(fit, I(1000 * y) ~ a + I(1e6 + age / 10)))
  expect_equal(moved$estimate[-1], base$estimate[-1] * c(1000, 10000), tolerance = 1e-6)
  expect_equal(moved$statistic[-1], base$statistic[-1], tolerance = 1e-4)
  shifted <- resem_structural(fit, y ~ a + age + offset(2 * age))
  expect_equal(unname(coef(shifted)), base$estimate - c(0, 0, 2))
  expect_equal(fitted(shifted) + residuals(shifted), fit$data$y)
})

test_that("an aliased column is NA, and a dot stands for the factors", {
  fit <- stage2_fit()
  aliased <- resem_structural(fit, y ~ a + age + I(2 * age) + b)
  expect_identical(names(which(is.na(coef(aliased)))), "I(2 * age)")
  expect_equal(vcov(aliased)[-4, -4], vcov(resem_structural(fit, y ~ a + age + b)))
  expect_named(coef(resem_structural(fit, y ~ .)), c("(Intercept)", "a", "b", "c"))
  expect_named(coef(resem_structural(fit, b ~ . + age)), c("(Intercept)", "a", "c", "age"))
})

test_that("a category of one row gets the standard error of one row", {
  fit <- stage2_fit()
  alone <- seq_len(400) == 1
  errors <- sapply(c(TRUE, FALSE), function(correct) {
    tidy(resem_structural(fit, y ~ c + alone, correct = correct))$std.error[3]
  })
  expect_equal(errors[1], errors[2], tolerance = 0.05)
})

test_that("a factor whose name R cannot use gets a classed error", {
  fit <- stage2_fit()
  for (name in c("..1", "...", strrep("a", 20000))) {
    colnames(fit$loadings)[1] <- colnames(fit$scores)[1] <- colnames(fit$common$loadings)[1] <- name
    for (correct in c(TRUE, FALSE)) {
      expect_error(resem_structural(fit, y ~ ., correct = correct), class = "resem_error_model")
    }
  }
})
