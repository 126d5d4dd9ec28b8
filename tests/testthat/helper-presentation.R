# Simulated data with simple structure, and every third item reversed.
blocks_data <- function(rows, items, factors) {
  withr::local_seed(5)
  scores <- matrix(rnorm(rows * factors), rows) + 0.5 * rnorm(rows)
  x <- scores[, rep_len(seq_len(factors), items), drop = FALSE] + 0.7 * rnorm(rows * items)
  x <- x * rep(rep_len(c(1, 1, -1), items), each = rows)
  matrix(x, rows, dimnames = list(NULL, paste0("x", seq_len(items))))
}

# A variable whose correlation with every column is exactly zero.
unrelated_to <- function(data) unname(residuals(lm(sin(seq_len(nrow(data))) ~ as.matrix(data))))

awkward_names <- c(
  "my item", "HLA-DRA", "1000_at", "Q1#1_1", "in", "30% done", "{x}", "\u4e0d\u5b89"
)

printed <- function(x, ...) capture.output(print(x, ...))

printed_text <- function(x, ...) gsub("\\s+", " ", paste(printed(x, ...), collapse = " "))

# Draws a plot without a warning or a message, and returns its data.
expect_draws <- function(plot) {
  withr::local_pdf(NULL)
  testthat::expect_silent(print(plot))
  invisible(plot$data)
}

# Results that were saved in format 1. Their numbers are the same on every machine.
saved_results <- function(name) readRDS(testthat::test_path("fixtures", paste0(name, ".rds")))
