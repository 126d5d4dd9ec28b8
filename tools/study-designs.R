# The simulation designs that the studies share. A design is a data frame with a row per cell, and
# draw_sample(cell, seed) simulates one data set from one row.

# Le et al. (2026), "Setup": 192 low-dimensional cells and 48 high-dimensional ones.
paper_cells <- function() {
  cross <- function(design, n, factors, items) {
    expand.grid(
      design = design, n = n, factors = factors, items = items, cross_loading = c(0, 0.5),
      reliability = c(0.3, 0.8), correlation = c(0, 0.3), outcome_r2 = c(0.5, 0.9), unrelated = 0,
      stringsAsFactors = FALSE, KEEP.OUT.ATTRS = FALSE
    )
  }
  rbind(cross("low", c(50, 100, 500), c(3, 5), c(3, 5)), cross("high", 50, 5, c(15, 30, 100)))
}

# 28 cells that look more like real scales. `unrelated` is the number of pure-noise variables that
# are added per item.
varied_cells <- function() {
  shapes <- data.frame(
    n = c(200, 200, 300, 300, 1000, 300, 60),
    factors = c(1, 2, 3, 5, 5, 8, 4),
    items = c(10, 8, 6, 6, 10, 8, 50)
  )
  conditions <- data.frame(correlation = c(0, 0.4, 0.6, 0.3), unrelated = c(0, 0, 0, 0.5))
  cells <- data.frame(
    design = "varied", merge(shapes, conditions),
    cross_loading = NA, reliability = NA, outcome_r2 = 0.5
  )
  cells[names(paper_cells())]
}

# The varied design as real data have it: no loading is exactly zero, and 20 minor factors hold 15%
# of the unique variance.
rough_cells <- function() {
  shapes <- data.frame(
    n = c(200, 300, 300, 1000, 3000, 300, 60),
    factors = c(2, 3, 5, 5, 5, 8, 4),
    items = c(8, 6, 6, 10, 6, 8, 50)
  )
  replace(varied_cells(), c("design", names(shapes)), c("rough", shapes))
}

# The default method's priors were chosen on the three designs above. This one was not used for
# that: it has other sizes, and its small loadings have heavy tails.
untuned_cells <- function() {
  shapes <- data.frame(
    n = c(120, 250, 500, 800, 5000, 600, 100),
    factors = c(3, 4, 6, 12, 4, 3, 6),
    items = c(12, 5, 8, 5, 8, 20, 40)
  )
  replace(varied_cells(), c("design", names(shapes)), c("untuned", shapes))
}

# Standardized loadings of unequal size and sign, on factors of unequal size.
varied_loadings <- function(cell) {
  factors <- cell$factors
  sizes <- pmax(3, round(cell$items * stats::runif(factors, 0.5, 1.5)))
  own <- rep(seq_len(factors), sizes)
  items <- length(own)
  loadings <- matrix(0, items, factors)
  loadings[cbind(seq_len(items), own)] <-
    stats::runif(items, 0.4, 0.85) * ifelse(stats::runif(items) < 0.25, -1, 1)
  if (factors > 1) {
    crossed <- sample.int(items, round(0.15 * items))
    other <- (own[crossed] + sample.int(factors - 1, length(crossed), TRUE) - 1) %% factors + 1
    loadings[cbind(crossed, other)] <-
      stats::runif(length(crossed), 0.3, 0.45) * sample(c(-1, 1), length(crossed), TRUE)
  }
  phi <- cell$correlation + (1 - cell$correlation) * diag(factors)
  communality <- rowSums((loadings %*% phi) * loadings)
  rbind(
    loadings * sqrt(pmin(1, 0.85 / communality)),
    matrix(0, round(cell$unrelated * items), factors)
  )
}

# The `salient` loadings with small ones in place of their zeros, and then those on minor factors.
roughened <- function(salient, cell) {
  size <- length(salient)
  small <- if (cell$design == "rough") stats::rnorm(size, sd = 0.08) else 0.04 * stats::rt(size, 5)
  all <- salient + (salient == 0) * small
  phi <- cell$correlation + (1 - cell$correlation) * diag(cell$factors)
  communality <- rowSums((all %*% phi) * all)
  minor <- matrix(stats::rnorm(nrow(all) * 20), nrow(all)) * rep(0.9^(0:19), each = nrow(all))
  minor <- minor * sqrt(0.15 * (1 - pmin(communality, 0.85)) / rowSums(minor^2))
  cbind(all * sqrt(pmin(1, 0.85 / communality)), minor)
}

# Its `loadings` are the salient ones.
draw_rough <- function(cell, seed) {
  withr::local_seed(seed)
  salient <- varied_loadings(cell)
  major <- seq_len(cell$factors)
  phi <- diag(cell$factors + 20)
  phi[major, major] <- cell$correlation + (1 - cell$correlation) * diag(cell$factors)
  drawn <- resem::resem_simulate(
    cell$n,
    loadings = roughened(salient, cell), correlation = phi, seed = seed,
    control = resem::resem_control(threads = 1)
  )
  list(data = drawn$data, loadings = salient)
}

# A resem_simulation, or for a rough design its `data` and `loadings`. It depends on the cell and
# the seed alone.
draw_sample <- function(cell, seed) {
  if (cell$design %in% c("rough", "untuned")) {
    return(draw_rough(cell, seed))
  }
  structure <- if (cell$design == "varied") {
    list(loadings = withr::with_seed(seed, varied_loadings(cell)))
  } else {
    as.list(cell[c("factors", "items", "cross_loading", "reliability")])
  }
  do.call(resem::resem_simulate, c(
    structure, cell[c("n", "correlation", "outcome_r2")],
    list(seed = seed, control = resem::resem_control(threads = 1))
  ))
}

# Answers from 1 to 5, at cut points that lean toward agreement.
as_ordinal <- function(data) {
  data[] <- lapply(data, function(x) 1 + findInterval(x / stats::sd(x), c(-1.5, -0.8, -0.1, 0.8)))
  data
}

# Calls measure(cell, seed), which returns a data frame, for each replicate of each cell, on all
# cores. Every sample has its own seed, and more replicates only add samples.
run_cells <- function(cells, replicates, measure) {
  run_cell <- function(row) {
    cell <- cells[row, ]
    measured <- lapply(seq_len(replicates), function(replicate) {
      cbind(replicate = replicate, measure(cell, seed = 1000 * replicate + row))
    })
    cbind(cell = row, cell, do.call(rbind, measured), row.names = NULL)
  }
  cores <- if (.Platform$OS.type == "unix") parallel::detectCores() else 1
  results <- parallel::mclapply(seq_len(nrow(cells)), run_cell, mc.cores = cores)
  failed <- !vapply(results, is.data.frame, TRUE)
  if (any(failed)) {
    stop("A worker failed: ", results[failed][[1]])
  }
  do.call(rbind, results)
}

# Which replicate of its cell run_cells() gave this seed to.
seed_replicate <- function(seed) seed %/% 1000
