test_that("data without the items add variables row for row", {
  data <- stage2_data()
  expected <- coef(resem_structural(stage2_fit(data), y ~ a + age))
  fit <- stage2_fit(as.matrix(data[1:12]))
  expect_equal(coef(resem_structural(fit, y ~ a + age, data[c("y", "age")])), expected)
  expect_equal(coef(resem_structural(fit, y ~ a + age, rev(data))), expected)
  expect_refusal(resem_structural(fit, y ~ a, data[-1, 13:14]), "data", "400 rows")
  expect_refusal(resem_structural(fit, y ~ a, data[-1]), "items", "x1")
  rownames(data) <- paste0("p", 1:400)
  expect_refusal(resem_structural(stage2_fit(data), y ~ a, data[400:1, 13:14]), "data", "order")
})

test_that("data with the items are a new sample", {
  fit <- stage2_fit()
  new <- stage2_data(300, seed = 2)
  expect_equal(
    tidy(resem_structural(fit, y ~ a + b, new)), tidy(resem_structural(stage2_fit(new), y ~ a + b)),
    tolerance = 1e-4
  )
  expect_equal(
    coef(resem_structural(fit, y ~ a + b, new, correct = FALSE)),
    coef(lm(y ~ a + b, cbind(new, predict(fit, new))))
  )
})

test_that("a fit to a covariance matrix needs the rows", {
  data <- stage2_data()
  fit <- stage2_fit(cov(data[1:12]), n_obs = 400)
  expect_refusal(resem_structural(fit, a ~ b), "covariance", "raw data")
  expect_equal(
    coef(resem_structural(fit, y ~ a, data)), coef(resem_structural(stage2_fit(data), y ~ a)),
    tolerance = 1e-4
  )
})

test_that("missing-value codes in the model's variables are not data", {
  skip_if_not_installed("haven")
  clean <- coded <- stage2_data()
  clean$y[1:9] <- clean$age[10] <- NA
  coded$y <- haven::labelled_spss(replace(coded$y, 1:9, 99), na_values = 99)
  coded$age[10] <- -99
  fit <- stage2_fit(coded, missing_codes = -99)
  ours <- suppressMessages(resem_structural(fit, y ~ a + age))
  expect_equal(coef(ours), coef(resem_structural(stage2_fit(clean), y ~ a + age)))
})

test_that("codes are missing in every kind of covariate, wherever the formula finds it", {
  clean <- stage2_data()
  clean$age <- round(clean$age)
  clean$age[1:10] <- clean$group[11:20] <- NA
  expected <- unname(coef(lm(y ~ a + age + group, augment(stage2_fit(clean)))))
  coded <- clean
  coded$age <- replace(as.character(clean$age), 1:10, "n/a")
  coded$group <- factor(replace(as.integer(clean$group), 11:20, -99))
  fit <- stage2_fit(coded, missing_codes = list("n/a", -99))
  bare <- stage2_fit(coded[1:12], missing_codes = list("n/a", -99))
  expect_as_lm <- function(fit, model, ...) {
    ours <- suppressMessages(resem_structural(fit, model, ..., correct = FALSE))
    expect_equal(unname(coef(ours)), expected)
  }
  expect_as_lm(fit, y ~ a + age + group)
  expect_as_lm(fit, y ~ a + age + group, coded)
  expect_as_lm(bare, y ~ a + age + group, coded[13:15])
  expect_as_lm(bare, with(coded, y ~ a + age + group))
  years <- replace(clean$age, 1:10, -99)
  expect_as_lm(bare, coded$y ~ a + years + coded[["group"]])
  columns <- cbind(years, clean$group == "mid", clean$group == "high")
  expect_as_lm(fit, y ~ a + columns)
})

test_that("integer64 columns and a DataFrame are read as their numbers", {
  skip_if_not_installed("bit64")
  data <- transform(stage2_data(), age = round(age))
  fit <- stage2_fit(data[1:12])
  long <- transform(data[13:14], age = bit64::as.integer64(age))
  for (model in list(y ~ a + age, "y ~ a + age")) {
    expected <- coef(resem_structural(fit, model, data[13:14]))
    expect_equal(coef(resem_structural(fit, model, long)), expected)
  }
  skip_if_not_installed("S4Vectors")
  expect_equal(coef(resem_structural(fit, model, S4Vectors::DataFrame(data[13:14]))), expected)
})

test_that("imputations count once, whether of the items or of added variables", {
  imputed <- stage2_imputations()
  fit <- stage2_fit(imputed)
  pooled <- resem_structural(fit, y ~ a)
  expect_identical(augment(pooled)$y, imputed$data$y)
  long <- mice::complete(imputed, "long")
  expect_refusal(resem_structural(fit, y ~ a, long), "data", "imputations")

  fit <- stage2_fit(imputed$data[1:12])
  added <- mice::mice(imputed$data[13:15], 2, maxit = 1, printFlag = FALSE, seed = 1)
  models <- lapply(1:2, function(set) lm(y ~ a, cbind(mice::complete(added, set), fit$scores)))
  ours <- resem_structural(fit, y ~ a, added, correct = FALSE)
  expect_equal(unname(diag(vcov(ours))), mice::pool(models)$pooled$t)
  expect_identical(resem_bootstrap(fit, y ~ a, 4, data = added, seed = 1)$failed, 0L)
  expect_refusal(resem_structural(stage2_fit(imputed), y ~ a, added), "data", "3 imputations")
})

test_that("a fit without its data works on new data, and on its scores", {
  data <- stage2_data()
  whole <- stage2_fit(data)
  fit <- stage2_fit(data, control = resem_control(keep_data = FALSE))
  expect_equal(tidy(resem_structural(fit, y ~ a, data)), tidy(resem_structural(whole, y ~ a)))
  expect_equal(
    coef(resem_structural(fit, y ~ a, data["y"], correct = FALSE)), coef(lm(y ~ a, augment(whole)))
  )
  expect_refusal(resem_structural(fit, a ~ b), "no_data", "keep_data")
  expect_identical(
    resem_bootstrap(fit, y ~ a, 4, data = data, seed = 1),
    resem_bootstrap(whole, y ~ a, 4, seed = 1)
  )
  expect_refusal(resem_bootstrap(fit, times = 4), "no_data", "keep_data")
  expect_refusal(resem_stability(fit, 4), "no_data", "keep_data")
})
