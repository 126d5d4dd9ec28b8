# Fit indices, as lavaan defines them. `baseline` is the chi-square of independent variables.
fit_indices <- function(chisq, df, baseline, baseline_df, n, groups = 1) {
  excess <- replace(pmax(chisq - df, 0), which(df < 0), NA)
  list(
    rmsea = ifelse(df > 0, sqrt(groups * excess / (n * abs(df))), 0 * excess) + 0,
    cfi = 1 - excess / pmax(excess, baseline - baseline_df, .Machine$double.xmin),
    tli = ifelse(df > 0, 1 - (chisq / df - 1) / (baseline / baseline_df - 1), 1 + 0 * excess) + 0
  )
}
