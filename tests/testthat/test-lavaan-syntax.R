test_that("names in backticks get aliases, and comments are left alone", {
  model <- parse_syntax(c("`a #1` ~ a_1 + `my age`:x # not `this one`", "y ~ `my age`"))
  expect_named(model$aliases, c("a #1", "my age"))
  table <- syntax_table(model$syntax)
  paths <- table[table$op == "~", ]
  expect_equal(to_user_names(paths$lhs, model$aliases), c("a #1", "a #1", "y"))
  expect_equal(to_user_names(paths$rhs, model$aliases), c("a_1", "my age:x", "my age"))
})

test_that("a name with a space needs backticks", {
  for (text in c("y ~ my age + x", "my age ~ x", "y ~ b * my age")) {
    expect_error(parse_syntax(text), "my age.*backticks", class = "resem_error_model")
  }
  fine <- "y ~ a * x # my age\n b := if (a > 0) a else 0\n z ~ \"my label\" * x"
  expect_equal(parse_syntax(fine)$syntax, fine)
  expect_error(syntax_table("y + x"), class = "resem_error_syntax")
})

test_that("lavaan reads back the table that was written", {
  parameters <- new_parameters(
    lhs = c("my f", "my f", "my f", "my f", "y", "y", "a"),
    op = c("=~", "=~", "=~", "~~", "~", "~1", "=="),
    rhs = c("x-1", "x2", "x3", "my f", "my f", "", "2*b"), label = c("a", "b", "", "", "", "", ""),
    fixed = c(NA, NA, -1e-7, 1, NA, 0.5, NA), freed = c(TRUE, rep(FALSE, 6))
  )
  model <- parse_syntax(write_syntax(parameters))
  table <- syntax_table(model$syntax, list(auto.fix.first = TRUE))
  table <- table[table$user == 1, ]
  expect_equal(to_user_names(table$lhs, model$aliases), parameters$lhs)
  expect_equal(to_user_names(table$rhs, model$aliases), parameters$rhs)
  expect_equal(table$op, parameters$op)
  expect_equal(table$label, parameters$label)
  expect_equal(table$ustart, parameters$fixed)
  expect_equal(which(table$free > 0), c(1, 2, 5))
})
