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
