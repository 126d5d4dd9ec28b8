# The two appendices of Le et al. (2026) in plain R, on the full data and the full residuals.

standardize <- function(x) scale(x) * sqrt(nrow(x) / (nrow(x) - 1))

# Appendix B. Returns the loadings after each iteration's pair of updates.
paper_cardinality <- function(y, loadings, nonzero, iterations) {
  for (iteration in seq_len(iterations)) {
    a <- crossprod(y, paper_orthogonal_scores(y, loadings)) / nrow(y)
    loadings <- a * (rank(-a^2, ties.method = "first") <= nonzero)
  }
  loadings
}

paper_orthogonal_scores <- function(y, loadings) {
  parts <- svd(y %*% loadings)
  sqrt(nrow(y)) * tcrossprod(parts$u, parts$v)
}

# Repeats update(x, q) over the columns of x until they settle.
by_columns <- function(x, update) {
  repeat {
    before <- x
    for (q in seq_len(ncol(x))) x[, q] <- update(x, q)
    if (max(abs(x - before)) < 1e-12) {
      return(x)
    }
  }
}

left_for <- function(q, y, scores, loadings) {
  y - tcrossprod(scores[, -q, drop = FALSE], loadings[, -q, drop = FALSE])
}

# Appendix A, step 1.
paper_scores <- function(y, loadings) {
  by_columns(paper_orthogonal_scores(y, loadings), function(scores, q) {
    direction <- left_for(q, y, scores, loadings) %*% loadings[, q]
    sqrt(nrow(y)) * direction / sqrt(sum(direction^2))
  })
}

# Appendix A, both steps.
paper_lasso <- function(y, loadings, lambda, iterations) {
  for (iteration in seq_len(iterations)) {
    scores <- paper_scores(y, loadings)
    loadings <- by_columns(loadings, function(loadings, q) {
      cross <- crossprod(left_for(q, y, scores, loadings), scores[, q])
      sign(cross) * pmax(abs(cross) - lambda / 2, 0) / nrow(y)
    })
  }
  loadings
}

# Equation 4.
paper_loss <- function(y, scores, loadings, lambda = 0) {
  sum((y - tcrossprod(scores, loadings))^2) + lambda * sum(abs(loadings))
}

# The largest difference between two loading matrices, whatever their order and signs.
loading_gap <- function(found, expected) {
  max(abs(resem_recovery(unname(found), unname(expected))$loadings - expected))
}

ability_tests <- function() lavaan::HolzingerSwineford1939[paste0("x", 1:9)]

ability_keys <- list(
  visual = c("x1", "x2", "x3", "x9"), verbal = c("x4", "x5", "x6"), speed = c("x7", "x8", "x9")
)

# Simulated items alone, as a matrix.
simulated_items <- function(n, factors, items, ..., seed = 1) {
  as.matrix(resem_simulate(n, factors, items, ..., seed = seed)$data[seq_len(factors * items)])
}

both_shapes <- function() {
  list(
    tall = simulated_items(80, 3, 4, reliability = 0.5, correlation = 0.3),
    wide = simulated_items(20, 3, 15, reliability = 0.5, correlation = 0.3)
  )
}

# The arguments of resem_fit() for each estimator.
every_method <- function() {
  list(
    list(), list(orthogonal = TRUE), list(method = "two_step"), list(method = "lasso"),
    list(method = "lasso", unshrink = FALSE), list(method = "cardinality"),
    list(method = "cardinality", orthogonal = TRUE)
  )
}

fit_with <- function(data, factors, arguments, ...) {
  do.call(resem_fit, c(list(quote(data), factors), arguments, list(...)))
}

package_data <- function(name, package, object = name) {
  testthat::skip_if_not_installed(package)
  holder <- new.env()
  suppressMessages(utils::data(list = name, package = package, envir = holder))
  holder[[object]]
}
