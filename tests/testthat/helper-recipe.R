# Simulated answers from 1 to 5: two factors with four items each, and q2 reverse-keyed.
survey_answers <- function(n = 200) {
  withr::local_seed(11)
  factors <- matrix(rnorm(2 * n), n) %*% chol(matrix(c(1, 0.3, 0.3, 1), 2))
  latent <- 0.8 * factors[, rep(1:2, each = 4)] + 0.6 * matrix(rnorm(8 * n), n)
  latent[, 2] <- -latent[, 2]
  answers <- findInterval(latent, c(-1.3, -0.5, 0.5, 1.3)) + 1
  as.data.frame(matrix(answers, n, dimnames = list(NULL, paste0("q", 1:8))))
}

read_noisily <- function(data, items = NULL, ...) prepare_items(data, rlang::enquo(items), ...)

read_quietly <- function(...) suppressMessages(read_noisily(...))

# `data` reads as the plain numbers in `clean`, both at first and when it is read again.
expect_reads_as <- function(data, clean, ...) {
  input <- read_quietly(data, ...)
  testthat::expect_identical(input$recipe$items, colnames(clean))
  testthat::expect_identical(unname(input$values), unname(as.matrix(clean)) + 0)
  testthat::expect_identical(unname(bake_items(input$recipe, data)), unname(input$values))
  invisible(input$recipe)
}

# cli wraps a message at any space.
expect_refusal <- function(code, class, ...) {
  error <- testthat::expect_error(code, class = paste0("resem_error_", class))
  for (text in c(...)) {
    testthat::expect_match(gsub("\\s+", " ", conditionMessage(error)), text, fixed = TRUE)
  }
}
