mediation <- "b ~ s * a + age\n y ~ t * b + a\n indirect := s * t"

test_that("without the correction it is lavaan on the scores", {
  fit <- stage2_fit(stage2_data(missing = 0.1))
  scored <- augment(fit)
  ours <- resem_structural(fit, mediation, correct = FALSE)
  theirs <- lavaan::sem(mediation, scored)
  free <- names(lavaan::coef(theirs))
  expect_named(coef(ours), c(free, "indirect"))
  expect_equal(coef(ours)[free], c(unclass(lavaan::coef(theirs))))
  expect_equal(vcov(ours)[free, free], unclass(lavaan::vcov(theirs)))
  table <- lavaan::parameterEstimates(theirs)
  last <- table[nrow(table), ]
  expect_equal(c(confint(ours, "indirect")), c(last$ci.lower, last$ci.upper))

  groups <- resem_structural(fit, "y ~ a", correct = FALSE, group = "group")
  theirs <- lavaan::sem("y ~ a", scored, group = "group")
  expect_equal(coef(groups), c(unclass(lavaan::coef(theirs))))
})

test_that("syntax and a formula give the same regression", {
  data <- stage2_data(1000, 0.1)
  data$old <- ifelse(data$age > 40, "yes", "no")
  fit <- stage2_fit(data)
  formula <- tidy(resem_structural(fit, y ~ b + as.double(factor(old)) + a * age))[c(2:6, 1), ]
  syntax <- tidy(resem_structural(fit, "y ~ b + old + a + age + a:age\n y ~ 1"))[1:6, ]
  expect_identical(syntax$term, c("y~b", "y~old", "y~a", "y~age", "y~a:age", "y~1"))
  expect_equal(syntax$estimate, formula$estimate, tolerance = 1e-3)
  expect_within(syntax$std.error / formula$std.error, rep(1, 6), 0.01)
})

test_that("an indirect effect has the delta method's standard error", {
  ours <- resem_structural(stage2_fit(), mediation)
  steps <- coef(ours)[c("s", "t")]
  expect_equal(coef(ours)[["indirect"]], prod(steps))
  expected <- rev(steps) %*% vcov(ours)[names(steps), names(steps)] %*% rev(steps)
  expect_equal(vcov(ours)["indirect", "indirect"], c(expected), tolerance = 1e-6)
})

test_that("exogenous factors covary, whichever covariances the syntax lists", {
  fit <- stage2_fit()
  listed <- resem_structural(fit, "y ~ a + b + c\n a ~~ b\n c ~~ b")
  all <- resem_structural(fit, "a ~~ b + c\n b ~~ c")
  expect_null(listed$test)
  expect_equal(coef(listed)[c("a~~b", "a~~c")], coef(all)[c("a~~b", "a~~c")], tolerance = 1e-4)
  restricted <- resem_structural(fit, "y ~ a + b + c\n b ~~ 0 * c")
  expect_identical(restricted$test[["df"]], 1)
  expect_gt(restricted$test[["p.value"]], 0.01)
})

test_that("names between backticks stay the user's", {
  data <- stage2_data()
  expected <- coef(resem_structural(stage2_fit(data), "y ~ a + age"))[1:2]
  names(data)[13:14] <- c("30% {done}", "my age")
  fit <- stage2_fit(data, c("well being" = 4, b = 4, c = 4))
  model <- "`30% {done}` ~ `well being` + `my age`"
  names(expected) <- c("30% {done}~well being", "30% {done}~my age")
  expect_equal(coef(resem_structural(fit, model))[1:2], expected)
  expect_named(coef(resem_structural(fit, model, correct = FALSE))[1:2], names(expected))
  formula <- resem_structural(fit, `30% {done}` ~ `well being` + `my age`)
  expect_equal(unname(coef(formula)[-1]), unname(expected), tolerance = 1e-4)
})

test_that("a model that lavaan cannot identify is an error", {
  expect_error(
    suppressWarnings(resem_structural(stage2_fit(), "a ~ b\n b ~ a")),
    class = "resem_error"
  )
})

test_that("without the correction, each option gives lavaan's result", {
  data <- transform(stage2_data(), w = age / 40, class = rep(1:50, 8), high = 0 + (y > 2.5))
  fit <- stage2_fit(data)
  scored <- augment(fit)
  chain <- "b ~ a\n y ~ b + age"
  cases <- list(
    list(chain), list(chain, estimator = "MLR"), list(chain, sampling.weights = "w"),
    list(chain, cluster = "class"), list(chain, mimic = "Mplus"), list(chain, fixed.x = FALSE),
    list("b ~ c(s, s, t) * a\n y ~ b", group = "group"), list("b ~ a\n high ~ b", ordered = "high")
  )
  for (case in cases) {
    # lavaan 0.6 warns of its own choice of information for clusters.
    theirs <- suppressWarnings(run_lavaan("sem", c(case, list(data = scored))))
    names(case) <- chartr(".", "_", rlang::names2(case))
    ours <- suppressWarnings(do.call(resem_structural, c(list(fit), case, correct = FALSE)))
    expect_equal(coef(ours), c(unclass(lavaan::coef(theirs))))
    expect_equal(vcov(ours), unclass(lavaan::vcov(theirs)))
    measures <- lavaan::fitMeasures(theirs)
    chisq <- intersect(c("chisq.scaled", "chisq"), names(measures))[1]
    expect_equal(ours$test[["chisq"]], measures[[chisq]])
  }
  plain <- resem_structural(fit, chain, correct = FALSE, se = "none")
  expect_equal(coef(plain), coef(resem_structural(fit, chain, correct = FALSE)))
  expect_true(all(is.na(tidy(plain)$std.error)))
  expect_refusal(resem_structural(fit, chain, sample_nobs = 50), "argument", "sample.nobs")
})

test_that("lavaan's bootstrap serves a definition", {
  withr::local_seed(1)
  ours <- tidy(resem_structural(
    stage2_fit(), "b ~ s * a\n twice := 2 * s", correct = FALSE, se = "bootstrap", bootstrap = 20
  ))
  expect_equal(ours$std.error[3], 2 * ours$std.error[1], tolerance = 0.03)
})

test_that("the correction takes the options that leave its moments alone", {
  fit <- stage2_fit()
  means <- resem_structural(fit, "y ~ a + age", meanstructure = TRUE)
  expect_equal(coef(resem_structural(fit, "y ~ a + age", mimic = "Mplus")), coef(means))
  intercept <- coef(resem_structural(fit, y ~ a + age))[[1]]
  expect_equal(coef(means)[["y~1"]], intercept, tolerance = 1e-4)
  expect_identical(
    resem_structural(fit, "y ~ a", fixed_x = FALSE, estimator = "ml"),
    resem_structural(fit, "y ~ a")
  )
  expect_refusal(resem_structural(fit, "y ~ a", std_ov = TRUE), "uncorrectable", "std.ov")
})

test_that("a name with a space needs backticks", {
  expect_refusal(resem_structural(stage2_fit(), "a ~ my age"), "model", "my age", "backticks")
})
