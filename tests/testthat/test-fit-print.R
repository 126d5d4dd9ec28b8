clean <- survey_answers()

test_that("the printout has the size, the sorted loadings, the variance and the correlations", {
  fit <- resem_fit(clean[c(1, 5, 2, 6, 3, 7, 4, 8)], 2, seed = 1)
  lines <- printed(fit)
  expect_identical(lines[1], "200 observations of 8 variables")
  rows <- strsplit(grep("^q", lines, value = TRUE), " +")
  expect_identical(lengths(rows), rep(2L, 8))
  loading <- rowSums(fit$loadings)
  sorted <- loading[order(fit$loadings[, 1] == 0, -abs(loading))]
  expect_identical(vapply(rows, `[`, "", 1), names(sorted))
  expect_equal(as.numeric(vapply(rows, `[`, "", 2)), round(unname(sorted), 2))
  text <- printed_text(fit)
  expect_match(text, sprintf("variance: %.1f%% Corr", 100 * mean(1 - fit$common$uniqueness)))
  expect_match(text, "Standard errors: [.]0[0-9] to [.]0[0-9]")
  expect_match(text, paste("of the factors f1 f2", format_decimals(fit$common$phi[2])))
  expect_no_match(text, "resem_factors")
  expect_match(printed_text(resem_fit(clean, seed = 1)), "2 factors .chosen by resem_factors")
})

test_that("a least-squares fit prints the variance and the correlations of its scores", {
  fit <- resem_fit(clean, 2, method = "two_step", seed = 1)
  text <- printed_text(fit)
  pca <- sum(eigen(cor(clean))$values[1:2]) / 8
  expect_match(text, sprintf("%.1f%% .PCA with 2 components: %.1f%%", 100 * fit$pev, 100 * pca))
  expect_match(text, paste("of the scores f1 f2", format_decimals(cor(fit$scores)[2])))
  expect_match(text, with(fit$selection, {
    sprintf("chose %d; re-tests added %d, dropped %d", nonzero, added, dropped)
  }))
})

test_that("the printout fits on one screen at any size", {
  for (size in list(c(50, 3, 1), c(200, 26, 10), c(200, 120, 30), c(20, 3000, 3))) {
    x <- do.call(blocks_data, as.list(size))
    for (prefix in c("", strrep("A long question ", 9))) {
      colnames(x) <- paste0(prefix, colnames(x))
      fit <- resem_fit(x, size[3], nonzero = size[2], seed = 1, control = resem_control(starts = 1))
      expect_lte(length(printed(fit)), 50)
      expect_lte(max(nchar(c(printed(fit), printed(summary(fit))), "width")), 80)
    }
  }
  expect_match(printed_text(fit), "^20 observations of 3000 variables.*26 of the")
  expect_gt(length(printed(fit, n = Inf)), 1000)
})

test_that("names stay plain text, and items that load nowhere are listed", {
  skip_if_not(l10n_info()$`UTF-8`)
  data <- cbind(setNames(clean, awkward_names), noise = unrelated_to(clean))
  fit <- resem_fit(data, 2, seed = 1)
  for (text in c(printed_text(fit), printed_text(summary(fit)))) {
    for (name in c(awkward_names, "no factor: `noise`")) expect_match(text, name, fixed = TRUE)
  }
})

test_that("the heading accounts for the rows", {
  clean$q1[1:7] <- clean[8, ] <- NA
  expect_match(printed(resem_fit(clean, 2))[1], "^199 obs.*7 missing cells; 1 empty row")
  listwise <- suppressMessages(resem_fit(clean, 2, missing = "listwise"))
  expect_match(printed(listwise)[1], "^192 obs.*8 rows deleted listwise")
})
