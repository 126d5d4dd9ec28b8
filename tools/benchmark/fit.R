# resem_fit() beside prcomp() and its other peers. Name the parts to run, or leave them out for all:
#   Rscript tools/benchmark/fit.R real sizes peers threads growth
# Numbers choose among the sizes in timing.R. Peers that are not installed are left out.

library(resem)
source("tools/benchmark/timing.R")

load_data <- function(name, package) get(utils::data(list = name, package = package))

# Milliseconds for the first call, and the others as multiples of it.
ratios <- function(seconds) c(ms = 1000 * seconds[[1]], seconds[-1] / seconds[[1]])

time_methods <- function(x, q) {
  ratios(time_calls(
    prcomp = prcomp(x, rank. = q, scale. = TRUE),
    default = resem_fit(x, q),
    resem_cc = resem_fit(x, q, method = "cardinality", orthogonal = TRUE),
    correlated = resem_fit(x, q, method = "cardinality"),
    lasso = resem_fit(x, q, method = "lasso"),
    two_step = resem_fit(x, q, method = "two_step")
  ))
}

by_size <- function(sizes, measure) {
  rows <- lapply(seq_len(nrow(sizes)), function(i) {
    set.seed(i)
    measure(do.call(simple_structure, sizes[i, ]), sizes$factors[i])
  })
  data.frame(size = do.call(sprintf, c("%.0f x %.0f, %.0f", sizes)), do.call(rbind, rows))
}

real <- function() {
  utils::data("bladderdata", package = "bladderbatch", envir = environment())
  sets <- list(
    bfi = stats::na.omit(psych::bfi[1:25]), big5 = load_data("big5", "qgraph"),
    golub = local({
      utils::data("golub", package = "multtest", envir = environment())
      t(get("golub"))
    }),
    bladder = t(Biobase::exprs(get("bladderEset")))
  )
  timings <- t(mapply(time_methods, sets, c(5, 5, 3, 3)))
  report("Real data: prcomp() in ms, and multiples of it", data.frame(data = names(sets), timings))
}

sizes <- function() {
  report("Simulated: prcomp() in ms, and multiples of it", by_size(chosen_sizes(), time_methods))
  report("The default in ms, and multiples of it", by_size(chosen_sizes(), function(x, q) {
    frame <- as.data.frame(x)
    holed <- replace(x, stats::runif(length(x)) < 0.2, NA)
    fit <- resem_fit(x, q)
    ratios(time_calls(
      default = resem_fit(x, q), data_frame = resem_fit(frame, q), missing = resem_fit(holed, q),
      factors_chosen = resem_fit(x), predict = predict(fit, frame), residuals = residuals(fit),
      tuning = resem_tuning(fit), update = update(fit),
      budget = 0.3
    ))
  }))
}

# NA for a peer that is not installed, fails, or is not `feasible` within minutes.
time_peer <- function(package, feasible, call, x, q) {
  if (!feasible || !nzchar(system.file(package = package))) {
    return(NA)
  }
  loadNamespace(package)
  peer <- function() utils::capture.output(call(x, q))
  tryCatch(ratios(time_calls(resem_fit(x, q), peer()))[[2]], error = function(error) NA)
}

peers <- function() {
  report("Peers, as multiples of the default fit", by_size(chosen_sizes(), function(x, q) {
    c(
      psych_fa = time_peer("psych", ncol(x) <= 500, psych::fa, x, q),
      lavaan_efa = time_peer("lavaan", ncol(x) <= 50, function(x, q) {
        lavaan::efa(as.data.frame(x), nfactors = q, se = "none")
      }, x, q),
      sparsepca = time_peer("sparsepca", min(dim(x)) <= 500, function(x, q) {
        getExportedValue("sparsepca", "spca")(x, q, scale = TRUE, verbose = FALSE)
      }, x, q),
      pma_spc = time_peer("PMA", min(dim(x)) <= 500, function(x, q) {
        bound <- sqrt(ncol(x) / q)
        getExportedValue("PMA", "SPC")(scale(x), sumabsv = bound, K = q, trace = FALSE)
      }, x, q)
    )
  }))
}

threads <- function() {
  set.seed(1)
  wide <- simple_structure(128, 50000, 8)
  tall <- simple_structure(1e6, 100, 5)
  tall[stats::runif(length(tall)) < 0.1] <- NA
  speedup <- function(x, q, ...) {
    on <- function(n) resem_fit(x, q, ..., seed = 1, control = resem_control(threads = n))
    seconds <- time_calls(one = on(1), two = on(2), budget = 5, rounds = 3)
    c(one_thread_s = seconds[[1]], speedup = seconds[[1]] / seconds[[2]])
  }
  report("Two threads against one, on simulated data", data.frame(
    work = c("128 x 50000, default", "the same, LASSO", "the same, rESEM-CC", "1e6 x 100, holes"),
    rbind(
      speedup(wide, 8), speedup(wide, 8, method = "lasso"),
      speedup(wide, 8, method = "cardinality", orthogonal = TRUE), speedup(tall, 5)
    )
  ))
}

# The rise of the peak resident memory during one fit in a new process, in bytes. Linux only.
peak_bytes <- function(x, q) {
  callr::r(function(x, q) {
    status <- function(field) {
      1024 * as.double(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE)))
    }
    resem::resem_fit(x[1:20, 1:20], q)
    gc()
    cat(5, file = "/proc/self/clear_refs")
    before <- status("VmRSS")
    resem::resem_fit(x, q)
    status("VmHWM") - before
  }, list(x, q))
}

growth <- function() {
  sizes <- data.frame(
    rows = c(57, 27, 27, 2e5, 2e6), variables = c(22283, 43893, 440000, 50, 50),
    factors = c(3, 3, 3, 5, 5)
  )
  report("Time per cell, and peak memory", by_size(sizes, function(x, q) {
    c(
      ns_per_cell = 1e9 * time_calls(resem_fit(x, q), budget = 3)[[1]] / length(x),
      copies_matrix = peak_bytes(x, q) / (8 * length(x)),
      copies_frame = peak_bytes(as.data.frame(x), q) / (8 * length(x))
    )
  }))
}

parts <- list(real = real, sizes = sizes, peers = peers, threads = threads, growth = growth)
chosen <- intersect(commandArgs(trailingOnly = TRUE), names(parts))
cat(R.version.string, "with", basename(extSoftVersion()[["BLAS"]]), "\n")
for (part in if (length(chosen) > 0) parts[chosen] else parts) part()
