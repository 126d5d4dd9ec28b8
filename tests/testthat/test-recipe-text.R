clean <- survey_answers()
csv_lines <- c(paste(names(clean), collapse = ","), do.call(paste, c(clean, sep = ",")))

# The lines as read.csv() and readr return them.
read_lines_as_csv <- function(lines) {
  file <- withr::local_tempfile(fileext = ".csv")
  writeLines(lines, file)
  frames <- list(read.csv(file))
  if (requireNamespace("readr", quietly = TRUE)) {
    frames$readr <- suppressMessages(readr::read_csv(file, show_col_types = FALSE))
  }
  frames
}

test_that("numbers stored as text are numbers", {
  text <- transform(clean, q1 = paste0(" ", q1), q2 = paste0(q2, ".0\u00a0"))
  text$q1[1:2] <- c(" ", "NA")
  expect_reads_as(text, transform(clean, q1 = replace(q1, 1:2, NA)))
  expect_silent(read_noisily(text))
})

test_that("a few text cells stop, with the cells and a way out", {
  text <- transform(clean, q3 = replace(q3, c(7, 9), c("n/a", "{30%}")))
  expect_refusal(read_quietly(text), "text", "q3: \"n/a\" (row 7), \"{30%}\" (row 9)")
  expect_refusal(read_quietly(text, q1:q8), "text", "missing_codes")
  gappy <- transform(clean, q3 = replace(q3, c(7, 9), NA))
  expect_reads_as(text, gappy, missing_codes = c("n/a", "{30%}"))
  expect_reads_as(text, clean[-3], items = -q3)
  text$q3 <- factor(replace(clean$q3, c(7, 9), "n/a"))
  expect_refusal(read_quietly(text), "text", "\"n/a\" (row 7)")
  expect_reads_as(text, gappy, missing_codes = "n/a")
  levels(text$q3)[6] <- "other"
  expect_reads_as(text, clean[-3])
})

test_that("header rows and titles are named as the cause", {
  qualtrics <- append(csv_lines, c(strrep("How often?,", 8), strrep("{ImportId},", 8)), 1)
  for (data in read_lines_as_csv(sub(",$", "", qualtrics))) {
    expect_refusal(read_quietly(data), "text", "How often?", "start in row 3", "Qualtrics")
    expect_reads_as(data[-(1:2), ], clean)
  }
  for (data in read_lines_as_csv(c("Wave 1,,,,,,,", csv_lines))) {
    expect_refusal(read_quietly(data), "text", "\"q1\" (row 1)", "title")
  }
  for (data in read_lines_as_csv(c(csv_lines, csv_lines))) {
    expect_refusal(read_quietly(data), "text", "Row 201 may be a repeated header")
  }
})

test_that("decimal commas and wrong separators are named as the cause", {
  commas <- transform(clean, q1 = paste0(q1, ",5"))
  expect_refusal(read_quietly(commas), "text", ",5\" (row 1)", "decimal commas")
  expect_refusal(read_quietly(transform(clean, q1 = paste0(q1, "%"))), "text", "units")
  for (data in read_lines_as_csv(gsub(",", ";", csv_lines))) {
    expect_refusal(read_quietly(data), "text", "separator")
  }
  one_comma <- capture.output(write.csv2(cbind(clean, mood = 1:200 + 0.5), row.names = FALSE))
  expect_refusal(read_quietly(read.csv(text = gsub('"', "", one_comma))), "text", "read.csv2")
})

test_that("answers that are all text stop, even beside numeric covariates", {
  words <- c("Never", "Rarely", "Sometimes", "Often", "Always")
  text <- data.frame(lapply(clean, function(x) words[x]), age = 21:70, income = sqrt(1:200))
  expect_refusal(read_quietly(text), "text", "`q1`", words[clean$q1[1]], "ordered factor")
  text[1:8] <- lapply(text[1:8], factor)
  expect_refusal(read_quietly(text), "text", "are text")
})

test_that("free text is left out, whatever its encoding", {
  comments <- rep_len(c("caf\xe9", "", "fine", "no", "too long", "none", "10", "ok"), 200)
  expect_reads_as(cbind(clean, comments), clean)
  expect_refusal(read_quietly(transform(clean, q1 = replace(q1, 1, "\xe9"))), "text", "row 1")
})
