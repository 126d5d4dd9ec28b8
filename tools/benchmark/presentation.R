# Reading input and presenting a fit, on simulated data, beside prcomp() and the fit itself.
# Sizes can be chosen by number: Rscript tools/benchmark/presentation.R 1 2 6

library(resem)
source("tools/benchmark/timing.R")

sizes <- chosen_sizes()

read <- function(data) resem:::prepare_items(data, rlang::quo(NULL))
show <- function(x) utils::capture.output(print(x))

set.seed(1)
grDevices::pdf(NULL)
timings <- lapply(seq_len(nrow(sizes)), function(i) {
  x <- do.call(simple_structure, sizes[i, ])
  frame <- as.data.frame(x)
  q <- sizes$factors[i]
  fit <- resem_fit(frame, q, seed = 1)
  1000 * time_calls(
    prcomp = prcomp(x, rank. = q, scale. = TRUE), fit = resem_fit(frame, q, seed = 1),
    read_matrix = read(x), read_frame = read(frame), print = show(fit),
    summary = show(summary(fit)), tidy = tidy(fit), glance = glance(fit), augment = augment(fit),
    loadings = print(plot(fit)), top = print(plot(fit, "top")), scores = print(plot(fit, "scores")),
    diagram = print(plot(fit, "diagram")), tuning = print(plot(fit, "tuning")),
    budget = 0.1, rounds = 3
  )
})
size <- do.call(sprintf, c("%.0f x %.0f, %.0f", sizes))
timings <- data.frame(size, do.call(rbind, timings))
report("Input and tables (ms; size is rows x variables, factors)", timings[1:10])
report("Plots, drawn (ms)", timings[c(1, 11:15)])

bfi <- na.omit(psych::bfi[1:25])
report("Reading bfi's complete rows (ms)", data.frame(as.list(
  1000 * time_calls(prcomp = prcomp(bfi, rank. = 5, scale. = TRUE), read_frame = read(bfi))
)))
