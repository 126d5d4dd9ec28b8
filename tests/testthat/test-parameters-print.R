test_that("a fit prints as it should", {
  fit <- saved_results("fit")
  expect_snapshot(print(fit))
  expect_snapshot(print(summary(fit)))
  default <- resem_fit(ability_tests()[1:120, ], ability_keys, seed = 1)
  expect_snapshot(print(summary(default)))
})

test_that("the number of factors, a simulation and its recovery print as they should", {
  expect_snapshot(for (result in saved_results("simulation")) print(result))
})

test_that("structural models and resamples print as they should", {
  saved <- saved_results("stage2")
  expect_snapshot({
    print(saved$formula)
    print(saved$syntax)
    print(summary(saved$syntax))
    print(saved$bootstrap, n = 4)
    print(saved$stability, n = 8)
  })
})

test_that("penalized models print as they should", {
  saved <- saved_results("ml-fits")
  expect_snapshot({
    print(saved$path, n = 2)
    print(saved$mediators)
    print(saved_results("summaries")$groups)
  })
})

test_that("a saved summary prints as that of the saved result", {
  results <- c(
    list(fit = saved_results("fit"), ml = saved_results("ml-fits")$path),
    saved_results("stage2")[c("formula", "syntax")]
  )
  summaries <- saved_results("summaries")
  for (name in names(results)) {
    now <- summary(results[[name]])
    # A saved summary has no data from which to add the fit indices.
    now$indices <- NULL
    expect_identical(printed(summaries[[name]]), printed(now))
  }
})

test_that("very small, very large and missing numbers stay readable", {
  parameters <- new_parameters(
    rep("y", 4), "~", c("income", "zero", "large", "aliased"),
    label = c("b", "", "", ""), estimate = c(2.5e-5, 0, -12345.678, NA)
  )
  expect_snapshot(writeLines(parameter_lines(parameters)))
  parameters$std.error <- c(1.2e-5, 0.1, 300, NA)
  parameters$conf.low <- parameters$estimate - 2 * parameters$std.error
  parameters$conf.high <- parameters$estimate + 2 * parameters$std.error
  expect_snapshot(writeLines(parameter_lines(parameters, level = 0.95)))
})

test_that("columns line up under any names, and names that are cut stay apart", {
  skip_if_not(l10n_info()[["UTF-8"]])
  rows <- c(awkward_names, "a\\b", "a\nb", "\xff", paste(strrep("How often", 12), 1:2))
  lines <- table_lines(cbind(f1 = rep(".5", length(rows)), "\u4e0d\u5b89" = "1"), rows)
  expect_identical(unique(nchar(lines, "width")), 80L)
  expect_identical(anyDuplicated(lines), 0L)
})
