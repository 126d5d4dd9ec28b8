# Runs a Rust job to its end. `start` is the binding that starts it, and `args` a named list.
# R waits in short slices, so Ctrl-C reaches the caller's handlers; leaving cancels the work.
run_job <- function(start, args, control, label) {
  args$threads <- control_threads(control)
  job <- start(args)
  on.exit(job_close(job))
  bar <- NULL
  while (!(state <- job_wait(job))$finished) {
    Sys.sleep(0) # R looks for an interrupt here.
    if (control$progress) {
      bar <- bar %||% cli::cli_progress_bar(label, total = 100, auto_terminate = FALSE)
      cli::cli_progress_update(set = floor(99 * state$done / max(state$planned, 1)), id = bar)
    }
  }
  rust_value(state)
}

# The value of a finished piece of Rust work, or its error as an R condition.
rust_value <- function(outcome) {
  if (!is.null(outcome$error)) {
    abort_resem(outcome$error, "{outcome$message}")
  }
  outcome$value
}

check_memory <- function(doubles) {
  probe <- function() memory_probe(list(doubles = doubles))
  if (!is.null(probe()$error)) {
    # What R no longer needs may make the difference.
    gc()
    rust_value(probe())
  }
}
