test_that("settings are checked by name", {
  bad <- list(
    starts = 0, tolerance = -1, max_iterations = 1.5, threads = "2", progress = NA,
    min_items = 0, min_loading = 2, start = 1
  )
  for (name in names(bad)) {
    expect_refusal(do.call(resem_control, bad[name]), "argument", paste0("`", name, "`"))
  }
})

test_that("threads come from the setting, then the option, and are few during a check", {
  withr::local_options(resem.threads = 5)
  expect_identical(control_threads(resem_control(threads = 3)), 3L)
  expect_identical(control_threads(resem_control()), 5L)
  withr::local_options(resem.threads = NULL)
  withr::local_envvar("_R_CHECK_LIMIT_CORES_" = "TRUE")
  expect_lte(control_threads(resem_control()), 2)
})
