test_that("an error names the function that the user called", {
  called <- function(code) conditionCall(expect_error(code, class = "resem_error"))[[1]]
  fit <- stage2_fit()
  expect_identical(called(resem_structural(resem_fit(mtcars, -1), y ~ a)), quote(resem_fit))
  # These come from handlers of the errors of base R and of lavaan.
  expect_identical(called(resem_structural(fit, y ~ a + nowhere(age))), quote(resem_structural))
  expect_identical(called(resem_ml("mpg ~~~ wt", mtcars)), quote(resem_ml))
})
