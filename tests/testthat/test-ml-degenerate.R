test_that("degenerate data give a path and its methods, or a refusal", {
  set.seed(1)
  models <- c("V1 ~ V2 + V3", "f =~ V1 + V2 + V3", "f =~ V1 + V2; f ~ V3", "V1 ~ V2; V2 ~ V3")
  answered <- 0
  for (case in 1:150) {
    data <- as.data.frame(degenerate_items())
    data$g <- rep_len(1:2, nrow(data))
    model <- sample(models, 1)
    fit <- unless_refused(resem_ml(
      model, data,
      penalize = c("regressions", "loadings"), n_lambda = 4, seed = 1,
      penalty = sample(c("lasso", "alasso", "enet", "mcp"), 1), group = if (case %% 5 == 0) "g",
      missing = sample(c("listwise", "fiml"), 1), select = sample(c("bic", "bic", "cv"), 1)
    ))
    if (is.null(fit)) next
    answered <- answered + 1
    expect_finite(coef(fit))
    unless_refused(list(summary(fit), predict(fit, data), resem_stability(fit, 4, seed = 1)))
  }
  expect_gt(answered, 15)
})
