test_that("unsupported models and options are refused by name", {
  data <- cbind(holzinger(), weight = 1:301)
  refuses <- function(pattern, model, ...) {
    expect_error(resem_ml(model, ...), pattern, class = "resem_error_unsupported")
  }
  unfitted <- function(...) suppressWarnings(lavaan::sem(mimic, data, do.fit = FALSE, ...))
  refuses("sampling.weights", unfitted(sampling.weights = "weight"))
  refuses("cluster", unfitted(cluster = "agemo"))
  refuses("conditional.x", unfitted(conditional.x = TRUE))
  refuses("wishart", unfitted(likelihood = "wishart"))
  refuses("GLS", mimic, data, estimator = "GLS")
  refuses("ordered", mimic, data, ordered = TRUE)
  refuses("pairwise", mimic, data, missing = "pairwise")
  refuses("ml.x", mimic, holzinger_with_gaps(), missing = "ml.x")
  refuses("multilevel", "level: 1\n x1 ~ x2\n level: 2\n x1 ~ x2", data)
  refuses("efa", 'efa("a")*f1 + efa("a")*f2 =~ x1 + x2 + x3 + x4 + x5 + x6', data)
  refuses("<~", "c <~ 1*x1 + x2; x3 + x4 ~ c", data)
  refuses("nonlinear", "x1 ~ a*x2 + b*x3; a * b == 0.1", data)
  refuses("different observed", "group: 1\n x1 ~ x2\n group: 2\n x3 ~ x2", data, group = "sex")
  expect_error(resem_ml(mimic, data, bounds = "wide"), "bounds", class = "resem_error_argument")
  expect_error(resem_ml(every_loading("f", paste0("v", 1:3000)), data), class = "resem_error_size")
  expect_error(resem_ml("x1 ~~~", data), class = "resem_error_syntax")
})

test_that("any column name works in backticks, and comes back as it was", {
  names <- c("my item", "HLA-DRA", "{x}", "30% done", "in", "\u65e5\u672c")
  data <- stats::setNames(holzinger()[paste0("x", 1:6)], names)
  model <- do.call(sprintf, c("f =~ `%s` + `%s` + `%s`; f ~ `%s` + `%s` + `%s`", as.list(names)))
  fit <- resem_ml(model, data, penalize = c("f ~ `30% done`", "f ~ in"))
  plain <- resem_ml("f =~ x1 + x2 + x3; f ~ x4 + x5 + x6", holzinger(), penalize = "f ~ x4 + x5")
  expect_identical(unname(coef(fit)), unname(coef(plain)))
  expect_identical(names(coef(fit))[c(1, 3)], c("f=~HLA-DRA", "f~30% done"))
  expect_output(print(summary(fit)), "{x}", fixed = TRUE)
  expect_named(attr(resem_refit(fit, data), "aliases"), names)
})

test_that("a lavaan object takes other data, and its own compact equalities", {
  object <- lavaan::sem(mimic, holzinger()[1:100, ], do.fit = FALSE)
  expect_equal(coef(resem_ml(object, holzinger())), coef(resem_ml(mimic, holzinger())))
  expect_error(resem_ml(lavaan::sem(mimic)), class = "resem_error_data")
  path <- function(simple) {
    object <- lavaan::sem("x1 ~ a*x2 + a*x3 + x4", holzinger(), ceq.simple = simple)
    resem_ml(object)$path[1:6]
  }
  expect_equal(path(TRUE), path(FALSE))
})

test_that("an object's rows keep the user's order, in scores and in folds", {
  data <- holzinger_with_gaps("x4", 0.05)
  folds <- rep(1:3, length.out = 301)
  fit <- function(...) suppressMessages(resem_ml(..., select = "cv", folds = folds, lambda = 0.02))
  from_object <- fit(lavaan::sem(mimic, data, group = "sex"))
  from_syntax <- fit(mimic, data, group = "sex")
  expect_equal(from_object$path$cv, from_syntax$path$cv, tolerance = 1e-5)
  expect_equal(predict(from_object), predict(from_syntax, data), tolerance = 1e-5)
  expect_identical(augment(from_object)$x1, replace(data$x1, is.na(data$x4), NA))
})

test_that("a block of syntax goes to the group that it names", {
  data <- holzinger()
  model <- "group: `Grant-White`\n x4 ~ x3 + 0*x5\n group: Pasteur\n x4 ~ 0*x3 + x5"
  slope <- function(formula, school) coef(stats::lm(formula, data[data$school == school, ]))[[2]]
  fit <- resem_ml(model, data, group = "school", lambda = 0)
  expected <- c(slope(x4 ~ x3, "Grant-White"), slope(x4 ~ x5, "Pasteur"))
  expect_equal(unname(coef(fit)[c("x4~x3", "x4~x5.g2")]), expected, tolerance = 1e-6)

  refused <- function(x) expect_error(x, "group: Pasteur", class = "resem_error_unsupported")
  model <- sub("`Grant-White`", "GrantWhite", model)
  refused(resem_ml(model, data, group = "school"))
  refused(resem_ml(lavaan::sem(model, data, group = "school")))
  numbered <- "group: 1\n x4 ~ x3 + 0*x5\n group: 2\n x4 ~ 0*x3 + x5"
  expect_error(resem_ml(numbered, data[c(2:301, 1), ], group = "sex"), "group.label")
  by_code <- function(data, ...) coef(resem_ml(numbered, data, group = "sex", lambda = 0, ...))
  expect_equal(by_code(data[c(2:301, 1), ], group.label = 1:2), by_code(data))
  expect_error(resem_ml(model, data), "groups", class = "resem_error_syntax")
  expect_error(
    resem_ml("group: 1\n x4 ~ x3\n group: 2\n x4 ~ x5", data, group = "sex"), "covariates",
    class = "resem_error_unsupported"
  )
})

test_that("a name with a space gets the advice to use backticks", {
  expect_error(resem_ml("x1 ~ my age + x2", holzinger()), "backticks", class = "resem_error_model")
})
