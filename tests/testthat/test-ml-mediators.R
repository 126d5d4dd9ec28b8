# Simulated: m1 and m2 mediate; m3 only follows x, and m4 only predicts y.
simulated_mediation <- withr::with_seed(1, {
  x <- stats::rnorm(500)
  age <- stats::rnorm(500, 40, 10)
  m <- outer(x, c(0.6, -0.5, 0.6, numeric(5))) + matrix(stats::rnorm(500 * 8), 500)
  y <- drop(m %*% c(0.5, 0.5, 0, 0.5, numeric(4))) + 0.3 * x + 0.02 * age + stats::rnorm(500)
  stats::setNames(data.frame(x, age, y, m), c("x", "age", "well being", paste0("m", 1:8)))
})
found <- resem_mediators(simulated_mediation, x, m1:m8, "well being", covariates = age)

test_that("the true mediators are found, with least-squares effects", {
  expect_identical(found$selected, c("m1", "m2"))
  effects <- tidy(found, conf.int = FALSE)
  kept <- effects$mediator[effects$b != 0]
  columns <- c("well being", "x", "age", kept)
  outcome <- stats::coef(stats::lm(`well being` ~ ., simulated_mediation[columns]))
  a <- stats::coef(stats::lm(m2 ~ x + age, simulated_mediation))[["x"]]
  expect_equal(effects$indirect[2], a * outcome[["m2"]], tolerance = 1e-6)
  expect_equal(found$direct, outcome["x"], tolerance = 1e-6)
  expect_output(print(found), "Selected: 2 of 8.*x through m2")
})

test_that("the refit has standard errors for the indirect effects", {
  table <- lavaan::parameterEstimates(resem_refit(found))
  table <- table[table$op == ":=", ]
  expect_identical(table$lhs, c("indirect_1_1", "indirect_1_2"))
  expect_equal(table$est, tidy(found)$indirect[1:2], tolerance = 1e-5)
  expect_true(all(table$se > 0))
})

test_that("there may be several causes, or no mediator at all", {
  both <- resem_mediators(simulated_mediation, c("x", "age"), paste0("m", 1:3), 3)
  expect_identical(tidy(both)$x, rep(c("x", "age"), each = 3))
  none <- resem_mediators(simulated_mediation, x, m5:m8, 3)
  expect_identical(none$selected, character())
  expect_output(print(none), "Selected: 0 of 4")
  expect_s4_class(resem_refit(none), "lavaan")
})

test_that("roles are checked", {
  data <- simulated_mediation
  expect_error(resem_mediators(data, x, c(x, m1), 3), "one role", class = "resem_error_items")
  expect_error(resem_mediators(data, x, "m9", 3), "mediators", class = "resem_error_items")
  expect_error(resem_mediators(data, x, m1, 2:3), "one column", class = "resem_error_items")
  expect_error(resem_mediators(data, x, m1), "`y` is missing", class = "resem_error_argument")
})
