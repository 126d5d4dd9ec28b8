test_that("syntax is refitted in each sample", {
  fit <- stage2_fit()
  model <- "b ~ s * a\n y ~ t * b + a\n indirect := s * t"
  syntax <- resem_bootstrap(fit, model, 10, seed = 1)$draws
  formula <- resem_bootstrap(fit, y ~ b + a, 10, seed = 1)$draws
  expect_equal(syntax[, "t"], formula[, "b"], tolerance = 1e-4)
  expect_equal(syntax[, "indirect"], syntax[, "s"] * syntax[, "t"])
  for (correct in c(TRUE, FALSE)) {
    model <- "y ~ 1 + `a` + age + a:age"
    syntax <- resem_bootstrap(fit, model, 5, correct = correct, seed = 1)$draws
    formula <- resem_bootstrap(fit, y ~ a * age, 5, correct = correct, seed = 1)$draws
    terms <- c("y~1", "y~a", "y~age", "y~a:age")
    expect_equal(unname(syntax[, terms]), unname(formula[, 1:4]), tolerance = 1e-4)
    expect_false(anyNA(syntax))
  }
})

test_that("a model or data that cannot be repeated is refused", {
  fit <- stage2_fit()
  expect_refusal(resem_bootstrap(fit, y ~ a * b, correct = FALSE), "model", "a:b")
  expect_refusal(resem_bootstrap(fit, y ~ a, data = fit$data[-1, ]), "data", "rows")
  expect_refusal(resem_bootstrap(fit, 200), "argument", "model")
})

test_that("a nonlinear constraint holds in every sample", {
  fit <- stage2_fit()
  draws <- function(constraint) {
    model <- paste("y ~ s * a + t * b\n ratio := s / t\n", constraint)
    resem_bootstrap(fit, model, 4, seed = 1)$draws
  }
  product <- draws("s * t == -0.1")
  expect_within(product[, "s"] * product[, "t"], rep(-0.1, 4), 1e-5)
  expect_equal(product[, "ratio"], product[, "s"] / product[, "t"])
  expect_equal(draws("s / t == -2"), draws("s == -2 * t"), tolerance = 1e-3)
})

test_that("options reach every sample", {
  fit <- stage2_fit()
  syntax <- resem_bootstrap(fit, "y ~ a", 4, mimic = "Mplus", seed = 1)$draws
  formula <- resem_bootstrap(fit, y ~ a, 4, seed = 1)$draws
  expect_equal(unname(syntax[, c("y~1", "y~a")]), unname(formula[, 1:2]), tolerance = 1e-4)
})

test_that("each column of the draws belongs to its term", {
  fit <- stage2_fit(stage2_data(2000))
  models <- c(
    "y ~ s * a + s * age + b\n c ~ 1 + a\n half := s / 2\n y ~~ c",
    "y ~ s * a + t * b\n a ~~ c\n s * t == -0.1"
  )
  for (model in models) {
    for (correct in c(TRUE, FALSE)) {
      resampled <- suppressWarnings(resem_bootstrap(fit, model, 3, correct = correct, seed = 1))
      paths <- tidy(suppressWarnings(resem_structural(fit, model, correct = correct)))
      centre <- colMeans(resampled$draws)[seq_along(paths$term)]
      expect_true(all(abs(centre - paths$estimate) < 3 * paths$std.error + 0.01))
    }
  }
})
