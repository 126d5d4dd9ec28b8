# Columns of 1 and -1 that are exactly uncorrelated, so that all their eigenvalues tie.
orthogonal_items <- function(doublings) {
  Reduce(kronecker, rep(list(cbind(1, c(1, -1))), doublings))[, -1]
}

# Simulated data that are tiny, tied, of low rank, in extreme units or mostly missing.
degenerate_items <- function() {
  rows <- sample(c(3, 4, 8, 20, 54), 1)
  items <- sample(c(2, 3, 6, 14, 36), 1)
  low_rank <- matrix(rnorm(rows * 2), rows) %*% matrix(runif(2 * items), 2)
  x <- switch(sample(6, 1),
    matrix(rnorm(rows * items), rows),
    matrix(rbinom(rows * items, 1, 0.2), rows),
    low_rank,
    low_rank + 1e-7 * rnorm(rows * items),
    matrix(rnorm(rows * 3), rows)[, sample(3, items, TRUE)],
    orthogonal_items(4)[, rep_len(1:15, items)]
  )
  x <- switch(sample(5, 1, prob = c(6, 1, 1, 1, 1)), x, x * 1e-300, x * 1e307, x * 1e-315, x + 1e15)
  replace(x, runif(length(x)) < sample(c(0, 0.05, 0.3, 0.8), 1), NA)
}

# The value of `code`, or NULL if resem refuses it. Any other error fails the test.
unless_refused <- function(code) {
  tryCatch(without_notes(code), resem_error = function(error) {
    if (inherits(error, "resem_error_internal")) stop(error)
  })
}

expect_finite <- function(x) expect_true(all(is.finite(unlist(x))))
