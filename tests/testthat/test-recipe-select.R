clean <- survey_answers()

test_that("selections agree with tidyselect, for data frames and matrices", {
  some <- c("q2", "q3", "q4")
  selections <- rlang::quos(
    q2:q4, c(q2, q3:q4), 2:4, some, all_of(some), paste0("q", 2:4), "q2":"q4", c(2, "q3", q4),
    which(c(q1 = FALSE, a = TRUE, a = TRUE, b = TRUE)),
    matches("[234]"), -c(q1, q5:q8), !c(1, 5:8), where(is.numeric) & num_range("q", 2:4)
  )
  for (data in list(clean, as.matrix(clean))) {
    for (items in selections) {
      input <- prepare_items(data, items)
      expect_identical(input$recipe$items, some)
      expect_identical(input$values, unname(as.matrix(clean[some])))
    }
    expect_reads_as(data, clean[8:1], items = 8:1)
    expect_refusal(read_quietly(data, c(q1, q9)), "items", "q9")
    expect_refusal(read_quietly(data, 1:9), "items")
  }
  nothing <- NULL
  expect_reads_as(clean, clean, items = nothing)
})

test_that("other kinds of column are left out in one note, and kept for stage 2", {
  data <- data.frame(id = 1:200, clean, town = "Ghent", day = Sys.Date() + 1:200, arm = gl(2, 100))
  data$parts <- as.list(1:200)
  recipe <- expect_reads_as(data, clean)
  expect_identical(given_frame(recipe, data), data)
  expect_identical(capture_messages(read_noisily(data)), paste(
    "Not used as items: `town` (text); `day` (date); `arm` (unordered factor);",
    "`parts` (not numbers); `id` (row identifier).\n"
  ))
  expect_reads_as(data, clean[-1], items = -q1)
})

test_that("a named column is an item or an error", {
  data <- data.frame(id = 1:200, clean, town = "Ghent", day = Sys.Date(), one = 1, k = gl(4, 50))
  expect_reads_as(data, data[1:9], items = id:q8)
  expect_reads_as(data, cbind(clean, k = rep(1:4, each = 50)), items = c(q1:q8, k))
  expect_refusal(read_quietly(data, c(q1:q8, town)), "text", "`town`", "Ghent")
  expect_refusal(read_quietly(data, c(q1:q8, day)), "items", "`day`")
  expect_refusal(read_quietly(data, c(q1:q8, one)), "items", "`one` (constant)")
})

test_that("row identifiers are found in their usual forms", {
  withr::local_seed(1)
  identifiers <- list(
    n = 0:199, n = 1001:1200 + 0, n = sort(sample(260, 200)), n = sample(200), n = c(1:199, NA),
    n = sprintf("%03d", 1:200), participant_id = sample(1e6, 200), ResponseID = sample(1e6, 200),
    subject = rep(1:50, each = 4)
  )
  for (k in seq_along(identifiers)) {
    expect_reads_as(cbind(identifiers[k], clean), clean)
  }
  expect_reads_as(cbind(id = 1:200, clean), clean, missing_codes = 99)
  expect_reads_as(as.matrix(cbind(id = 1:200, clean)), clean)
})

test_that("ranks, sorted data and small samples hold no identifier", {
  withr::local_seed(1)
  ranks <- as.data.frame(replicate(6, sample(50)))
  expect_reads_as(ranks, ranks)
  sorted <- cbind(clean[order(clean$q1), ], pay = sort(sample(1e5, 200)), acid = sample(1e4, 200))
  expect_reads_as(sorted, sorted)
  few <- matrix(sample(9, 4e4, TRUE), 4, dimnames = list(NULL, paste0("g", 1:1e4)))
  expect_false("row identifier" %in% read_quietly(few)$recipe$left_out)
})

test_that("new data are matched by name", {
  recipe <- read_noisily(clean)$recipe
  expect_identical(bake_items(recipe, cbind(x = "a", rev(clean))), read_noisily(clean)$values)
  row <- unname(as.matrix(clean[5, ]))
  expect_identical(unname(bake_items(recipe, clean[5, ])), row)
  expect_identical(bake_items(recipe, rev(unlist(clean[5, ]))), row)
  expect_identical(c(bake_items(recipe, transform(clean[5, ], q1 = NA))), c(NA, row[-1]))
  expect_identical(dim(bake_items(recipe, clean[0, ])), c(0L, 8L))
  expect_refusal(bake_items(recipe, clean[-3]), "items", "`q3`")
})

test_that("an export's own numbers are not items", {
  export <- data.frame(
    StartDate = 45000 + sqrt(1:200), Progress = c(100, 99, 4, 100),
    `Duration (in seconds)` = 61:100, Finished = c(TRUE, FALSE),
    ResponseId = paste0("R_", 1:200), clean
  )
  expect_reads_as(export, clean)
  expect_reads_as(export[-c(1, 5)], export[-c(1, 5)], missing_codes = FALSE)
})

test_that("names that are numbers select by name", {
  numbered <- setNames(clean, c("age", 1:7))
  expect_identical(read_noisily(numbered, "1":"4")$recipe$items, c("1", "2", "3", "4"))
  expect_identical(read_noisily(numbered, c(age, "4", "5"))$recipe$items, c("age", "4", "5"))
  some <- c("2", "3")
  expect_silent(read_noisily(numbered, c(age, some)))
})
