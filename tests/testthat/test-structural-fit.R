test_that("a large sample gives the true paths, also with missing cells", {
  for (missing in c(0, 0.2)) {
    fit <- stage2_fit(stage2_data(30000, missing))
    paths <- resem_structural(fit, y ~ a * group + b + c + age)
    truth <- c(a = 0.5, b = -0.3, c = 0, age = 0.01, "a:groupmid" = 0, "a:grouphigh" = -0.4)
    expect_within(coef(paths)[names(truth)], truth, 0.025)
    expect_within(coef(resem_structural(fit, a ~ b + c))[-1], c(0.5, 0.3), 0.015)
    plain <- resem_structural(fit, y ~ a * group + b + c + age, correct = FALSE)
    expect_lt(coef(plain)[["a"]], 0.42)
  }
})

test_that("the paths agree with lavaan::sam()", {
  data <- stage2_data(2000)
  sam <- lavaan::sam(
    paste(stage2_measurement, "y ~ a + b + c"), data,
    mm.list = list(c("a", "b", "c"))
  )
  theirs <- lavaan::parameterEstimates(sam, standardized = TRUE)
  ours <- resem_structural(stage2_fit(data), y ~ a + b + c)
  expect_within(coef(ours)[-1], theirs$std.lv[theirs$op == "~"], 0.002)
})

test_that("the standard errors are those of a jackknife of both stages", {
  for (missing in c(0, 0.15)) {
    data <- stage2_data(300, missing)
    fit <- stage2_fit(data)
    model <- b ~ a * age + c
    left_out <- sapply(1:300, function(i) coef(resem_structural(fit, model, data[-i, ])))
    jackknife <- sqrt(299 * rowMeans((left_out - rowMeans(left_out))^2))
    errors <- sqrt(diag(vcov(resem_structural(fit, model))))
    expect_within(errors / jackknife, rep(1, 5), 0.06)
  }
})

test_that("the correlations and their standard errors are those of a CFA", {
  data <- stage2_data(3000)
  cfa <- lavaan::cfa(stage2_measurement, data, std.lv = TRUE, estimator = "MLM")
  ours <- resem_structural(stage2_fit(data), "a ~~ b + c\n b ~~ c")
  terms <- c("a~~b", "a~~c", "b~~c")
  expect_within(coef(ours)[terms], lavaan::coef(cfa)[terms], 0.001)
  expect_within(sqrt(diag(vcov(ours))[terms] / diag(lavaan::vcov(cfa))[terms]), rep(1, 3), 0.01)
  expect_equal(unname(coef(ours)[c("a~~a", "b~~b")]), c(1, 1), tolerance = 1e-5)
})

test_that("it works with more items than rows, and with one factor", {
  simulated <- resem_simulate(50, 2, 250, reliability = 0.5, paths = c(0.5, 0), seed = 1)
  fit <- resem_fit(simulated$data, 2, seed = 1)
  ours <- tidy(resem_structural(fit, y ~ f1 + f2, data.frame(y = simulated$outcome)))[-1, ]
  match <- resem_recovery(fit, simulated)
  known <- coef(summary(lm(simulated$outcome ~ scale(simulated$scores))))[-1, ]
  expect_within(ours$estimate[match$order] * match$signs, known[, 1], 0.02)
  expect_within(ours$std.error[match$order] / known[, 2], c(1.1, 1), 0.3)

  data <- stage2_data(2000)
  sem <- lavaan::sem("a =~ x1 + x2 + x3 + x4\n age ~ a", data, std.lv = TRUE)
  single <- resem_structural(stage2_fit(data, c(a = 4)), age ~ a)
  expect_within(coef(single)[["a"]], lavaan::coef(sem)[["age~a"]], 0.02)
})

test_that("the fit's method does not matter, only its pattern", {
  expect_equal(
    coef(resem_structural(stage2_fit(orthogonal = TRUE), y ~ a + b)),
    coef(resem_structural(stage2_fit(), y ~ a + b)),
    tolerance = 1e-4
  )
})

