test_that("imputations are stacked, and counted once", {
  skip_if_not_installed("mice")
  data <- cbind(id = 1:200, survey_answers())
  data$q1[1:20] <- data$q5[15:40] <- NA
  imputed <- mice::mice(data, m = 3, maxit = 1, printFlag = FALSE, seed = 1)
  long <- mice::complete(imputed, "long")
  recipe <- expect_reads_as(imputed, long[paste0("q", 1:8)])
  expect_identical(c(recipe$imputations, recipe$n_obs), c(3L, 200L))
  expect_equal(given_frame(recipe, imputed), data)
  expect_refusal(read_quietly(long, q1:q8), "data", "as.mids")
})

test_that("awkward input gives the fit of the clean numbers", {
  clean <- survey_answers()
  expected <- resem_fit(clean, 2, seed = 1)
  forms <- list(
    1e9 + clean / 8, clean * 1e-200, clean * 1e200, as.data.frame(lapply(clean, paste, "")),
    as.data.frame(lapply(clean, ordered)), rbind(cbind(id = 1:200, clean, k = 1), NA)
  )
  for (data in forms) {
    fit <- suppressMessages(resem_fit(data, 2, seed = 1))
    expect_equal(fit$loadings, expected$loadings, tolerance = 1e-6)
    expect_equal(fit$scores[1:200, ], expected$scores, tolerance = 1e-5, ignore_attr = TRUE)
    expect_equal(summary(fit)$factors, summary(expected)$factors, tolerance = 1e-5)
  }
  expect_identical(c(nobs(fit), nrow(fit$scores)), c(200L, 201L))
  expect_true(all(is.na(fit$scores[201, ])))
})

test_that("identical columns fit, and factors past the rank are refused with the range", {
  clean <- survey_answers()
  fit <- suppressMessages(resem_fit(cbind(clean, again = clean$q1), 2, seed = 1))
  least_squares <- coef(fit, common = FALSE)
  expect_equal(least_squares["again", ], least_squares["q1", ])
  expect_match(fit$diagnostics$message, "`q1` and `again`")
  expect_refusal(suppressMessages(resem_fit(clean[c(1, 1, 2, 2)], 3)), "rank", "between 1 and 2")
  expect_refusal(resem_fit(clean, 2, nonzero = 17), "argument", "between 2 and 16")
})

test_that("scores carry the rows' names, and a row scores the same alone", {
  data <- survey_answers()
  rownames(data) <- paste0("p", 1:200)
  data$q2[7] <- NA
  fit <- resem_fit(data, 2, seed = 1)
  expect_identical(rownames(fit$scores), rownames(data))
  expect_equal(predict(fit, data[7, 8:1]), fit$scores[7, , drop = FALSE])
})
