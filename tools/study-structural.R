# Bias, coverage and RMSE of stage 2 in simulated data, with the pattern selected in every sample.
# Run it from the package's root: Rscript tools/study-structural.R [replicates] [pattern of names]

library(resem)
source("tools/benchmark/timing.R")

given <- commandArgs(trailingOnly = TRUE)
replicates <- as.integer(c(given, 1000)[1])
chosen <- c(given[-1], ".")[1]

# Three factors with unequal correlations and paths, one of each zero. The outcome has variance 1.
phi <- matrix(c(1, 0.5, 0.3, 0.5, 1, 0, 0.3, 0, 1), 3)
paths <- c(0.45, -0.25, 0)
truth <- c(paths, phi[lower.tri(phi)])
names(truth) <- c("y~f1", "y~f2", "y~f3", "f1~~f2", "f1~~f3", "f2~~f3")

design <- function(n, items, reliability, cross = 0, missing = "none", skewed = FALSE) {
  as.list(environment())
}
designs <- list(
  "N 400, J 9" = design(400, 3, 0.5),
  "N 400, J 18" = design(400, 6, 0.5),
  "N 400, J 18, cross-loadings" = design(400, 6, 0.5, cross = 0.5),
  "N 400, J 18, five-point items" = design(400, 6, 0.5, skewed = TRUE),
  "N 400, J 12, 20% missing" = design(400, 4, 0.5, missing = "completely at random"),
  "N 400, J 12, missing at random" = design(400, 4, 0.5, missing = "at random"),
  "N 400, J 12, a scale skipped" = design(400, 4, 0.5, missing = "scale"),
  "N 2000, J 9" = design(2000, 3, 0.5),
  "N 50, J 501" = design(50, 167, 0.5),
  "N 50, J 501, reliability 0.3" = design(50, 167, 0.3),
  "N 100, J 9, reliability 0.3" = design(100, 3, 0.3),
  "N 100, J 15, reliability 0.3" = design(100, 5, 0.3),
  "N 100, J 30, reliability 0.3" = design(100, 10, 0.3)
)

draw <- function(design, seed) {
  simulated <- resem_simulate(
    design$n, 3, design$items,
    cross_loading = design$cross, reliability = design$reliability, correlation = phi,
    paths = paths, outcome_r2 = sum(paths * phi %*% paths), seed = seed
  )
  set.seed(seed)
  items <- as.matrix(simulated$data)
  if (design$skewed) {
    items[] <- findInterval(scale(items), c(-0.5, 0.2, 0.9, 1.6))
  }
  chance <- switch(design$missing,
    "none" = 0,
    "completely at random" = 0.2,
    # Every other item is lost more often when the first is high.
    "at random" = outer(stats::plogis(1.5 * items[, 1] - 1), seq_len(ncol(items)) %% 2 == 0),
    "scale" = outer(seq_len(design$n) %% 4 == 0, seq_len(ncol(items)) <= design$items)
  )
  items[stats::runif(length(items)) < chance] <- NA
  simulated$data <- data.frame(items, y = simulated$outcome)
  simulated
}

# The fit, with its factors in the order and direction of the true ones.
fit_aligned <- function(simulated, seed) {
  fit <- resem_fit(simulated$data, 3, items = -"y", seed = seed)
  match <- resem_recovery(fit, simulated)
  found <- colnames(fit$loadings)[match$order]
  if (any(match$signs < 0)) {
    fit <- resem_flip(fit, found[match$signs < 0])
  }
  resem_rename(fit, f1 = found[1], f2 = found[2], f3 = found[3])
}

# The paths come from a formula and the correlations from syntax, so both routes are tried.
estimates <- function(fit) {
  regression <- resem_structural(fit, y ~ f1 + f2 + f3)
  correlations <- resem_structural(fit, "f1 ~~ f2 + f3\n f2 ~~ f3")
  rows <- rbind(
    generics::tidy(regression)[-1, c("estimate", "conf.low", "conf.high")],
    generics::tidy(correlations)[1:3, c("estimate", "conf.low", "conf.high")]
  )
  scores <- fit$scores[, c("f1", "f2", "f3")]
  plain <- c(
    stats::coef(stats::lm(fit$data$y ~ scores))[-1],
    stats::cor(scores, use = "complete.obs")[lower.tri(phi)]
  )
  cbind(
    error = rows$estimate - truth, plain = plain - truth,
    covered = rows$conf.low <= truth & truth <= rows$conf.high
  )
}

run_design <- function(design) {
  runs <- lapply(seq_len(replicates), function(seed) {
    fit <- suppressWarnings(suppressMessages(fit_aligned(draw(design, seed), seed)))
    tryCatch(estimates(fit), resem_error = function(e) NULL)
  })
  results <- simplify2array(runs[lengths(runs) > 0])
  rmse <- function(terms, what) sqrt(mean(results[terms, what, ]^2))
  coverage <- 100 * rowMeans(results[, "covered", ])
  data.frame(
    refused = sum(lengths(runs) == 0),
    largest_bias = max(abs(rowMeans(results[, "error", ]))),
    plain_bias = max(abs(rowMeans(results[, "plain", ]))),
    lowest_coverage = min(coverage), highest_coverage = max(coverage),
    rmse_ratio_paths = rmse(1:3, "error") / rmse(1:3, "plain"),
    rmse_ratio_correlations = rmse(4:6, "error") / rmse(4:6, "plain")
  )
}

# lavaan's two-step estimator on the same pattern, with all factors in one measurement block.
compare_sam <- function(design) {
  gaps <- vapply(seq_len(max(replicates %/% 50, 2)), function(seed) {
    fit <- fit_aligned(draw(design, seed), seed)
    ours <- generics::tidy(resem_structural(fit, y ~ f1 + f2 + f3))[-1, ]
    syntax <- gsub("NA\\*|f\\d ~~ 1\\*f\\d\n", "", resem_syntax(fit))
    sam <- lavaan::sam(
      paste(syntax, "y ~ f1 + f2 + f3"), fit$data,
      mm.list = list(colnames(fit$loadings))
    )
    theirs <- lavaan::parameterEstimates(sam, standardized = TRUE)
    max(abs(ours$estimate - theirs$std.lv[theirs$op == "~"]))
  }, 0)
  data.frame(samples = length(gaps), median_gap = stats::median(gaps), largest_gap = max(gaps))
}

tabulate_designs <- function(designs, run) {
  data.frame(design = names(designs), do.call(rbind, lapply(designs, run)))
}

designs <- designs[grepl(chosen, names(designs))]
report(
  paste("Three paths and three correlations in", replicates, "simulated samples"),
  tabulate_designs(designs, run_design)
)
complete <- Filter(function(design) design$n >= 400 && design$missing == "none", designs)
if (length(complete) > 0) {
  report("Largest difference of a path from lavaan::sam()", tabulate_designs(complete, compare_sam))
}
