test_that("a refit is the reduced model, for every kind of model", {
  cases <- ml_cases()
  for (name in names(cases)) {
    fit <- suppressWarnings(case_fit(cases[[name]], n_lambda = 10))
    fit$lambda <- fit$path$lambda[max(which(fit$path$converged[1:4]))]
    refit <- suppressWarnings(resem_refit(fit, se = "none"))
    ours <- relax(fit, is_kept(fit$spec, at_lambda(fit, NULL)$theta))$path
    theirs <- lavaan::fitMeasures(refit, c("chisq", "df"))
    expect_equal(theirs[["df"]], glance(fit)$df, label = name)
    if (!ours$boundary) {
      expect_equal(theirs[["chisq"]], ours$chisq, tolerance = 1e-5, label = name)
    }
  }
})

test_that("a refit on new data is least squares on the selected predictors", {
  data <- holzinger()
  fit <- resem_ml("x1 ~ x2 + x3 + x4 + x7 + x8", data[1:150, ], lambda = 0.3)
  kept <- sub("x1~", "", names(which(coef(fit)[1:5] != 0)))
  expect_lt(length(kept), 5)
  ordinary <- stats::lm(stats::reformulate(kept, "x1"), data[151:301, ])
  refit <- lavaan::coef(resem_refit(fit, data[151:301, ]))
  expect_equal(unname(refit[seq_along(kept)]), unname(stats::coef(ordinary)[-1]), tolerance = 1e-5)
})

test_that("definitions and constraints survive the removal of their parameters", {
  model <- "x1 ~ a*x3 + b*x7 + c*x8; b > -1; b == c; none := a * b; all := a + b; gone := 2 * c"
  fit <- resem_ml(model, holzinger(), lambda = 0.4)
  table <- lavaan::parTable(resem_refit(fit))
  slope <- stats::coef(stats::lm(x1 ~ x3, holzinger()))[[2]]
  expect_equal(table$est[table$op == ":="], c(0, slope, 0), tolerance = 1e-5)
})

test_that("removed differences become equalities", {
  equal <- c("loadings", "intercepts")
  fit <- resem_ml(
    three_factors, holzinger(),
    group = "school", group.equal = equal, differences = equal
  )
  terms <- tidy(fit)
  kept <- terms[terms$type == "differences" & terms$selected, ]
  partial <- lavaan::cfa(
    three_factors, holzinger(),
    group = "school", group.equal = equal, group.partial = paste0(kept$lhs, kept$op, kept$rhs)
  )
  measures <- function(object) c(lavaan::fitMeasures(object, c("chisq", "df")))
  expect_equal(measures(resem_refit(fit)), measures(partial), tolerance = 1e-6)
})

test_that("a factor that has lost all its loadings leaves an identified model", {
  model <- "f =~ x1 + x2 + x3; g =~ x4 + x7"
  fit <- resem_ml(model, holzinger(), std.lv = TRUE, penalize = "g =~ x4 + x7", lambda = 3)
  expect_silent(refit <- resem_refit(fit))
  expect_false("f~~g" %in% names(lavaan::coef(refit)))
})

test_that("a selection from more covariates than rows can be refitted", {
  withr::with_seed(1, {
    x <- matrix(stats::rnorm(50 * 60), 50)
    data <- data.frame(y = x[, 1] + stats::rnorm(50), x)
  })
  fit <- suppressWarnings(resem_ml(paste("y ~", paste0("X", 1:60, collapse = " + ")), data))
  ordinary <- stats::lm(y ~ ., data[c(TRUE, coef(fit)[1:60] != 0)])
  slopes <- utils::head(lavaan::coef(resem_refit(fit)), -1)
  expect_equal(unname(slopes), unname(stats::coef(ordinary)[-1]), tolerance = 1e-5)
})
