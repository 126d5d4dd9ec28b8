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
  expect_error(resem_refit(fit, data[1:3, ]), "more rows", class = "resem_error_too_small")
  expect_equal(unname(slopes), unname(stats::coef(ordinary)[-1]), tolerance = 1e-5)
})

test_that("a refit under new options is lavaan's fit under them, from syntax and from an object", {
  model <- "f =~ x1 + x2 + x3; f ~ x4 + x5 + x9"
  data <- cbind(holzinger_with_gaps(c("x1", "x4"), 0.05), weight = holzinger()$x7)
  summarise <- function(object) {
    table <- lavaan::parTable(object)
    table <- table[table$free > 0, ]
    table <- table[order(table$group, table$lhs, table$op, table$rhs), ]
    list(table$est, table$se, lavaan_test(object), lavaan::lavInspect(object, "ntotal"))
  }
  # The options of the fit, and then those of the refit.
  cases <- list(
    list(NULL, list(estimator = "MLR")), list(list(estimator = "MLR"), NULL),
    list(list(estimator = "MLR"), list(estimator = "ML")),
    list(list(fixed.x = TRUE), list(estimator = "GLS")),
    list(NULL, list(fixed_x = FALSE)), list(list(fixed.x = FALSE), list(fixed.x = TRUE)),
    list(NULL, list(meanstructure = TRUE)), list(NULL, list(missing = "fiml")),
    list(NULL, list(missing = "ml.x")), list(list(missing = "ml"), list(fixed.x = FALSE)),
    list(list(group = "sex", group.equal = "loadings"), list(missing = "ml", fixed.x = FALSE)),
    list(NULL, list(cluster = "agemo")), list(NULL, list(sampling_weights = "weight")),
    list(list(std.ov = TRUE), NULL), list(list(std.ov = TRUE), list(std.ov = FALSE))
  )
  for (case in cases) without_notes({
    sem <- function(...) call_lavaan("sem", c(list(model = model, data = data), ...))
    expected <- summarise(sem(with_defaults(lavaan_arguments(as.list(case[[2]])), case[[1]])))
    fits <- list(
      do.call(resem_ml, c(list(model, data, lambda = 0), case[[1]])),
      resem_ml(sem(case[[1]]), lambda = 0)
    )
    for (fit in fits) {
      refit <- do.call(resem_refit, c(list(fit, data), case[[2]]))
      expect_equal(summarise(refit), expected, tolerance = 1e-3, label = deparse1(case))
      # The rows that the fit kept give the same, unless they are not enough.
      refit <- tryCatch(do.call(resem_refit, c(list(fit), case[[2]])), resem_error_data = identity)
      if (isS4(refit)) {
        expect_equal(summarise(refit), expected, tolerance = 1e-3, label = deparse1(case))
      } else {
        expect_match(conditionMessage(refit), "Pass the rows")
      }
    }
  })
})

test_that("a refit takes other moments, and refuses another model", {
  fit <- resem_ml("x1 ~ x2 + x3", holzinger(), lambda = 0)
  rows <- holzinger()[1:99, 7:9]
  moments <- list(
    sample.cov = stats::cov(rows), sample.mean = colMeans(rows), sample.nobs = 99,
    likelihood = "wishart"
  )
  expected <- call_lavaan("sem", c(model = "x1 ~ x2 + x3", moments))
  expect_equal(
    lavaan::coef(do.call(resem_refit, c(list(fit), moments))), lavaan::coef(expected),
    tolerance = 1e-5
  )
  started <- resem_refit(fit, start = expected)
  expect_equal(lavaan::coef(started), lavaan::coef(resem_refit(fit)), tolerance = 1e-4)
  for (other in list(list(std.lv = TRUE), list(group = "sex"), list(estim = "MLR"))) {
    expect_error(
      do.call(resem_refit, c(list(fit), other)), names(other), class = "resem_error_argument"
    )
  }
})

test_that("a refit that lavaan cannot finish loses its idle covariates, or is refused", {
  withr::with_seed(1, {
    x <- matrix(stats::rnorm(400 * 300), 400)
    data <- data.frame(y = x[, 1] + stats::rnorm(400), x)
  })
  model <- paste("y ~", paste0("X", 1:300, collapse = " + "))
  fit <- resem_ml(model, data, lambda = c(0.5, 0))
  expect_message(refit <- resem_refit(fit, estimator = "MLM", lambda = 0.5), "left out")
  slope <- stats::coef(stats::lm(y ~ X1, data))[["X1"]]
  expect_equal(lavaan::coef(refit)[["y~X1"]], slope, tolerance = 1e-5)
  expect_error(
    resem_refit(fit, estimator = "MLM", lambda = 0), "fewer variables", class = "resem_error_size"
  )
})
