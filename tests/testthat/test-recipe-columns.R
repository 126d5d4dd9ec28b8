clean <- survey_answers()
gappy <- clean
gappy$q1[1:3] <- NA
gappy$q2[4] <- NA

test_that("SPSS codes and ranges are missing and counted, and labels are kept", {
  skip_if_not_installed("haven")
  spss <- clean
  spss$q1 <- haven::labelled_spss(replace(clean$q1, 1:3, 99), na_values = 99, label = "I worry")
  spss$q2 <- haven::labelled_spss(replace(clean$q2, 4, -8), na_range = c(-Inf, -1))
  attr(spss$q3, "label") <- "I am calm"
  spss$q4 <- haven::labelled(clean$q4, c(Never = 1, Always = 5))
  file <- withr::local_tempfile(fileext = ".sav")
  haven::write_sav(spss, file)
  for (data in list(spss, haven::read_sav(file), haven::read_sav(file, user_na = TRUE))) {
    recipe <- expect_reads_as(data, gappy)
    expect_identical(recipe$labels[1:4], c(q1 = "I worry", q2 = NA, q3 = "I am calm", q4 = NA))
  }
  expect_message(read_noisily(spss), "4 cells", class = "resem_message_missing_codes")
  spss$q1 <- replace(clean$q1, 1:3, haven::tagged_na("a"))
  expect_reads_as(spss, gappy)
})

test_that("`missing_codes` applies to all columns or to those that it names", {
  coded <- gappy
  coded[is.na(coded)] <- -99
  for (data in list(coded, as.matrix(coded), as.data.frame(lapply(coded, format)))) {
    expect_equal(expect_reads_as(data, gappy, missing_codes = -99)$coded_cells, 4)
    expect_reads_as(data, gappy, missing_codes = list(q1 = -99, q2 = "-99"))
    expect_reads_as(data, coded, missing_codes = FALSE)
    expect_reads_as(data, replace(gappy, 2, coded[2]), missing_codes = list(q1 = -99, q2 = NULL))
    expect_refusal(read_quietly(data, missing_codes = list(q1 = -99)), "missing_code", "`q2`")
  }
  expect_refusal(read_quietly(coded, missing_codes = list(q9 = 1)), "argument", "`q9`")
  expect_refusal(read_quietly(coded, missing_codes = TRUE), "argument", "missing_codes")
})

test_that("ordered factors and logicals are numbers, said once", {
  words <- c("never", "rarely", "sometimes", "often", "always")
  data <- transform(clean, q1 = ordered(words[q1], words), q2 = q2 > 3)
  recipe <- expect_reads_as(data, transform(clean, q2 = q2 > 3))
  expect_length(capture_messages(read_noisily(data)), 1)
  expect_message(read_noisily(data), "`q1` and `q2`", class = "resem_message_converted")
  row <- data[1, ]
  for (answer in list("often", factor("often"), ordered("often"), 4)) {
    row$q1 <- answer
    expect_identical(bake_items(recipe, row)[1], 4)
  }
  row$q1 <- "daily"
  expect_refusal(bake_items(recipe, row), "text", "daily", "no such level")
  data$q1 <- ordered(replace(words[clean$q1], 1:3, "unsure"), append(words, "unsure", 2))
  expect_identical(read_quietly(data, missing_codes = "unsure")$values[, 1], gappy$q1)
})
