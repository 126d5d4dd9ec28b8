data <- cbind(survey_answers(), `my group` = gl(4, 50), age = 21:70)
data[2, 1:8] <- data[3, 9] <- NA
fit <- resem_fit(data, 2, items = q1:q8, seed = 1)

test_that("each scored row is drawn with its own group", {
  arm <- data$`my group`
  for (group in rlang::quos(`my group`, "my group", arm)) {
    points <- expect_draws(plot(fit, group = !!group))
    expect_identical(cbind(points$x, points$y), unname(fit$scores[-2, ]))
    expect_identical(points$group, arm[-2])
  }
  expect_identical(expect_draws(plot(fit, group = age))$group, data$age[-2] + 0)
  points <- expect_draws(plot(fit, group = age > 40, factors = 2))
  expect_identical(points$group, factor(data$age > 40)[-2])
  expect_identical(nrow(expect_draws(plot(fit, "scores", factors = 1, n = 50))), 50L)
  expect_draws(plot(fit, group = factor(age)))
})

test_that("labelled groups show their labels", {
  skip_if_not_installed("haven")
  sex <- haven::labelled_spss(rep(c(1, 2, 9, 1), 50), c(Man = 1, Woman = 2), na_values = 9)
  expect_identical(as.character(plot(fit, group = sex)$data$group[1:3]), c("Man", NA, "Man"))
})

test_that("a group that does not match the rows is refused", {
  for (group in rlang::quos(town, "town", 1:3)) {
    expect_refusal(plot(fit, group = !!group), "argument", "group")
  }
  expect_refusal(plot(resem_fit(cor(survey_answers()), 2, n_obs = 200), "scores"), "no_scores")
})

test_that("a fit without its data is drawn, and says so when a column is asked for", {
  lean <- resem_fit(data, 2, items = q1:q8, seed = 1, control = resem_control(keep_data = FALSE))
  for (type in c("loadings", "top", "scores", "diagram")) {
    expect_identical(expect_draws(plot(lean, type)), plot(fit, type)$data)
  }
  expect_identical(plot(lean, group = data$age)$data, plot(fit, group = age)$data)
  for (group in rlang::quos(age, "age", age > 40)) {
    expect_refusal(plot(lean, group = !!group), "no_data", "keep_data")
  }
  expect_refusal(plot(lean, "tuning"), "no_data", "keep_data")
})

test_that("a group's missing code is no group", {
  data$site <- rep(c(1, 2, -99, 1), 50)
  coded <- suppressMessages(resem_fit(data, 2, items = q1:q8, missing_codes = -99, seed = 1))
  expect_identical(plot(coded, group = site)$data$group, factor(data$site, 1:2)[-2])
})
