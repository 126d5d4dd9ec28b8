clean <- survey_answers()

prepared <- function(data, roles, ...) {
  roles <- rlang::set_names(rep_len(roles, length(data)), names(data))
  suppressMessages(prepare(new_recipe(data, ...), data, roles))
}

test_that("a covariate gives the coefficients that lm() gives the clean column", {
  data <- data.frame(
    y = clean$q1, flag = clean$q2 > 3, word = c("b", "a"), size = ordered(clean$q3),
    arm = gl(4, 50), day = as.Date("2020-01-01") + clean$q4, kids = c("0", "1", "2", "2", "3+"),
    zip = c("01", "01", "02", "10", "02", "10", "10", "10"),
    asked = addNA(gl(2, 3, 200, c("x", NA)))
  )
  data$y[3] <- NaN
  contrasts(data$arm) <- contr.sum(4)
  expect_equal(coef(lm(y ~ ., prepared(data, "covariate")$frame)), coef(lm(y ~ ., data)))
})

test_that("a formula's functions get text as text", {
  data <- cbind(clean, town = c("Ghent", "Liege", "Leuven", "Spa"), site = c(1:19, "19b"))
  fit <- resem_fit(data, 2, items = q1:q8, seed = 1)
  for (model in list(f1 ~ nchar(town), f1 ~ startsWith(town, "L"), f1 ~ factor(site))) {
    expect_equal(coef(resem_structural(fit, model, correct = FALSE)), coef(lm(model, augment(fit))))
  }
  expect_refusal(resem_structural(fit, f1 ~ site), "text", "19b", "a factor")
})

test_that("codes are missing in every role, and no category is left of them", {
  data <- data.frame(
    age = c("31", "n/a", "45", " 52"), arm = factor(c(-99, 1, 2, 2)), sex = c(2, 1, -99, 2),
    town = c("b ", "", "n/a", "a")
  )
  frame <- prepared(data, c("covariate", "covariate", "group", "variable"), list("n/a", -99))$frame
  expect_identical(frame, data.frame(
    age = c(31, NA, 45, 52), arm = factor(c(NA, 1, 2, 2)), sex = factor(c(2, 1, NA, 2), 2:1),
    town = factor(c("b", NA, NA, "a"))
  ))
})

test_that("text among numbers, undeclared codes and impossible values stop", {
  expect_refusal(prepared(data.frame(age = c(21:60, "n/a")), "covariate"), "text", "n/a")
  expect_refusal(prepared(data.frame(age = c(21:60, "4o")), "covariate"), "text", "4o")
  expect_refusal(prepared(data.frame(y = c(1:5, -99)), "variable"), "missing_code", "`y`")
  expect_refusal(prepared(data.frame(g = c(1, 2, 2, 1, -99)), "group"), "missing_code", "`g`")
  expect_refusal(prepared(data.frame(y = c(1, Inf)), "variable"), "not_finite", "Row 2")
  expect_refusal(prepared(data.frame(y = Sys.Date()), "variable"), "items", "`y`")
  expect_refusal(prepared(data.frame(g = c(NA, "")), "group"), "data", "`g`", "a group")
  expect_refusal(prepared(data.frame(g = I(list(1, 2))), "cluster"), "data", "a cluster")
  expect_refusal(prepared(data.frame(w = c(1.5, -1)), "weight"), "data", "zero or more")
  aged <- transform(clean, q1 = replace(q1, 1, 999999999))
  expect_refusal(read_quietly(aged), "missing_code", "999999999 in `q1`")
})

test_that("groups keep their names and their order of appearance", {
  data <- data.frame(region = c("NA", "EU", "NA"), day = as.Date("2020-01-03") - c(0, 1, 0))
  frame <- prepared(data, "group")$frame
  expect_identical(lapply(frame, levels), lapply(data, function(x) unique(as.character(x))))
  expect_false(anyNA(frame))
  skip_if_not_installed("bit64")
  ids <- c("9007199254740993", "9007199254740992")
  frame <- prepared(data.frame(id = bit64::as.integer64(ids)), "cluster")$frame
  expect_identical(levels(frame$id), ids)
})

