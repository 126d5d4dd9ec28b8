local_plan <- function(..., env = parent.frame()) {
  skip_on_cran()
  skip_if_not_installed("future.apply")
  skip_if_not_installed("progressr")
  previous <- future::plan(...)
  withr::defer(future::plan(previous), env)
}

test_that("worker processes give the result of threads", {
  fit <- stage2_fit(stage2_data(150, 0.05))
  run <- function() {
    list(resem_bootstrap(fit, y ~ a + group, 21, seed = 1), resem_stability(fit, 3, seed = 1))
  }
  on_threads <- run()
  local_plan("multisession", workers = 2)
  withr::local_seed(1)
  before <- .Random.seed
  expect_warning(on_workers <- run(), NA)
  expect_identical(on_workers, on_threads)
  expect_identical(.Random.seed, before)
})

test_that("a scheduler's jobs give the result of threads", {
  skip_if_not_installed("future.batchtools")
  fit <- stage2_fit(stage2_data(150))
  on_threads <- resem_stability(fit, 2, seed = 1)
  withr::local_dir(withr::local_tempdir())
  local_plan(future.batchtools::batchtools_local)
  expect_identical(resem_stability(fit, 2, seed = 1), on_threads)
})

test_that("a worker uses one thread, and a lost one is an error", {
  local_plan("multisession", workers = 2)
  control <- resem_control(threads = 4)
  report_threads <- function(args) stop("threads: ", args$threads)
  leave <- function(args) quit("no")
  environment(report_threads) <- environment(leave) <- baseenv()
  # future.apply also warns that it cancels the other chunks.
  run <- function(start) suppressWarnings(run_resamples(start, list(), 2, control, ""))
  expect_error(run(report_threads), "threads: 1$")
  expect_refusal(run(leave), "worker")
})

test_that("workers report each chunk to progressr, unless progress is off", {
  fit <- stage2_fit(stage2_data(150))
  local_plan("multisession", workers = 2)
  updates <- function(progress) {
    count <- 0
    withCallingHandlers(
      resem_stability(fit, 3, seed = 1, control = resem_control(progress = progress)),
      progression = function(step) count <<- count + (step$type == "update")
    )
    count
  }
  expect_identical(updates(TRUE), 3)
  expect_identical(updates(FALSE), 0)
})

test_that("the option that limits a future's size does not stop the data", {
  fit <- stage2_fit(stage2_data(1000))
  on_threads <- resem_stability(fit, 2, seed = 1)
  local_plan("multisession", workers = 2)
  withr::local_options(future.globals.maxSize = 5e4)
  expect_identical(resem_stability(fit, 2, seed = 1), on_threads)
  expect_identical(getOption("future.globals.maxSize"), 5e4)
})

test_that("a plan's own limit on size is named as the cause", {
  skip_if_not_installed("future", "1.40.0")
  fit <- stage2_fit(stage2_data(1000))
  local_plan("multisession", workers = 2, maxSizeOfObjects = 5e4)
  expect_refusal(suppressWarnings(resem_stability(fit, 2, seed = 1)), "size", "maxSizeOfObjects")
})
