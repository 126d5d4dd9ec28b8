clean <- survey_answers()
r <- cor(clean)

test_that("a correlation or covariance matrix asks for `n_obs`, and is read with it", {
  lower <- replace(r, upper.tri(r), NA)
  forms <- list(
    r, as.data.frame(r), data.frame(item = rownames(r), r), lower, t(lower),
    replace(r, upper.tri(r), 0), read.csv(text = capture.output(write.csv(lower, na = "")))
  )
  for (data in forms) {
    expect_refusal(read_quietly(data), "covariance", "n_obs")
    expect_refusal(read_quietly(data, q1:q4), "covariance", "n_obs")
    input <- read_quietly(data, n_obs = 200)
    expect_equal(input$values, unname(r))
    expect_identical(bake_items(input$recipe, data), input$values)
    expect_equal(read_quietly(data, c(q5, q2), n_obs = 200)$values, unname(r[c(5, 2), c(5, 2)]))
  }
  expect_refusal(read_quietly(cov(clean * 1e-8)), "covariance", "n_obs")
  recipe <- expect_reads_as(cov(clean), cov(clean), n_obs = 200)
  expect_identical(recipe$n_obs, 200L)
  expect_identical(bake_items(recipe, clean), unname(as.matrix(clean)))
})

test_that("square raw data are raw data", {
  expect_reads_as(clean[1:8, ], clean[1:8, ])
  withr::local_seed(1)
  for (case in 1:30) {
    answers <- matrix(sample(0:(1 + case %% 2), 361, TRUE), 19)
    expect_false(is_covariance(replace(answers, runif(361) < 0.85, NA)))
  }
  expect_false(is_covariance(lower.tri(diag(6), diag = TRUE) + 0))
})

test_that("a constant variable is left out of the matrix", {
  for (summarize in list(cor, cov)) {
    x <- suppressWarnings(summarize(cbind(clean, k = 1)))
    expect_refusal(read_quietly(x), "covariance", "n_obs")
    expect_reads_as(x, summarize(clean), n_obs = 200)
  }
})

test_that("a faulty matrix is refused by cell", {
  expect_refusal(read_quietly(clean, n_obs = 200), "covariance", "square")
  expect_refusal(read_quietly(replace(r, 2, 0.9)), "covariance", "n_obs")
  expect_refusal(read_quietly(replace(r, 2, 0.9), n_obs = 200), "covariance", "`q2` and `q1`")
  expect_refusal(read_quietly(replace(r, c(2, 9), 1.2), n_obs = 200), "covariance", "1.2")
  expect_refusal(read_quietly(replace(r, c(2, 9), NA), n_obs = 200), "covariance", "complete")
  expect_refusal(read_quietly(r, n_obs = 2), "argument", "n_obs")
})
