# When not to trust a fit, and why. Each check gives a message, or NULL.

diagnose <- function(fit) {
  found <- c(
    indefinite = tell_indefinite(fit), unidentified = tell_unidentified(fit),
    weak_factor = tell_weak_factors(fit), few_rows = tell_few_rows(fit), keys = tell_keys(fit),
    heywood = tell_heywood(fit), merged_factors = tell_merged_factors(fit),
    convergence = tell_convergence(fit)
  )
  new_frame(list(kind = as.character(names(found)), message = as.character(found)))
}

tell_indefinite <- function(fit) {
  if (!is.null(fit$spectrum$negative)) {
    paste0(
      "As correlations, the matrix has a negative eigenvalue (", signif(fit$spectrum$negative, 2),
      "), so no complete data could give it. ",
      if (fit$method == "refined") "The fit takes such eigenvalues as zero. ",
      "Check it for slips, or fit the raw data."
    )
  }
}

tell_unidentified <- function(fit) {
  if (anyNA(fit$common$phi)) {
    pairs <- which(is.na(fit$common$phi) & upper.tri(fit$phi), arr.ind = TRUE)
    paste0(
      "No row has items of both ", listing(colnames(fit$loadings)[pairs[1, ]]),
      if (nrow(pairs) > 1) paste0(", nor of ", counted(nrow(pairs) - 1, "other pair")),
      ". Their correlation is unknown, and a row gets no score on such a factor without its items."
    )
  } else if (model_freedom(fit) < 0) {
    paste(
      "The model has more parameters than the items have correlations, so other loadings fit",
      "as well. Fit fewer factors, or add items."
    )
  }
}

tell_weak_factors <- function(fit) {
  weak <- if (reports_common(fit)) weak_factors(fit)
  if (length(weak) > 0) {
    paste0(
      listing(weak), if (length(weak) == 1) " is" else " are", " no stronger than noise, so ",
      "the loadings may be chance. Fit fewer factors: resem_factors() counts them."
    )
  }
}

# A factor is weak unless two items are sure to load on it. With more items than rows no single item
# is telling, so it needs an eigenvalue above the Marchenko-Pastur edge of what is left.
weak_factors <- function(fit) {
  items <- nrow(fit$loadings)
  lacks <- function(sure) colSums(fit$probability > sure) < min(2, fit$control$min_items)
  if (items < fit$n_obs) {
    return(colnames(fit$loadings)[lacks(0.999)])
  }
  eigenvalues <- fit$spectrum$leading
  earlier <- seq_along(eigenvalues) - 1
  rows <- fit$n_obs - 1 - earlier
  left <- items - cumsum(eigenvalues) + eigenvalues
  clear <- eigenvalues > 1.05 * left / rows * (1 + sqrt(rows / (items - earlier)))^2
  beyond <- rank(-fit$variance, ties.method = "first") > sum(cumprod(clear))
  colnames(fit$loadings)[beyond | lacks(0.5)]
}

tell_few_rows <- function(fit) {
  errors <- if (reports_common(fit)) expected_errors(fit) else 0
  if (errors > max(1.5, 0.15 * fit$nonzero)) {
    paste(
      "There are too few rows to settle this pattern: about", format_count(round(errors)),
      "loadings are wrongly kept or left out, beside", format_count(fit$nonzero),
      "kept. tidy() gives each one's probability."
    )
  }
}

expected_errors <- function(fit) sum(loading_doubt(fit))

# For each loading, the chance that it is wrongly kept or left out.
loading_doubt <- function(fit) 0.5 - abs(fit$probability - 0.5)

tell_keys <- function(fit) {
  if (!is_key_list(fit$settings$factors)) {
    return(NULL)
  }
  keys <- key_matrix(fit$settings$factors, rownames(fit$loadings), "factors")
  astray <- colnames(keys)[colSums(keys != 0 & fit$loadings != 0) == 0]
  if (length(astray) > 0) {
    paste0(
      "No key of ", listing(astray), " loads on the factor that got its name. The data do not ",
      "have that factor, or two lists of keys belong to one factor."
    )
  }
}

# FLOOR in the Rust core.
least_uniqueness <- 0.005

tell_heywood <- function(fit) {
  low <- which(fit$common$uniqueness <= least_uniqueness)
  if (length(low) == 0) {
    return(NULL)
  }
  # A factor's only item is taken to have no error.
  loads <- fit$common$loadings != 0
  bound <- low[rowSums(loads[low, colSums(loads) == 1, drop = FALSE]) == 0]
  if (length(bound) > 0) {
    paste0(
      "The unique variance of ", listing(rownames(loads)[bound]), " is held at its bound of ",
      least_uniqueness, " (a Heywood case), so the factor is little more than that item and its ",
      "reliability is too high. Look for near copies among the items, or fit fewer factors."
    )
  }
}

tell_merged_factors <- function(fit) {
  pairs <- largest_pairs(fit$common$phi, 1, least = 0.9)
  if (nrow(pairs) > 0) {
    paste0(
      listing(colnames(fit$loadings)[pairs]), " correlate at ",
      format_decimals(fit$common$phi[pairs]), ", and may be one factor. Fit fewer factors."
    )
  }
}

tell_convergence <- function(fit) {
  if (!fit$common$converged) {
    paste(
      "No proper maximum of the common-factor likelihood was found on this pattern, so the",
      "estimates are approximate. More rows, more items or fewer factors would help."
    )
  }
}

# The paper's methods do not report the common factors, so only a flaw in the data concerns them.
reported_diagnostics <- function(fit) {
  if (reports_common(fit)) {
    return(fit$diagnostics)
  }
  kinds <- c("indefinite", if (anyNA(fit$phi)) "unidentified")
  new_frame(lapply(fit$diagnostics, `[`, fit$diagnostics$kind %in% kinds))
}

# What is unidentified gets a warning. The rest are notes, which the printout repeats.
signal_diagnostics <- function(diagnostics) {
  for (row in seq_len(nrow(diagnostics))) {
    text <- diagnostics$message[row]
    if (diagnostics$kind[row] == "unidentified") {
      warn_resem("unidentified", "{text}")
    } else {
      inform_resem(diagnostics$kind[row], text)
    }
  }
}

diagnostic_lines <- function(diagnostics) {
  if (NROW(diagnostics) > 0) {
    c("", "Cautions", unlist(lapply(diagnostics$message, function(text) wrapped_lines("* ", text))))
  }
}
