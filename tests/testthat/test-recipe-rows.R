clean <- survey_answers()

test_that("constant and empty columns are left out by name", {
  data <- cbind(clean[1:4], same = c(3, NA), none = NA, clean[5:8])
  for (form in list(data, as.matrix(data))) {
    recipe <- expect_reads_as(form, clean)
    expect_identical(recipe$left_out, c(same = "constant", none = "all missing"))
  }
})

test_that("identical columns stay, and are named", {
  data <- cbind(clean, again = as.integer(clean$q3))
  expect_reads_as(data, data)
  expect_message(read_noisily(data), "`again` = `q3`", class = "resem_message_copies")
})

test_that("a row without items keeps its place and does not count", {
  data <- cbind(id = 1:200, clean)
  data[c(3, 8), -1] <- NA
  data$q1[10:14] <- NA
  recipe <- expect_reads_as(data, data[-1])
  expect_equal(recipe[c("n_obs", "missing_cells")], list(198, 5), ignore_attr = TRUE)
})

test_that("listwise deletion blanks the incomplete rows and counts them", {
  data <- cbind(clean, note = NA, rare = c(1, rep(0, 199)))
  data$q1[1:3] <- data$q2[3:5] <- NA
  deleted <- clean
  deleted[1:5, ] <- NA
  recipe <- expect_reads_as(data, deleted, missing = "listwise")
  expect_identical(recipe$n_obs, 195L)
  expect_identical(recipe$left_out[["rare"]], "constant in the complete rows")
  expect_message(read_noisily(data, q1:q8, missing = "listwise"), "5 of 200 rows")
  data$q3[c(TRUE, FALSE)] <- data$q4[c(FALSE, TRUE)] <- NA
  expect_refusal(read_quietly(data, missing = "listwise"), "too_small", "available")
})

test_that("`most_variable` keeps the largest standard deviations, in column order", {
  withr::local_seed(3)
  x <- matrix(rnorm(2000, 5, rep(runif(100), each = 20)), 20, dimnames = list(NULL, 1:100))
  x[sample(2000, 100)] <- NA
  top <- sort(order(-apply(x, 2, sd, na.rm = TRUE))[1:10])
  expect_equal(expect_reads_as(x, x[, top], most_variable = 10)$less_variable, 90)
  expect_reads_as(x, x, most_variable = 1000)
  expect_refusal(read_quietly(x, most_variable = 1), "argument", "at least 2")
})

test_that("too little data is refused with the allowed range", {
  expect_refusal(read_quietly(clean[1:2, ]), "too_small", "at least 3 rows")
  expect_refusal(read_quietly(clean[0, ]), "too_small", "at least 3 rows")
  expect_refusal(read_quietly(clean[0]), "too_small", "at least 2 items")
  expect_refusal(read_quietly(cbind(clean[1], k = 1)), "too_small", "2 items", "`k` (constant)")
})
