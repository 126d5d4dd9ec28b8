test_that("a fit runs in forked children after the parent has used its threads", {
  skip_on_os("windows")
  x <- simulated_items(30, 3, 1000)
  two <- resem_control(threads = 2)
  loadings <- function(seed) resem_fit(x, 3, seed = seed, control = two)$loadings
  expected <- lapply(1:2, loadings)
  expect_identical(parallel::mclapply(1:2, loadings, mc.cores = 2), expected)
})

test_that("long work shows progress, and Ctrl-C reaches the caller and leaves R usable", {
  skip_on_cran()
  skip_on_os("windows")
  skip_if_not_installed("callr")
  child <- callr::r_bg(function() {
    options(cli.progress_show_after = 0, cli.dynamic = FALSE)
    x <- resem::resem_simulate(100, 5, 400, seed = 1)$data[1:2000]
    endless <- resem::resem_control(starts = 1e6)
    outcome <- tryCatch(resem::resem_fit(x, 5, control = endless), interrupt = \(e) "stopped")
    list(outcome, resem::resem_fit(x, 5, seed = 1)$converged)
  })
  withr::defer(child$kill())
  shown <- ""
  while (!grepl("Fitting factors", shown) && child$poll_io(60000)[["error"]] == "ready") {
    shown <- paste0(shown, child$read_error())
    if (!child$is_alive()) break
  }
  expect_match(shown, "Fitting factors")
  child$interrupt()
  child$wait(60000)
  expect_identical(child$get_result(), list("stopped", TRUE))
})

test_that("a panic in Rust becomes a classed error, with its text intact", {
  expect_refusal(run_job(factor_fit, list(), resem_control(), ""), "internal", "`spec`")
  expect_refusal(rust_value(list(error = "rank", message = "30%s {x}")), "rank", "30%s {x}")
})

test_that("many threads under a limit on memory give a fit or a refusal, never an abort", {
  skip_on_cran()
  skip_on_os(c("windows", "mac", "solaris"))
  code <- "
    size <- grep('VmSize', {library(resem); readLines('/proc/self/status')}, value = TRUE)
    limit <- 1024 * as.double(gsub('[^0-9]', '', size)) + 1e6 * as.double(commandArgs(TRUE))
    system(sprintf('prlimit --pid %d --as=%.0f', Sys.getpid(), limit))
    x <- matrix(rnorm(4e5), 2000) + rnorm(2000)
    fit <- try(resem_fit(x, 3, control = resem_control(threads = 8)))
  "
  skip_if(Sys.which("prlimit") == "")
  script <- withr::local_tempfile(lines = code)
  for (megabytes in c(120, 190, 245, 310)) {
    run <- callr::rscript(script, megabytes, show = FALSE, fail_on_status = FALSE)
    expect_identical(run$status, 0L)
  }
})
