test_that("a model with negative degrees of freedom says so", {
  expect_warning(
    fit <- resem_ml("f =~ x1 + x2", holzinger(), lambda = 0), "-1 degrees",
    class = "resem_warning_unidentified"
  )
  expect_match(printed_text(fit), "not identified")
})

test_that("a covariance between variables that no row has together is NA", {
  data <- holzinger()
  data$x2[1:150] <- data$x3[151:301] <- NA
  fit_of <- function(model) resem_ml(model, data, missing = "fiml", lambda = 0)
  model <- "f =~ x1 + x2 + x3 + x4 + x5 + x6"
  pairs <- c("x2 ~~ x3", "x4 ~~ x5")
  expect_warning(fit <- fit_of(c(model, pairs)), class = "resem_warning_unidentified")
  expect_identical(names(which(is.na(coef(fit)))), "x2~~x3")
  expect_identical(with(tidy(fit), term[is.na(estimate)]), "x2~~x3")
  expect_false(anyNA(coef(without_notes(fit_of(c(model, "x2 ~~ a * x3", "x4 ~~ a * x5"))))))

  data <- holzinger()
  data[1:150, c("x1", "x2", "x3")] <- data[151:301, c("x4", "x5", "x6")] <- NA
  expect_warning(fit <- fit_of(three_factors), class = "resem_warning_unidentified")
  expect_identical(names(which(is.na(coef(fit)))), "visual~~textual")
})