test_that("new data get the categories that were learned", {
  data <- data.frame(arm = c("b", "a"), region = c("EU", "NA"), answer = 1:2)
  recipe <- prepared(data, c("variable", "group", "variable"))$recipe
  expect_identical(
    bake(recipe, data.frame(answer = "2", region = "NA", arm = factor("b")), names(data)),
    data.frame(arm = factor("b", c("a", "b")), region = factor("NA", data$region), answer = 2)
  )
  expect_true(is.na(bake(recipe, data.frame(region = "AS"), "region")$region))
  expect_refusal(bake(recipe, data.frame(arm = "c"), "arm"), "items", "no level `c`")
  expect_refusal(bake(recipe, data.frame(answer = -99), "answer"), "missing_code", "-99")
  expect_refusal(bake(recipe, data[1], "answer"), "items", "`answer`")
})

test_that("an item is read as it was fitted, whichever class the new column has", {
  from_zero <- clean - 1
  for (fitted in list(from_zero, data.frame(lapply(from_zero, ordered)))) {
    fit <- suppressMessages(resem_fit(fitted, 2, seed = 1))
    for (form in list(identity, ordered, factor, as.character)) {
      row <- data.frame(lapply(from_zero[4, ], form))
      expect_equal(predict(fit, row)[1, ], fit$scores[4, ])
    }
  }
})

test_that("64-bit integers are numbers, also before bit64 is loaded", {
  skip_if_not_installed("bit64")
  skip_if_not_installed("callr")
  skip_on_cran()
  long <- data.frame(lapply(clean, bit64::as.integer64))
  scores <- callr::r(function(data) resem::resem_fit(data, 2, seed = 1)$scores, list(long))
  expect_equal(scores, resem_fit(clean, 2, seed = 1)$scores)
  cells <- bit64::as.integer64(unlist(clean, use.names = FALSE))
  expect_reads_as(structure(cells, dim = dim(clean), dimnames = list(NULL, names(clean))), clean)
})

test_that("augment() has NA for the codes, and leaves the rest as it was given", {
  data <- cbind(id = 1:200, clean, arm = factor(c(1, 2, 99, 2)), age = c("n/a", 21:69), zip = "007")
  data$q1[1] <- 99
  fit <- resem_fit(data, 2, items = q1:q8, missing_codes = list(99, "n/a"), seed = 1) |>
    suppressMessages()
  expected <- transform(data, arm = factor(c(1, 2, NA, 2)), age = c(NA, 21:69))
  expected$q1[1] <- NA
  expect_equal(augment(fit)[names(data)], expected)
  numbers <- as.matrix(data[1:9])
  expect_equal(augment(update(fit, data = numbers) |> suppressMessages())[1:9], expected[1:9])
})

test_that("no result changes when data.table edits the data in place", {
  skip_if_not_installed("data.table")
  for (make in list(data.table::as.data.table, data.table::copy)) {
    data <- make(cbind(clean, age = 21:70 + 0))
    fit <- resem_fit(data, 2, items = q1:q8, seed = 1)
    results <- list(fit, augment(fit), augment(fit, data), resem_structural(fit, age ~ f1, data))
    before <- data.table::copy(results)
    data.table::setorder(data, q7)
    data.table::setnames(data, "age", "years")
    data.table::setorder(augment(fit), q2)
    expect_equal(results, before)
  }
})

test_that("new genomic data give the assay that was fitted", {
  skip_if_not_installed("SummarizedExperiment")
  counts <- t(as.matrix(clean))
  experiment <- function(...) SummarizedExperiment::SummarizedExperiment(list(...))
  fit <- resem_fit(experiment(log = log(counts)), 2, seed = 1)
  expect_equal(predict(fit, experiment(counts = counts, log = log(counts))), predict(fit))
  expect_equal(predict(fit, experiment(log(counts))), predict(fit))
  expect_refusal(predict(fit, experiment(counts = counts)), "data", "`log`")
})

test_that("nothing takes one imputation, or counts the stacked rows as people", {
  skip_if_not_installed("mice")
  clean$q1[1:20] <- NA
  imputed <- mice::mice(clean, m = 2, maxit = 1, printFlag = FALSE, seed = 1)
  long <- mice::complete(imputed, "long")
  expect_refusal(prepare(new_recipe(imputed), imputed, c(q1 = "variable")), "unsupported", "fiml")
  expect_refusal(incomplete_data(imputed, fiml = FALSE), "unsupported", "fiml")
  expect_message(expect_equal(incomplete_data(imputed, fiml = TRUE), clean), "every observed cell")
  spss <- setNames(long, sub(".imp", "Imputation_", names(long)))
  for (stack in list(long, as.matrix(long), spss)) {
    expect_refusal(check_sample(stack), "data", "several imputations")
  }
  fit <- resem_fit(imputed, 2, seed = 1)
  expect_equal(mean_over_sets(predict(fit, long), 2), predict(fit), ignore_attr = TRUE)
})
