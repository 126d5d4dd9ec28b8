test_that("the methods agree with each other", {
  paths <- resem_structural(stage2_fit(), y ~ a + group)
  table <- tidy(paths, conf.level = 0.9)
  expect_identical(table$term, names(coef(paths)))
  expect_equal(table$std.error, unname(sqrt(diag(vcov(paths)))))
  expect_equal(table$conf.high, table$estimate + qt(0.95, 396) * table$std.error)
  expect_equal(c(confint(paths, "a", 0.9)), c(table$conf.low[2], table$conf.high[2]))
  expect_identical(summary(paths, level = 0.9)$coefficients, table)
  expect_named(tidy(paths, conf.int = FALSE), names(table)[1:5])
  expect_identical(glance(paths)$nobs, 400L)
  expect_equal(with(augment(paths), .fitted + .resid), augment(paths)$y)
  expect_refusal(confint(paths, "z"), "argument", "parm")
  expect_refusal(confint(paths, level = 95), "argument", "level")
})

test_that("the printout says whether it is corrected", {
  fit <- stage2_fit()
  expect_output(print(resem_structural(fit, y ~ a)), "model, corrected.*Reliability of the scores")
  expect_output(print(resem_structural(fit, y ~ a, correct = FALSE)), "not corrected")
  expect_output(print(resem_structural(fit, "y ~ a", correct = FALSE)), "y ~ a")
  paths <- resem_structural(fit, "b ~ s * a\n y ~ t * b\n indirect := s * t")
  expect_output(print(paths), "b ~ a \\(s\\).*indirect := s\\*t.*Scaled chi-square")
  expect_output(print(summary(paths)), "y ~~ y")
})

test_that("the result holds no environment", {
  model <- local({
    ballast <- runif(1e5)
    y ~ a
  })
  expect_lt(length(serialize(resem_structural(stage2_fit(), model), NULL)), 30000)
})

test_that("saved results open whole", {
  saved <- readRDS(test_path("fixtures", "stage2.rds"))
  expect_named(saved, c("formula", "syntax", "bootstrap", "stability"))
  for (x in saved) {
    expect_identical(x$format, 1L)
    expect_output(print(x), "f1")
    expect_output(print(summary(x)), "f1")
    expect_identical(nrow(glance(x)), 1L)
    expect_false(anyNA(tidy(x)$estimate))
  }
  for (x in saved[1:3]) {
    expect_identical(rownames(confint(x)), names(coef(x)))
    expect_equal(unname(sqrt(pmax(diag(vcov(x)), 0))), tidy(x)$std.error, tolerance = 1e-6)
  }
  expect_identical(nrow(augment(saved$formula)), nobs(saved$formula))
})

test_that("the paths of several groups say which group they belong to", {
  model <- "y ~ c(p, q, r) * a; gap := p - q"
  paths <- resem_structural(stage2_fit(), model, correct = FALSE, group = "group")
  expect_identical(with(tidy(paths), group[op == "~"]), 1:3)
  expect_match(printed_text(paths), "y ~ a \\(q\\) 2 .*gap := p-q -?0[.]")
  expect_identical(plot(paths)$data$term, c("y~a (p)", "y~a (q).g2", "y~a (r).g3", "gap"))
})
