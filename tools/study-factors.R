# How often each criterion of resem_factors() names the true number of factors, on simulated data.
#
#   Rscript tools/study-factors.R [replicates = 50]

library(resem)
source("tools/study-designs.R")
source("tools/benchmark/timing.R")

replicates <- as.integer(c(commandArgs(TRUE), 50)[1])
one_thread <- resem_control(threads = 1)
criteria <- names(resem:::retention_criteria)

# `alter` changes each sample before its factors are counted.
count_in <- function(cells, alter = identity) {
  run_cells(cells, replicates, function(cell, seed) {
    data <- withr::with_seed(seed, alter(draw_sample(cell, seed)$data))
    found <- suppressMessages(resem_factors(data, seed = seed, control = one_thread))
    as.data.frame(as.list(found$criteria))
  })
}

report_right <- function(title, counts, by, truth = counts$factors) {
  right <- cbind(counts[criteria] == truth, evidence_over = counts$evidence > truth)
  report(paste0(title, ": % right"), aggregate(100 * right, counts[by], mean))
}

blank_cells <- function(data) replace(data, runif(prod(dim(data))) < array(0.2, dim(data)), NA)
skip_form <- function(data) {
  data[seq_len(nrow(data) / 2), sample(ncol(data), ncol(data) / 2)] <- NA
  data
}
as_noise <- function(data) as.data.frame(array(rnorm(prod(dim(data))), dim(data)))

paper <- count_in(paper_cells())
report_right("The paper's design", paper, c("reliability", "n", "design"))
report_right("The same in all", paper, "design")
hardest <- paper[paper$n == 500 & paper$reliability == 0.3 & paper$items == 3, ]
report_right("Its hardest cells at N = 500", hardest, c("factors", "cross_loading", "correlation"))

minor <- count_in(rbind(rough_cells(), untuned_cells()))
report_right("Designs with minor factors", minor, "design")

forms <- list(
  normal = identity, `answers 1 to 5` = as_ordinal, `20% of cells missing` = blank_cells,
  `half skip half of the items` = skip_form
)
for (form in names(forms)) {
  counts <- count_in(varied_cells(), forms[[form]])
  report_right(paste("The varied design,", form), counts, c("correlation", "unrelated"))
  report_right("The same in all", counts, "design")
}

noise <- do.call(rbind, lapply(names(forms), function(form) {
  cbind(form = form, count_in(varied_cells(), function(data) forms[[form]](as_noise(data))))
}))
report_right("Pure noise of the same shapes", noise, "form", truth = 0)
