# Arguments of lavaan for 1000 simulated rows, of which only the shape counts.
sized_arguments <- function(items, ..., holes = 0) {
  withr::local_seed(1)
  cells <- replace(sample(5, 1000 * items, TRUE), runif(1000 * items) < holes, NA)
  list(data = as.data.frame(matrix(cells, 1000)), ...)
}

is_allowed <- function(items, ...) {
  cost <- lavaan_cost(sized_arguments(items, ...), items, 2 * items)
  cost$gigabytes <= lavaan_limits$gigabytes && cost$minutes <= lavaan_limits$minutes
}

test_that("the limits are those that the help page states", {
  expect_limit <- function(items, ...) {
    expect_true(is_allowed(round(0.95 * items), ...))
    expect_false(is_allowed(round(1.05 * items), ...))
  }
  expect_limit(if (packageVersion("lavaan") < "0.7") 140 else 600)
  expect_limit(600, information = "observed")
  expect_limit(2200, se = "none")
  expect_limit(105, missing = "ml", holes = 0.05)
  expect_limit(125, estimator = "MLR")
  expect_limit(65, estimator = "MLR", missing = "ml", holes = 0.05)
  expect_limit(130, ordered = TRUE)
})

test_that("a refusal says how to shorten the model, and what else would do", {
  data <- resem_simulate(700, 2, 325, reliability = 0.5, seed = 1)$data
  fit <- resem_fit(data, 2, seed = 1)
  expect_refusal(resem_cfa(fit), "size", "650 variables", "`nonzero`", 'se = "none"')
  expect_refusal(resem_cfa(fit, ordered = TRUE), "size", "8 GB")
  fit <- resem_fit(data[1:10], 1, seed = 1)
  model <- paste("f1 ~", paste(names(data)[11:650], collapse = " + "))
  for (correct in c(TRUE, FALSE)) {
    expect_refusal(resem_structural(fit, model, data, correct), "size", "formula")
  }
})

test_that("every value of an ordered item counts, but not those of a predictor", {
  data <- data.frame(y = rep(0:1, 20000), x = seq_len(40000))
  check <- function(model) {
    check_lavaan_size(list(model = model, data = data, ordered = TRUE), 2, 3, "Shorten it.")
  }
  expect_null(check("y ~ x"))
  expect_refusal(check("x ~ y"), "size", "Shorten it.")
})
