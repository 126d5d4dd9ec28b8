clean <- survey_answers()

test_that("Inf and NaN are named by cell", {
  for (value in c(Inf, -Inf, NaN)) {
    data <- transform(clean, q6 = replace(q6, c(2, 17), c(NA, value)))
    for (form in list(data, as.matrix(data), transform(data, q6 = as.character(q6)))) {
      expect_refusal(read_quietly(form), "not_finite", paste("Row 17 of column `q6` is", value))
    }
  }
})

test_that("undeclared codes stop, naming the columns and the value", {
  for (code in c(-99, 999, 99, 77, 98, -999, 9999)) {
    for (shift in c(0, 1, 3)) {
      data <- cbind(clean - shift, age = 21:70, year = 1990:2009)
      data$q2[5] <- data$q7[9] <- code
      expect_refusal(read_quietly(data), "missing_code", paste(code, "in `q2` and `q7`"))
    }
  }
  for (code in c(9, -9, -1)) {
    expect_refusal(read_quietly(transform(clean, q1 = replace(q1, 1:6, code))), "missing_code")
  }
  data <- transform(clean, q1 = replace(q1, 1:2, c(-99, 999)))
  expect_refusal(read_quietly(data, missing_codes = -99), "missing_code", "c(-99, 999)")
})

test_that("codes are found among half points, in ordered factors and by their labels", {
  with_q1 <- function(q1) replace(clean, "q1", list(q1))
  coded <- replace(clean$q1, 1:3, 99)
  gappy <- with_q1(replace(coded, 1:3, NA))
  expect_refusal(read_quietly(with_q1(replace(coded, 9, 2.5))), "missing_code", "99 in `q1`")
  expect_refusal(read_quietly(with_q1(ordered(coded))), "missing_code", "99 in `q1`")
  expect_reads_as(with_q1(ordered(coded)), gappy, missing_codes = 99)
  skip_if_not_installed("haven")
  unsure <- with_q1(haven::labelled(replace(coded, 1:3, 6), c(Never = 1, "Don't know" = 6)))
  expect_refusal(read_quietly(unsure), "missing_code", "6 in `q1`")
  expect_reads_as(unsure, gappy, missing_codes = 6)
  expect_reads_as(with_q1(haven::labelled(clean$q1, c("Don't know" = 3))), clean)
})

test_that("continuous data and counts never look like codes", {
  withr::local_seed(2)
  draws <- list(
    function(n) c(999, -99, rnorm(n - 2)), function(n) round(rnorm(n, 0, 40)),
    function(n) rpois(n, 2), function(n) rpois(n, 90), function(n) rnbinom(n, 0.1, mu = 3),
    function(n) rnbinom(n, 0.5, mu = exp(rnorm(n, 2, 2))), function(n) sample(0:100, n, TRUE),
    function(n) sample(9, n, TRUE), function(n) sample(c(-1, 1), n, TRUE)
  )
  for (draw in draws) {
    for (rows in c(6, 30, 500, 3000)) {
      counts <- matrix(draw(6e4), rows)
      expect_identical(read_quietly(counts)$recipe$n_obs, as.integer(rows))
    }
  }
})

test_that("the 8 cylinders of mtcars are no code", {
  expect_identical(read_quietly(mtcars)$recipe$items, names(mtcars))
})

test_that("a code in one row of new data stops too", {
  row <- transform(clean[1, ], q4 = -99)
  expect_refusal(bake_items(read_noisily(clean)$recipe, row), "missing_code", "-99 in `q4`")
  expect_identical(bake_items(read_noisily(clean, missing_codes = -99)$recipe, row)[4], NA_real_)
})

test_that("extreme units pass unchanged", {
  for (data in list(clean * 1e-200, 1e9 + clean / 1000, clean * 1e200)) {
    expect_reads_as(data, data)
  }
})

test_that("an undeclared code in a structural model's variable stops", {
  data <- cbind(clean, age = c(-99, 22:70))
  fit <- resem_fit(data, 2, items = q1:q8, seed = 1)
  expect_refusal(resem_structural(fit, f1 ~ age), "missing_code", "-99 in `age`", "resem_fit")
  declared <- update(fit, missing_codes = -99)
  expect_identical(nobs(suppressMessages(resem_structural(declared, f1 ~ age))), 196L)
})
