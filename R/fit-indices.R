# How well the common-factor model reproduces the correlations.

# The fit `indices`, which are NA where they do not exist, and the largest `residuals`. They take a
# pass over the data, so only a fit that does not keep its data stores them.
agreement <- function(fit, data = fit[["data"]]) {
  if (!is.null(fit[["agreement"]])) {
    return(fit$agreement)
  }
  items <- rownames(fit$loadings)
  found <- if (!is.null(data) && fit$n_obs > length(items)) {
    args <- list(
      values = bake_items(fit$input, observed_data(data)), common = working_model(fit),
      spec = c(fit$input[c("covariance", "n_obs")], imputations = 1L)
    )
    run_job(factor_agreement, args, fit$control, "Testing the fit")
  }
  residuals <- found$residuals %||% matrix(NA_real_, 0, 0)
  unseen <- sum(is.na(residuals)) / 2
  chisq <- max(found$chisq %||% NA_real_, 0)
  df <- if (is.null(found)) NA_real_ else model_freedom(fit) - unseen
  baseline_df <- choose(length(items), 2) - unseen
  indices <- fit_indices(chisq, df, found$baseline %||% NA_real_, baseline_df, fit$n_obs)
  cells <- residuals[upper.tri(residuals, diag = TRUE)]
  pairs <- largest_pairs(residuals, 10)
  list(
    indices = c(
      list(chisq = chisq, df = df), indices[c("cfi", "tli", "rmsea")],
      srmr = if (is.null(found)) NA_real_ else sqrt(mean(cells^2, na.rm = TRUE))
    ),
    residuals = new_frame(list(
      lhs = items[pairs[, 1]], rhs = items[pairs[, 2]], residual = residuals[pairs]
    ))
  )
}

# The degrees of freedom with complete data. Small loadings count as far as they follow the data.
model_freedom <- function(fit) {
  sizes <- colSums(fit$common$loadings != 0)
  filled <- fit$common$phi[sizes > 0, sizes > 0, drop = FALSE]
  correlations <- if (fit$settings$orthogonal) 0 else sum(!is.na(filled[upper.tri(filled)]))
  items <- nrow(fit$loadings)
  salient <- choose(items, 2) - sum(sizes[sizes > 1]) - correlations
  # No model on these factors has fewer than the one in which every loading is free.
  unrestricted <- max(choose(items - length(sizes), 2) - length(sizes), 0)
  salient - min(round(fit$common[["small_count"]] %||% 0), max(salient - unrestricted, 0))
}

agreement_lines <- function(indices, residuals, digits) {
  if (length(indices) == 0 || is.na(indices$chisq)) {
    return(NULL)
  }
  shown <- utils::head(residuals, 5)
  measures <- unlist(indices[c("cfi", "tli", "rmsea", "srmr")])
  measures <- measures[!is.na(measures)]
  c(
    "",
    wrapped_lines(
      "Fit of the common-factor model: chi-square ", sprintf("%.1f", indices$chisq), " on ",
      format_count(indices$df), " df, ",
      toString(paste(toupper(names(measures)), format_decimals(measures, 3)))
    ),
    wrapped_lines("Largest residual correlations: ", toString(paste0(
      shorten_middle(shown$lhs, 24), " with ", shorten_middle(shown$rhs, 24), " ",
      format_decimals(shown$residual, digits)
    )))
  )
}
