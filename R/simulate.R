#' Simulate data from a sparse factor model
#'
#' Draws normal data by the design of Le et al. (2026, Appendix D), or from any loadings.
#'
#' In the paper's design each factor has a block of items with the loading `sqrt(0.6)`. The middle
#' item of each block may also load on the next factor, and that of the last block on the first.
#' The errors are scaled to give each item its `reliability`, so the items do not have unit
#' variance. The outcome is the factors times `paths`, plus an error.
#'
#' @param n A whole number. The number of rows.
#' @param factors A whole number. The number of factors. Leave it out when giving `loadings`.
#' @param items Whole numbers. The number of items per factor: one for all, or one for each. Leave
#'   it out when giving `loadings`.
#' @param ... Must be empty.
#' @param loadings A numeric matrix of items by factors, or `NULL` for the paper's design.
#' @param cross_loading A number. The size of the cross-loadings: 0 or 0.5 in the paper.
#' @param reliability Numbers above 0 and up to 1, one for all items or one for each: the share of
#'   an item's variance that the factors explain. `NULL` stands for 0.8 in the paper's design, and
#'   takes given `loadings` as standardized. An item without loadings is noise of variance 1.
#' @param correlation A number for every pair of factors, or their correlation matrix.
#' @param paths Numbers, one for all factors or one for each: their effects on the outcome.
#' @param outcome_r2 A number above 0 and up to 1. The share of the outcome's variance that the
#'   factors explain.
#' @param seed A whole number, or `NULL` to draw one from R's generator.
#' @param control The result of [resem_control()], for its `threads` and `progress`.
#' @return A list of class `resem_simulation`:
#'
#' * `data`, a data frame of the items, and `outcome`, a vector;
#' * `loadings`, `uniqueness`, `phi` and `paths`, the parameters;
#' * `standardized`, the loadings of the items at unit variance, which is what a fit estimates;
#' * `scores`, the true factor scores, and `seed`.
#' @seealso [resem_recovery()] compares a fit with the truth.
#' @references Le, Vermunt, Ballhausen and Van Deun (2026). Exploratory structural equation
#'   modeling and the curse of dimensionality. \doi{10.3758/s13428-026-02960-y}
#' @examples
#' simulated <- resem_simulate(200, factors = 3, items = 5, cross_loading = 0.5, seed = 1)
#' simulated
#' simulated$loadings
#'
#' # Any standardized loadings
#' loadings <- cbind(calm = c(0.8, 0.7, -0.6, 0, 0, 0), drive = c(0, 0, 0.3, 0.7, 0.7, 0.5))
#' head(resem_simulate(200, loadings = loadings, correlation = 0.4, seed = 1)$data)
#' @export
resem_simulate <- function(n, factors = NULL, items = NULL, ..., loadings = NULL,
                           cross_loading = 0, reliability = NULL, correlation = 0, paths = 0.1,
                           outcome_r2 = 0.5, seed = NULL, control = resem_control()) {
  check_dots_empty(...)
  n <- check_count(if (!missing(n)) n, name = "n")
  if (is.null(loadings)) {
    loadings <- block_loadings(factors, items, check_number(cross_loading))
    reliability <- reliability %||% 0.8
  } else if (!is.null(factors) || !is.null(items) || !missing(cross_loading)) {
    abort_resem("argument", c(
      "{.arg loadings} already sets {.arg factors}, {.arg items} and {.arg cross_loading}.",
      i = "Give either the loadings or those arguments."
    ))
  }
  loadings <- name_loadings(check_loadings(loadings))
  phi <- factor_correlations(correlation, colnames(loadings))
  paths <- stats::setNames(check_recycled(paths, ncol(loadings)), colnames(loadings))
  common <- rowSums((loadings %*% phi) * loadings)
  uniqueness <- if (is.null(reliability)) {
    standardized_uniqueness(common)
  } else {
    error_variance(common, check_share(reliability, nrow(loadings)))
  }
  outcome_error <- error_variance(sum(paths * phi %*% paths), check_share(outcome_r2, 1))
  seed <- check_seed(seed)

  args <- list(
    rows = n, seed = seed,
    common = list(
      loadings = rbind(loadings, paths), phi = phi, uniqueness = c(uniqueness, outcome_error),
      orthogonal = FALSE
    )
  )
  drawn <- run_job(simulate_start, args, check_control(control), "Simulating")
  colnames(drawn$scores) <- colnames(loadings)
  new_result(
    list(
      data = stats::setNames(matrix_frame(drawn$data), rownames(loadings)), outcome = drawn$outcome,
      loadings = loadings, standardized = loadings / sqrt(common + uniqueness),
      uniqueness = uniqueness, phi = phi, paths = paths, scores = drawn$scores, seed = seed
    ),
    "resem_simulation"
  )
}

