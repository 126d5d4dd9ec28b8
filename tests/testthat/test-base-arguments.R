test_that("a wrong choice lists the right ones, in an error of the user's call", {
  fit <- resem_fit(mtcars, 2)
  for (type in list("{x}", "a\nb", "\xff", NA, NA_character_, 1, character(), list("cases"))) {
    error <- expect_error(resem_stability(fit, type = type), class = "resem_error_argument")
    expect_match(conditionMessage(error), '`type` must be one of "cases", "subsample"')
    expect_match(deparse(conditionCall(error)), "^resem_stability")
  }
  expect_refusal(resem_stability(fit, type = "{x}"), "argument", 'not "{x}"')
  expect_refusal(resem_stability(fit, type = "subsampel"), "argument", 'Did you mean "subsample"')
  expect_refusal(resem_stability(fit, type = c("cases", "parametric")), "argument", "`type`")
  expect_identical(check_choice(c("a", "b"), c("a", "b")), "a")
})

test_that("an unknown argument is named, and is not evaluated", {
  error <- expect_error(resem_simulate(9, 1, 3, sed = stop()), class = "resem_error_argument")
  expect_match(conditionMessage(error), "sed = stop()", fixed = TRUE)
  expect_identical(conditionCall(error)[[1]], quote(resem_simulate))
  expect_refusal(resem_simulate(9, 1, 3, "{x}"), "argument", '"{x}"')
})

test_that("a wrong value is shown, or else its type", {
  expect_refusal(resem_control(starts = "{x}"), "argument", 'not "{x}".')
  expect_refusal(resem_control(starts = "\xff"), "argument", 'not "<ff>".')
  expect_refusal(resem_control(starts = 1:3), "argument", "not an integer vector of length 3.")
  expect_refusal(resem_control(starts = mtcars), "argument", "not a data frame.")
  expect_refusal(resem_control(progress = NULL), "argument", "not NULL.")
})
