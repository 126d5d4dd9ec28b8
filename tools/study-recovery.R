# The simulation study of Le et al. (2026) in full, and the varied design: how well each method
# recovers the zeros and the paths of simulated data, given the number of factors.
#
#   Rscript tools/study-recovery.R [replicates = 50] [results.rds]

library(resem)
source("tools/study-designs.R")
source("tools/benchmark/timing.R")

given <- commandArgs(TRUE)
replicates <- as.integer(if (length(given) > 0) given[1] else 50)
one_thread <- resem_control(threads = 1, progress = FALSE)

# The oracle is told the true `count` of nonzero loadings.
method_arguments <- function(count) {
  list(
    default = list(),
    `CC (IS)` = list(method = "cardinality", orthogonal = TRUE),
    `CC (oracle)` = list(method = "cardinality", orthogonal = TRUE, nonzero = count),
    `l1 (IS)` = list(method = "lasso"),
    `l1 (oracle)` = list(method = "lasso", nonzero = count)
  )
}

# The paths are equal, so a sample's errors are summed up by their mean and mean square.
path_errors <- function(paths, recovery, truth) {
  errors <- paths[recovery$order] * recovery$signs - truth$paths
  c(mean(errors), mean(errors^2))
}

corrected_paths <- function(fit, truth) {
  tryCatch(
    coef(resem_structural(fit, outcome ~ ., list2DF(truth["outcome"])))[-1],
    resem_error = function(refusal) rep(NA, length(truth$paths))
  )
}

# `fit` is promised, so that it is timed here.
score_fit <- function(fit, truth) {
  started <- Sys.time()
  suppressMessages(suppressWarnings(force(fit)))
  seconds <- as.double(Sys.time() - started, units = "secs")
  recovery <- resem_recovery(fit$loadings, truth)
  plain <- path_errors(coef(lm.fit(cbind(1, fit$scores), truth$outcome))[-1], recovery, truth)
  corrected <- c(NA, NA)
  if (identical(fit$method, "refined")) {
    corrected <- path_errors(suppressWarnings(corrected_paths(fit, truth)), recovery, truth)
  }
  c(
    wrong = 100 * (1 - recovery$pl), congruence = recovery$congruence,
    true_count = 100 * (recovery$false_zero == recovery$false_nonzero),
    converged = fit$converged, starts = fit$starts, at_best = fit$starts_at_best,
    error = plain[1], square = plain[2], corrected_error = corrected[1],
    corrected_square = corrected[2], ms = 1000 * seconds
  )
}

measure <- function(cell, seed) {
  truth <- draw_sample(cell, seed)
  data <- as.matrix(truth$data)
  common <- list(data, cell$factors, seed = seed, control = one_thread)
  scores <- lapply(method_arguments(sum(truth$loadings != 0)), function(arguments) {
    score_fit(do.call("resem_fit", c(common, arguments)), truth)
  })
  data.frame(method = names(scores), do.call(rbind, scores))
}

started <- Sys.time()
results <- run_cells(rbind(paper_cells(), varied_cells()), replicates, measure)
minutes <- as.double(Sys.time() - started, units = "mins")
results$method <- factor(results$method, unique(results$method))
if (length(given) > 1) saveRDS(results, given[2])

# A table with a column per method.
by_method <- function(rows, value, by) {
  groups <- split(rows, rev(rows[by]), drop = TRUE)
  do.call(rbind, lapply(groups, function(group) {
    means <- tapply(group[[value]], group$method, mean, na.rm = TRUE)
    cbind(group[1, by, drop = FALSE], t(means[levels(droplevels(rows$method))]))
  }))
}

paper <- results[results$design != "varied", ]
report("% of the pattern wrong (100 - PL)", by_method(results, "wrong", "design"))
report("% wrong, paper's design", by_method(paper, "wrong", c("design", "n", "reliability")))
report(
  "% wrong, varied design",
  by_method(results[results$design == "varied", ], "wrong", c("correlation", "unrelated"))
)
report("Tucker congruence", by_method(results, "congruence", "design"))

report("Convergence, starts and time", do.call(rbind, lapply(split(results, ~method), with, {
  data.frame(
    method = method[1], fits = length(method), not_converged = sum(!converged),
    starts = mean(starts), percent_at_best = 100 * mean(at_best / starts), ms = mean(ms)
  )
})))
cat("Table 7 has 76% of 100 random starts at the best loss for CC, and 47% for l1.\n")

# The published figures are the means of the matching rows of Tables 4 to 6.
tuned <- paper[!grepl("oracle", paper$method), ]
report("% of samples with the true count, beside Tables 4 and 5", cbind(
  by_method(tuned[tuned$design == "low", ], "true_count", c("cross_loading", "n")),
  `published CC` = c(66.9, 89.8, 100, 71.4, 81.0, 98.4),
  `published l1` = c(42.9, 58.5, 91.5, 25.2, 35.2, 55.1)
))
report("% of samples with the true count, beside Table 6", cbind(
  by_method(tuned[tuned$design == "high", ], "true_count", c("cross_loading", "reliability")),
  `published CC` = c(21.8, 100, 24.7, 83.5), `published l1` = c(1.2, 65.8, 1.2, 34.7)
))

# Bias and RMSE are taken within each cell, and then averaged.
corrected <- paper[paper$method == "default", ]
refused <- is.na(corrected$corrected_error)
corrected[c("method", "error", "square")] <-
  list(factor("default, corrected"), corrected$corrected_error, corrected$corrected_square)
paths <- aggregate(
  cbind(error, square) ~ method + cell + design + correlation + reliability,
  rbind(paper, corrected), mean
)
paths <- transform(paths, bias = abs(error), rmse = sqrt(square))
conditions <- c("design", "correlation", "reliability")
report("Absolute bias of the paths of 0.1", by_method(paths, "bias", conditions))
report("RMSE of the paths of 0.1", by_method(paths, "rmse", conditions))
cat(sprintf("The correction was refused in %d of %d samples.\n", sum(refused), length(refused)))
cat(sprintf("\n%d replicates of each cell took %.1f minutes.\n", replicates, minutes))