#' @export
print.resem_simulation <- function(x, ...) {
  x <- upgrade(x)
  writeLines(c(
    paste(
      "Simulated data:", counted(nrow(x$data), "observation"), "of",
      paste0(counted(ncol(x$data), "variable"), ","), "from", counted(ncol(x$loadings), "factor"),
      "with", counted(sum(x$loadings != 0), "nonzero loading")
    ),
    "The sample is in $data and $outcome, and the truth in $loadings, $phi, $paths and $scores."
  ))
  invisible(x)
}

# Step 1 of Appendix D.
block_loadings <- function(factors, items, cross_loading) {
  factors <- check_count(factors, 1, 1000)
  items <- vapply(check_recycled(items, factors), check_count, 0L, name = "items")
  if (sum(as.double(items)) * factors > 1e8) {
    abort_resem("argument", "{.arg factors} and {.arg items} give over 100 million loadings.")
  }
  if (factors == 1 && cross_loading != 0) {
    abort_argument("cross_loading", "0 when there is one factor", cross_loading)
  }
  loadings <- matrix(0, sum(items), factors)
  middle <- cumsum(items) - items %/% 2
  loadings[cbind(middle, seq_len(factors) %% factors + 1)] <- cross_loading
  loadings[cbind(seq_len(sum(items)), rep(seq_len(factors), items))] <- sqrt(0.6)
  loadings
}

# A plain double matrix, from a matrix, a data frame or the vector of one factor.
check_loadings <- function(value, name = deparse(substitute(value)),
                           wanted = "a matrix of finite numbers, items by factors") {
  loadings <- if (is.data.frame(value)) as.matrix(value) else value
  if (!mode(loadings) %in% c("numeric", "logical") || !length(value) || !all(is.finite(loadings))) {
    abort_argument(name, wanted, value)
  }
  loadings <- as.matrix(loadings)
  matrix(as.double(loadings), nrow(loadings), dimnames = dimnames(loadings))
}

name_loadings <- function(loadings) {
  rownames(loadings) <- unique_names(rownames(loadings), nrow(loadings), "x")
  colnames(loadings) <- unique_names(colnames(loadings), ncol(loadings), "f")
  loadings
}

check_recycled <- function(value, count, name = deparse(substitute(value))) {
  if (!is.numeric(value) || !length(value) %in% c(1, count) || !all(is.finite(value))) {
    abort_argument(name, paste(c("one number", if (count > 1) count), collapse = " or "), value)
  }
  rep_len(as.double(value), count)
}

check_share <- function(value, count, name = deparse(substitute(value))) {
  shares <- check_recycled(value, count, name)
  outside <- shares <= 0 | shares > 1
  if (any(outside)) {
    abort_argument(name, "above 0 and at most 1", shares[outside][1])
  }
  shares
}

factor_correlations <- function(correlation, names) {
  factors <- length(names)
  if (is_number(correlation, -1, 1)) {
    phi <- matrix(correlation, factors, factors)
    diag(phi) <- 1
  } else {
    wanted <- sprintf("a number from -1 to 1, or a %1$d x %1$d correlation matrix", factors)
    phi <- check_loadings(correlation, wanted = wanted)
    if (any(dim(phi) != factors) || any(abs(c(phi - t(phi), diag(phi) - 1)) > 1e-8)) {
      abort_argument("correlation", wanted, correlation)
    }
    if (setequal(colnames(phi), names)) {
      position <- match(names, colnames(phi))
      phi <- phi[position, position, drop = FALSE]
    }
  }
  if (min(eigen(phi, symmetric = TRUE, only.values = TRUE)$values) < -1e-8) {
    abort_resem("argument", c(
      "No {factors} factors can have the correlations in {.arg correlation}.",
      i = "Their matrix has a negative eigenvalue."
    ))
  }
  dimnames(phi) <- list(names, names)
  phi
}

# The error variance at which the factors explain `share` of the total.
error_variance <- function(common, share) {
  ifelse(common > 0, common * (1 - share) / share, 1)
}

standardized_uniqueness <- function(common) {
  if (any(common > 1 + 1e-8)) {
    abort_resem("argument", c(
      "{.arg loadings} explain more than all the variance of {.val {names(which(common > 1))}}.",
      i = "Give standardized loadings, or set {.arg reliability}."
    ))
  }
  pmax(1 - common, 0)
}
