test_that("arguments take either version's spelling, and nothing less than a full name", {
  given <- list(std_lv = TRUE, Sampling_Weights = "w", nacov = 1, sample.cov.rescale = FALSE)
  spelled <- lavaan_arguments(given)
  expect_named(spelled, c("std.lv", "sampling.weights", "NACOV", "sample.cov.rescale"))
  expect_equal(unname(spelled), unname(given))
  expect_equal(design_roles(c(spelled, group = "sex")), c(sex = "group", w = "weight"))
  expect_length(lavaan_arguments(list()), 0)

  refused <- function(x, ...) expect_error(x, ..., class = "resem_error_argument")
  refused(lavaan_arguments(list(estim = "MLR")), "estim")
  refused(lavaan_arguments(list(... = 1)), "Unknown")
  refused(lavaan_arguments(list(TRUE)), "named")
  refused(lavaan_arguments(list(std.lv = TRUE, std_lv = FALSE)), "more than once")
  refused(design_roles(list(group = 1:3)), "name of a column")
})

test_that("options are settled as sem() settles them on the real model", {
  pupils <- lavaan::HolzingerSwineford1939
  moments <- list(sample.cov = cov(pupils[7:15]), sample.nobs = 301)
  settled <- c(
    "meanstructure", "fixed.x", "auto.fix.first", "missing", "group.equal", "group.partial",
    "likelihood", "effect.coding", "sample.cov.rescale"
  )
  cases <- list(
    list(), list(std.lv = TRUE), list(missing = "FIML"), list(mimic = "EQS"),
    list(effect.coding = TRUE), moments, c(moments, list(sample.mean = colMeans(pupils[7:15]))),
    list(group = "sex", group.equal = "Loadings", group.partial = "f =~ x2")
  )
  for (arguments in cases) {
    data <- if (is.null(arguments$sample.cov)) pupils
    object <- do.call("sem", c(list("f =~ x1 + x2 + x3; f ~ x4", data, do.fit = FALSE), arguments),
                      envir = asNamespace("lavaan"))
    expect_equal(lavaan_options(arguments)[settled], lavaan::lavInspect(object, "options")[settled])
  }
  expect_error(lavaan_options(list(group.equal = "loading")), "group.equal",
               class = "resem_error_argument")
})

test_that("a warning on the options comes each time that they are given", {
  for (time in 1:2) {
    expect_warning(lavaan_options(list(missing = "ml", se = "robust.sem")), "listwise")
  }
})