test_that("a row counts unless it lacks a variable or a factor of the model", {
  data <- stage2_data()
  data[1:40, 5:8] <- NA
  data[41:45, 1:12] <- NA
  data$y[46:48] <- NA
  data$x1[49:100] <- NA
  fit <- stage2_fit(data)
  expect_identical(nobs(resem_structural(fit, y ~ a)), 392L)
  both <- resem_structural(fit, y ~ a + b)
  expect_identical(which(is.na(fitted(both))), 1:48)
  expect_output(print(both), "352 observations (48 left out", fixed = TRUE)
})

test_that("imputations are pooled by Rubin's rules", {
  imputed <- stage2_imputations()
  fit <- stage2_fit(imputed)
  sets <- mice::complete(imputed, "all")
  models <- lapply(sets, function(set) lm(y ~ a + age, cbind(set, predict(fit, set))))
  theirs <- mice::pool(models)$pooled
  ours <- resem_structural(fit, y ~ a + age, correct = FALSE)
  expect_equal(unname(coef(ours)), theirs$estimate)
  expect_equal(unname(diag(vcov(ours))), theirs$t)
  expect_equal(ours$df, theirs$df)

  for (model in list(y ~ a + age, "y ~ s * a + age\n twice := 2 * s")) {
    each <- lapply(sets, resem_structural, fit = fit, model = model)
    estimates <- sapply(each, coef)
    pooled <- resem_structural(fit, model)
    expect_equal(coef(pooled), rowMeans(estimates))
    expect_equal(vcov(pooled), Reduce(`+`, lapply(each, vcov)) / 3 + 4 / 3 * cov(t(estimates)))
  }
})

test_that("a pooled constant keeps its degrees of freedom and has no error", {
  fit <- stage2_fit(stage2_imputations())
  for (model in c("a ~ b + age", "y ~ 1 + a + b + c", "a ~~ b")) {
    pooled <- resem_structural(fit, model)
    table <- expect_silent(tidy(pooled))
    constant <- table$term == "b~~b"
    expect_identical(table$std.error[constant], 0)
    expect_identical(pooled$df[constant], max(pooled$df))
    expect_gt(min(pooled$df), 2)
    expect_true(all(is.finite(table$conf.low)))
  }
})

test_that("what cannot be corrected is refused by name", {
  fit <- stage2_fit()
  refused <- function(model, name, ...) {
    expect_refusal(resem_structural(fit, model, ...), "uncorrectable", name)
  }
  refused(y ~ a * b, "a:b")
  refused(y ~ a + I(a^2), "I(a^2)")
  refused(exp(a) ~ age, "exp(a)")
  refused(y ~ b + x1, "x1")
  refused("y ~ a + b + a:b", "a:b")
  refused("y ~ a + group", "group")
  refused("y ~ a", "group =", group = "group")
  single <- stage2_fit(sizes = c(a = 4, b = 1), control = resem_control(min_items = 1))
  expect_refusal(resem_structural(single, y ~ a + b), "uncorrectable", "`b`", "two items")
  expect_true(all(is.finite(vcov(resem_structural(single, y ~ a)))))
  expect_warning(pair <- stage2_fit(sizes = c(a = 2)), class = "resem_warning_unidentified")
  expect_refusal(resem_structural(pair, y ~ a), "estimation", "identify")
})

test_that("bad arguments get classed errors", {
  fit <- stage2_fit()
  expect_refusal(resem_structural(1, y ~ a), "argument", "resem_fit()")
  expect_refusal(resem_structural(fit), "argument", "model")
  expect_refusal(resem_structural(fit, y ~ a, corect = FALSE), "argument", "corect")
  expect_refusal(resem_structural(fit, ~a), "model", "outcome")
  expect_refusal(resem_structural(fit, y ~ agee), "model", "agee")
  expect_refusal(resem_structural(fit, "y ~ a + agee"), "model", "agee")
  expect_refusal(resem_structural(fit, y ~ a + (1 | age)), "model", "random effects")
  expect_refusal(resem_structural(fit, group ~ a), "model", "group")
  expect_refusal(resem_structural(fit, "a =~ x1 + x2 + x3"), "model", "already")
  expect_refusal(resem_structural(fit, y ~ a + I(1 / (age > 40))), "data", "finite")
})
