test_that("factors with one or two items are identified", {
  data <- stage2_data()
  data$x6 <- 3 * data$x6
  few <- resem_control(min_items = 1)
  fits <- list(
    stage2_fit(data, c(a = 4, b = 1), control = few),
    stage2_fit(data, c(a = 4, b = 2)),
    stage2_fit(data, c(a = 4, b = 2), orthogonal = TRUE),
    stage2_fit(data[c(9:12, 5:6)], c(c = 4, b = 2))
  )
  for (fit in fits) {
    cfa <- expect_silent(resem_cfa(fit))
    expect_true(all(is.finite(lavaan::vcov(cfa))))
    plain <- lavaan::cfa(resem_syntax(fit), fit$data)
    expect_within(cfa_loadings(plain, fit), cfa_loadings(cfa, fit), 0.002)
    expect_identical(sign(cfa_loadings(cfa, fit)), unname(sign(fit$loadings)))
  }
})

test_that("a model that cannot exist gets its reason", {
  wide <- resem_fit(resem_simulate(20, 2, 20, seed = 1)$data, 2, seed = 1)
  expect_refusal(resem_cfa(wide), "too_small", "20 rows", "items")
  expect_type(resem_syntax(wide), "character")
  dense <- resem_fit(stage2_data()[1:12], 3, nonzero = 35, seed = 1)
  expect_refusal(resem_cfa(dense), "unidentified", "too few zeros")
})

test_that("two items get equal standardized loadings in the units that lavaan analyses", {
  data <- stage2_data(1000)[c(9:12, 5, 7, 15)]
  data$x7 <- 3 * data$x7
  fit <- stage2_fit(data, c(c = 4, b = 2))
  pair <- function(...) {
    table <- lavaan::standardizedSolution(resem_cfa(fit, ...), se = FALSE)
    matrix(table$est.std[table$lhs == "b" & table$op == "=~"], 2)
  }
  expect_root <- function(loadings, correlations) {
    expect_within(loadings, rep(sqrt(correlations), each = 2), 0.005)
  }
  expect_root(pair(), cor(data$x5, data$x7))
  expect_root(pair(std.ov = TRUE), cor(data$x5, data$x7))
  expect_root(pair(std.lv = FALSE), cor(data$x5, data$x7))
  expect_root(pair(transform(data, x5 = 2 * x5)), cor(data$x5, data$x7))

  data$x5 <- data$x5 * as.integer(data$group)
  groups <- split(data, factor(data$group, unique(data$group)))
  expect_root(pair(data, group = "group"), vapply(groups, function(x) cor(x$x5, x$x7), 0))
  expect_equal(chisq_and_df(resem_cfa(fit, group = "group", group.equal = "loadings"))[2], 33)

  data[1:6] <- lapply(data[1:6], function(x) findInterval(x / sd(x), c(-1, 0, 1)))
  data$x5 <- as.double(data$x5 > 1)
  expect_root(pair(data, ordered = TRUE), lavaan::lavCor(data[5:6], ordered = c("x5", "x7"))[2])
})

test_that("a stability result gives the model of its stable pattern", {
  data <- stage2_data(200)[1:12]
  data$x1 <- data$x1 + 0.2 * data$x9
  fit <- resem_fit(data, 3, seed = 1)
  for (threshold in c(0.1, 1)) {
    stability <- resem_stability(fit, 30, threshold = threshold, seed = 1)
    stable <- tidy(stability)[tidy(stability)$selected, ]
    table <- lavaan::lavaanify(resem_syntax(stability))
    expect_setequal(with(table, paste0(lhs, op, rhs)[op == "=~"]), stable$term)
    theirs <- lavaan::cfa(paste(stable$term, collapse = "\n"), data, std.lv = TRUE)
    expect_same_model(resem_cfa(stability), theirs)
  }
  expect_gt(sum(stability$frequency >= 0.1 & fit$loadings == 0), 0)
  saved <- readRDS(test_path("fixtures", "stage2.rds"))$stability
  expect_refusal(resem_cfa(saved), "argument", "resem_stability()")
})
