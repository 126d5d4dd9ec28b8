test_that("few terms are shown by name, and many by rank", {
  few <- resem_stability(resem_fit(survey_answers(), 2, seed = 1), times = 10, seed = 1)
  terms <- expect_draws(plot(few))
  expect_identical(terms$frequency, few$frequency[cbind(terms$item, terms$factor)])
  expect_identical(sum(terms$marked), 8L)
  many <- resem_stability(resem_fit(blocks_data(40, 200, 2), 2, seed = 1), times = 5, seed = 1)
  ranked <- expect_draws(ggplot2::autoplot(many))
  first <- ranked[ranked$factor == "f1", ]
  expect_identical(first$frequency, unname(sort(many$frequency[, 1], TRUE))[first$rank])
  expect_identical(nrow(expect_draws(plot(many, n = 7))), 7L)
})

test_that("a penalized model's terms are all shown", {
  fit <- resem_ml("q1 ~ q2 + q3 + q5 + q6", survey_answers())
  terms <- expect_draws(plot(resem_stability(fit, times = 10, seed = 1)))
  expect_setequal(terms$term, paste0("q1~q", c(2, 3, 5, 6)))
})

test_that("the legend has both symbols when every term is stable", {
  stable <- saved_results("ml-fits")$stability
  expect_true(all(stable$table$selected))
  withr::local_pdf(NULL)
  symbols <- function(grob) {
    c(if (inherits(grob, "points")) grob$pch, unlist(lapply(c(grob$grobs, grob$children), symbols)))
  }
  drawn <- ggplot2::ggplotGrob(plot(stable))
  legends <- drawn$grobs[startsWith(drawn$layout$name, "guide-box")]
  expect_setequal(unlist(lapply(legends, symbols)), c(16, 1))
})
