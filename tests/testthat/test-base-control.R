test_that("settings are checked by name", {
  bad <- list(
    starts = 0, tolerance = -1, max_iterations = 1.5, threads = "2", progress = NA,
    min_items = 0, min_loading = 2, start = 1, keep_data = "no"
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

test_that("the default threads follow mc.cores, and keep to a scheduler's limit", {
  withr::local_options(resem.threads = NULL)
  threads <- function() control_threads(resem_control())
  unlimited <- min(unname(parallelly::availableCores()), 8L)
  expect_equal(threads(), unlimited)
  expect_identical(withr::with_options(list(mc.cores = 1), threads()), 1L)
  expect_equal(threads(), unlimited)
  skip_on_cran()
  skip_if_not_installed("callr")
  in_job <- function() asNamespace("resem")$control_threads(resem::resem_control())
  expect_identical(callr::r(in_job, env = c(callr::rcmd_safe_env(), SLURM_CPUS_PER_TASK = "1")), 1L)
})

test_that("a control that was saved without keep_data keeps the data", {
  saved <- saved_results("fit")$control
  expect_null(saved$keep_data)
  expect_true(check_control(saved)$keep_data)
  expect_identical(dim(residuals(resem_fit(mtcars, 2, control = saved))), dim(mtcars))
})
