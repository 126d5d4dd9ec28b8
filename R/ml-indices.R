# Fit indices along a path.

# The degrees of freedom come from the effective number of parameters.
path_table <- function(spec, result) {
  path <- result$path
  n <- sum(group_sizes(spec$data))
  observed <- length(spec$observed)
  related <- observed * (observed - 1) / 2 + observed * length(spec$covariates)
  df <- spec$groups * (related + observed * (1 + spec$means)) - path$complexity
  chisq <- pmax(n * (path$deviance - result$saturated), 0)
  baseline_df <- spec$groups * (related - choose(length(spec$model$exogenous), 2))
  baseline <- n * (result$baseline - result$saturated)
  indices <- fit_indices(chisq, df, baseline, baseline_df, n, spec$groups)
  log_lik <- -n / 2 * (path$deviance + result$cells * log(2 * pi))
  count <- nrow(spec$penalized)
  kept <- colSums(is_kept(spec, path$theta))
  bic <- -2 * log_lik + log(n) * path$complexity
  # Under a ridge part, the penalized parameters count for less than their number.
  others <- nrow(path$theta) - length(spec$model$equalities) - count
  variances <- unique(spec$free$number[is_variance(spec$free)])
  variances <- setdiff(variances, spec$penalized$index)
  new_frame(list(
    lambda = path$lambda,
    objective = path$deviance - (if (is.na(result$saturated)) result$cells else result$saturated) +
      path$penalty,
    converged = path$converged,
    zeros = as.integer(count - kept),
    df = df,
    chisq = chisq,
    rmsea = indices$rmsea,
    cfi = indices$cfi,
    tli = indices$tli,
    srmr = result$srmr,
    aic = -2 * log_lik + 2 * path$complexity,
    bic = bic,
    ebic = bic + log(max(count, 1)) * pmax(path$complexity - others, 0),
    log_lik = log_lik,
    npar = path$complexity,
    boundary = path$at_boundary | colSums(path$theta[variances, , drop = FALSE] <= 0) > 0,
    optimality = path$residual,
    iterations = path$iterations
  ))
}

# The 90% interval of the RMSEA. It is found on request, because it costs more than a small path.
rmsea_interval <- function(chisq, df, n, groups) {
  limit <- function(probability) {
    gap <- function(ncp) stats::pchisq(chisq, df, ncp) - probability
    ncp <- if (chisq > 1e5) {
      # pchisq() is unreliable out here, where the distribution is as good as normal.
      max(chisq - df - stats::qnorm(probability) * sqrt(4 * chisq - 2 * df), 0)
    } else if (gap(0) > 0) {
      stats::uniroot(gap, c(0, chisq + 4 * sqrt(chisq) + 10), tol = 1e-8)$root
    } else {
      0
    }
    sqrt(groups * ncp / (n * df))
  }
  if (is.na(chisq) || df < 0) {
    return(c(NA_real_, NA_real_))
  }
  if (df < 1) c(0, 0) else c(limit(0.95), limit(0.05))
}
