test_that("missing cells are used, and a covariance matrix serves", {
  fit <- stage2_fit(stage2_data(missing = 0.1))
  cfa <- resem_cfa(fit)
  expect_equal(lavaan::lavInspect(cfa, "ntotal"), 400)
  expect_confirms(cfa, fit, 0.02)
  moments <- stage2_fit(cor(stage2_data()[1:12]), n_obs = 400)
  expect_confirms(resem_cfa(moments), moments)
})

test_that("a covariance matrix takes lavaan's options, and may be new data", {
  data <- stage2_data()
  covariance <- cov(data[1:14])
  fit <- stage2_fit(cov(data[1:12]), n_obs = 400)
  expect_same_model(
    resem_cfa(fit, sample.cov.rescale = FALSE),
    lavaan::cfa(stage2_measurement, sample.cov = covariance, sample.nobs = 400)
  )
  ours <- resem_cfa(
    stage2_fit(data), covariance[14:1, 14:1],
    sample.nobs = 400, sample.mean = unname(colMeans(data[14:1])), model = "y ~ a"
  )
  theirs <- lavaan::cfa(paste(stage2_measurement, "y ~ a"), data, meanstructure = TRUE)
  expect_same_model(ours, theirs)
  expect_equal(lavaan::coef(ours)[["x7~1"]], mean(data$x7), tolerance = 1e-5)
  expect_refusal(resem_cfa(fit, covariance), "argument", "sample.nobs")
  expect_refusal(resem_cfa(fit, group = "group"), "covariance", "group")
})

test_that("a group, a cluster and weights are read by the recipe", {
  skip_if_not_installed("haven")
  clean <- transform(stage2_data(), sex = rep(2:1, 200), w = age / 40)
  clean$sex[1:30] <- NA
  coded <- clean
  coded$sex <- haven::labelled(replace(clean$sex, 1:30, -99), c(m = 1, f = 2))
  coded$w <- as.character(clean$w)
  fit <- stage2_fit(coded, missing_codes = -99)
  ours <- suppressMessages(suppressWarnings(resem_cfa(fit, group = "sex", sampling.weights = "w")))
  expect_equal(lavaan::lavInspect(ours, "nobs"), c(185, 185))
  theirs <- suppressWarnings(
    lavaan::cfa(stage2_measurement, clean, group = "sex", sampling.weights = "w")
  )
  expect_same_model(ours, theirs)
})

test_that("imputed data give their incomplete form to the likelihood, and never a stack", {
  imputed <- stage2_imputations()
  fit <- stage2_fit(imputed)
  expect_message(ours <- resem_cfa(fit, se = "none"), class = "resem_message_imputations")
  theirs <- lavaan::cfa(stage2_measurement, imputed$data, missing = "ml", se = "none")
  expect_same_model(ours, theirs)
  expect_refusal(resem_cfa(fit, estimator = "GLS"), "unsupported", "fiml")
  expect_refusal(resem_cfa(fit, mice::complete(imputed, "long")), "data", "imputations")
})

test_that("a fit without its data confirms on new data", {
  data <- stage2_data()
  fit <- stage2_fit(data, control = resem_control(keep_data = FALSE))
  expect_same_model(resem_cfa(fit, data), lavaan::cfa(stage2_measurement, data))
  expect_identical(resem_syntax(fit), resem_syntax(stage2_fit(data)))
  expect_refusal(resem_cfa(fit), "no_data", "keep_data")
})
