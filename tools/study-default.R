# The default method beside psych::fa: its pattern, probabilities and standard errors on simulated
# data, and how well it repeats on real questionnaires.
#
#   Rscript tools/study-default.R [replicates = 30] [replicates of psych::fa = 5]

library(resem)
source("tools/study-designs.R")
source("tools/study-questionnaires.R")
source("tools/benchmark/timing.R")

given <- as.integer(commandArgs(TRUE))
replicates <- c(given, 30)[1]
rival_replicates <- c(given[-1], 5)[1]
options(resem.threads = 1)

quiet_fit <- function(...) suppressWarnings(suppressMessages(resem_fit(..., seed = 1)))
mismatches <- function(a, b) {
  found <- resem_recovery(unname(a), unname(b))
  found$false_zero + found$false_nonzero
}

# Minimum residuals with oblimin rotation, as psych::fa() has by default, cut at 0.3.
rival_loadings <- function(data, factors) {
  # Without it, psych::fa would return unrotated loadings.
  loadNamespace("GPArotation")
  utils::capture.output(found <- suppressWarnings(psych::fa(data, factors)), type = "message")
  unclass(found$loadings) * (abs(found$loadings) >= 0.3)
}

measure <- function(cell, seed) {
  truth <- draw_sample(cell, seed)
  loadings <- unname(if (is.null(truth$standardized)) truth$loadings else truth$standardized)
  fit <- quiet_fit(truth$data, cell$factors)
  found <- resem_recovery(unname(fit$loadings), loadings)
  z <- ((found$loadings - loadings) / fit$std_error[, found$order])[loadings != 0]
  rival <- if (seed_replicate(seed) <= rival_replicates) rival_loadings(truth$data, cell$factors)
  data.frame(
    wrong = 100 * (1 - found$pl), errors = found$false_zero + found$false_nonzero,
    expected = sum(pmin(fit$probability, 1 - fit$probability)),
    covered = 100 * mean(abs(z) < 1.96, na.rm = TRUE), flagged = nrow(fit$diagnostics) > 0,
    rival = if (is.null(rival)) NA else 100 * mismatches(rival, loadings) / length(loadings)
  )
}

sum_up <- function(rows) {
  paired <- !is.na(rows$rival)
  data.frame(
    design = rows$design[1], n = if (length(unique(rows$n)) == 1) format(rows$n[1]) else "all",
    wrong = mean(rows$wrong), paired = mean(rows$wrong[paired]), psych = mean(rows$rival[paired]),
    expected_over_seen = sum(rows$expected) / sum(rows$errors), errors = sum(rows$errors),
    covered = mean(rows$covered, na.rm = TRUE), flagged = 100 * mean(rows$flagged),
    wrong_unflagged = mean(rows$wrong[!rows$flagged])
  )
}

# The outcome plays no part, so half of the paper's cells are the same as the other half.
cells <- rbind(paper_cells(), varied_cells(), rough_cells(), untuned_cells())
results <- run_cells(cells[cells$outcome_r2 == 0.5, ], replicates, measure)
by_group <- function(...) do.call(rbind, lapply(split(results, list(...), drop = TRUE), sum_up))
report("Simulated data, in %", by_group(results$design))
report("The same by sample size", by_group(results$n, results$design))

# The share of two patterns' loadings that only one of them has, in %.
disagreement <- function(a, b) 100 * mismatches(a, b) / (sum(a != 0) + sum(b != 0))

# Fits pairs of disjoint samples of up to 400 people.
replication <- function(questionnaire) {
  y <- questionnaire$y
  key <- questionnaire$key
  size <- min(400, nrow(y) %/% 2)
  methods <- list(resem = function(...) coef(quiet_fit(...)), psych = rival_loadings)
  pairs <- parallel::mclapply(seq_len(if (ncol(y) > 90) 6 else 16), function(seed) {
    rows <- withr::with_seed(seed, matrix(sample(nrow(y), 2 * size), size))
    vapply(methods, function(method) {
      fits <- lapply(1:2, function(half) method(y[rows[, half], ], ncol(key)))
      c(disagreement(fits[[1]], fits[[2]]), mean(vapply(fits, disagreement, 0, key)))
    }, numeric(2))
  })
  means <- Reduce(`+`, pairs) / length(pairs)
  counts <- suppressMessages(resem_factors(y, seed = 1))$criteria
  data.frame(
    between = means[1, 1], psych_between = means[1, 2], key = means[2, 1], psych_key = means[2, 2],
    scales = ncol(key), evidence = counts[["evidence"]], parallel = counts[["parallel"]]
  )
}

groups <- questionnaires()
for (group in names(groups)) {
  table <- do.call(rbind, lapply(groups[[group]], replication))
  table <- rbind(table, mean = c(colMeans(table[1:4]), NA, NA, NA))
  report(paste("Disagreement in %:", group), cbind(questionnaire = rownames(table), table))
}

halves <- withr::with_seed(1, replicate(200, sample(2800, 1400), simplify = FALSE))
fits <- lapply(halves, function(rows) quiet_fit(psych::bfi[rows, 1:25], psych::bfi.keys))
over_fits <- function(field, summary) apply(sapply(fits, `[[`, field), 1, summary)
# Halves share people, so they vary by 1 / sqrt(2) of what new samples would.
ratios <- sqrt(2) * over_fits(c("common", "all"), stats::sd) / over_fits("std_error", mean)
report("Over 200 halves of bfi", data.frame(
  largest_sd_of_a_correlation = max(over_fits(c("common", "phi"), stats::sd)),
  median_spread_over_standard_error = stats::median(ratios, na.rm = TRUE)
))
