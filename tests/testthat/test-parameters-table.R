results <- c(
  list(fit = saved_results("fit")), saved_results("stage2"), saved_results("simulation"),
  ml = saved_results("ml-fits")
)

# The methods that resem has for a result, of these generics.
methods_of <- function(result, generics) {
  names <- outer(generics, class(result), paste, sep = ".")
  mget(intersect(names, ls(asNamespace("resem"))), asNamespace("resem"))
}

test_that("no method drops an argument that it does not know", {
  generics <- c("summary", "tidy", "glance", "coef", "vcov", "confint", "logLik", "plot")
  for (result in results) {
    for (method in methods_of(result, generics)) {
      expect_refusal(method(result, lamda = 0.1), "argument", "lamda")
    }
  }
  expect_refusal(tidy(results$formula, level = 0.9), "argument", "level")
  expect_refusal(confint(results$bootstrap, conf.level = 0.9), "argument", "conf.level")
  expect_refusal(tidy(results$formula, exponentiate = TRUE), "argument", "exponentiate")
  expect_refusal(augment(results$formula, newdata = results$formula$data), "argument", "newdata")
  expect_warning(tidy(results$fit, conf.int = TRUE), class = "resem_warning_intervals")
})

test_that("tidy() takes broom's usual arguments", {
  for (result in results[names(results) != "simulation"]) {
    plain <- tidy(result)
    expect_identical(
      tidy(result, conf.int = FALSE, conf.level = 0.9, exponentiate = FALSE, effects = "fixed"),
      plain[!names(plain) %in% c("conf.low", "conf.high")]
    )
  }
})

test_that("confint() takes terms by name or by index, and nothing else", {
  for (result in results[c("formula", "syntax", "bootstrap")]) {
    all <- confint(result)
    expect_identical(confint(result, rownames(all)[2:1]), all[2:1, ])
    expect_identical(confint(result, -1), all[-1, ])
    for (parm in list("z", 99, c(-1, 2), NA, list(1), factor("f1"))) {
      expect_refusal(confint(result, parm), "argument", "parm")
    }
  }
})

test_that("aliased coefficients are left out on request, as lm() does", {
  data <- transform(stage2_data(), twice = 2 * age)
  fit <- stage2_fit(data)
  paths <- resem_structural(fit, y ~ a + age + twice, correct = FALSE)
  expected <- lm(y ~ a + age + twice, augment(fit))
  for (complete in c(TRUE, FALSE)) {
    expect_equal(coef(paths, complete = complete), coef(expected, complete = complete))
    expect_equal(vcov(paths, complete = complete), vcov(expected, complete = complete))
  }
})
