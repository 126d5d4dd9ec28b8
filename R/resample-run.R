# The checked arguments of a function that resamples. `types` are the ways in which it can draw.
resampling_plan <- function(times, type, types, seed, control, fewest = 1) {
  # Drawing cases is what the literature on stability selection calls the bootstrap.
  type <- if (identical(type, "bootstrap")) "cases" else type
  list(
    times = check_count(times, fewest, 1e6), type = check_choice(type, types),
    control = check_control(control), seed = check_seed(seed)
  )
}

draw_resamples <- function(start, args, plan) {
  args$seed <- plan$seed
  run_resamples(start, args, plan$times, plan$control, "Resampling")
}

# Runs resamples 1 to `times`, and returns one list element for each. The binding `start` reads
# their numbers from `args$resamples`, and returns a list as long, with NULL for a failed one.
run_resamples <- function(start, args, times, control, label) {
  if (isNamespaceLoaded("future") && !inherits(future::plan(), "sequential")) {
    return(tryCatch(run_on_workers(start, args, times, control, label), FutureError = abort_plan))
  }
  args$resamples <- seq_len(times)
  run_job(start, args, control, label)
}

run_on_workers <- function(start, args, times, control, label) {
  rlang::check_installed(c("future.apply", "progressr"), "to resample on the workers of a plan.")
  # A small pool gets several chunks per worker, which evens the load and moves the progress bar.
  # On a scheduler each chunk is a job, and the pool may have no limit.
  workers <- min(future::nbrOfWorkers(), 100)
  chunks <- parallel::splitIndices(times, min(times, max(workers, min(4 * workers, 16))))
  # The data have to travel, whatever their size, unless the plan has a limit of its own.
  rlang::local_options(future.globals.maxSize = Inf)
  advance <- progressr::progressor(along = chunks, message = label, enable = control$progress)
  # The workers' progress moves the same bar as that of threads, unless progressr draws one.
  bar <- if (control$progress && !progressr::handlers(global = NA)) {
    cli::cli_progress_bar(label, total = length(chunks), auto_terminate = FALSE)
  }
  draw <- function(step) {
    if (!is.null(bar) && step$type == "update") cli::cli_progress_update(id = bar)
  }
  results <- withCallingHandlers(
    future.apply::future_lapply(
      chunks, run_chunk, list(start = start, args = args, control = control), advance,
      future.chunk.size = 1, future.globals = FALSE
    ),
    progression = draw
  )
  do.call(c, results)
}

# Runs on a worker, with no more threads than the plan or the scheduler has given it.
run_chunk <- function(resamples, job, advance) {
  control <- job$control
  control$threads <- min(control_threads(control), permitted_cores())
  control$progress <- FALSE
  results <- run_job(job$start, c(job$args, list(resamples = resamples)), control, "")
  advance()
  results
}

# future gives its limit on the size of the data no class of its own.
abort_plan <- function(cause) {
  if (grepl("maximum allowed size", conditionMessage(cause), fixed = TRUE)) {
    abort_resem("size", c(
      "The data are larger than the future plan may send to its workers.",
      i = "Raise {.arg maxSizeOfObjects} in {.fn future::plan}, or resample without a plan."
    ), parent = cause)
  }
  abort_resem("worker", c(
    "A worker of the future plan was lost or could not start, so the resamples are incomplete.",
    i = "Start new workers with {.fn future::plan}, and run this again."
  ), parent = cause)
}

# The resamples that gave an estimate. It warns when over 5% did not, and stops when all failed.
successful_resamples <- function(results, usable = lengths(results) > 0) {
  failed <- !usable
  advice <- c(i = "The sample may be too small for this model.")
  if (all(failed)) {
    abort_resem("resamples", c("No resample gave an estimate.", advice))
  }
  if (mean(failed) > 0.05) {
    warn_resem("resamples", c(
      "{sum(failed)} of {length(results)} resamples gave no estimate, and are left out.", advice
    ))
  }
  results[usable]
}

# The share of the resamples that selected each of `count` parameters, from the positions that each
# of them `selected`.
selection_frequencies <- function(selected, count) {
  tabulate(unlist(selected), count) / length(selected)
}

describe_resamples <- function(x, kind) {
  paste0(x$times - x$failed, " ", kind, " (", x$failed, " of ", x$times, " failed)")
}
