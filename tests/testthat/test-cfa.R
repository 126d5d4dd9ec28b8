test_that("the CFA has the fit's pattern and directions", {
  data <- stage2_data()
  data$x1 <- -data$x1
  data$x5 <- 100 * data$x5
  fit <- stage2_fit(data)
  expect_confirms(suppressWarnings(resem_cfa(fit)), fit)
  expect_confirms(resem_cfa(fit, std.ov = TRUE), fit)
  expect_length(resem_syntax(fit), 1)
  expect_confirms(lavaan::cfa(resem_syntax(fit), data, std.ov = TRUE), fit)
  single <- stage2_fit(data, c(a = 4))
  expect_confirms(resem_cfa(single), single)
})

test_that("new data and arguments reach lavaan", {
  fit <- stage2_fit()
  new <- stage2_data(300, seed = 2)
  ours <- resem_cfa(fit, rev(new), group = "group", group.equal = "loadings")
  theirs <- lavaan::cfa(stage2_measurement, new, group = "group", group.equal = "loadings")
  expect_equal(chisq_and_df(ours), chisq_and_df(theirs), tolerance = 1e-5)
  theirs <- lavaan::cfa(stage2_measurement, new)
  expect_within(chisq_and_df(resem_cfa(fit, new)), chisq_and_df(theirs), 1e-4)
  new[1:12] <- lapply(new[1:12], findInterval, c(-0.5, 0.5))
  expect_confirms(resem_cfa(fit, new, ordered = TRUE), fit, 0.2)
})

test_that("lavaan's own tools take the result", {
  fit <- stage2_fit()
  cfa <- resem_cfa(fit)
  plain <- lavaan::cfa(resem_syntax(fit), fit$data)
  expect_within(lavaan::modindices(cfa)$mi, lavaan::modindices(plain)$mi, 0.01)
  expect_equal(lavaan::lavTestLRT(cfa, lavaan::update(cfa, orthogonal = TRUE))$Df, c(51, 54))
  expect_refusal(resem_cfa(fit, sample.cov = diag(12)), "argument", "sample.cov")
})

test_that("any column name works", {
  data <- stage2_data()
  names(data)[1:12] <- c(
    "my item", "HLA-DRA", "1000_at", "Q1#1_1", "in", "30% done", "{x}", "\u8cea\u554f", "a",
    "group", "my_item", "start"
  )
  fit <- stage2_fit(data[1:12])
  cfa <- resem_cfa(fit)
  expect_confirms(cfa, fit)
  expect_identical(attr(resem_syntax(fit), "aliases"), attr(cfa, "aliases"))
  expect_identical(attr(cfa, "aliases")[["HLA-DRA"]], "HLA_DRA")
})

test_that("each option gives lavaan's result, in either spelling", {
  data <- transform(stage2_data(200), w = age / 40, class = rep(1:50, 4))
  fit <- stage2_fit(data, c(a = 4, b = 4))
  syntax <- "a =~ x1 + x2 + x3 + x4\n b =~ x5 + x6 + x7 + x8"
  options <- list(
    list(sampling.weights = "w"), list(cluster = "class"), list(orthogonal = TRUE),
    list(estimator = "GLS"), list(likelihood = "wishart"), list(mimic = "Mplus"),
    list(group = "group", group.equal = "loadings", group.partial = "a =~ x2")
  )
  for (option in options) {
    # lavaan 0.6 warns of its own choice of information for clusters.
    theirs <- suppressWarnings(run_lavaan("cfa", c(list(syntax, data, std.lv = TRUE), option)))
    names(option) <- chartr(".", "_", names(option))
    ours <- suppressWarnings(do.call(resem_cfa, c(list(fit), option)))
    expect_same_model(ours, theirs)
    errors <- function(object) sort(unname(diag(lavaan::vcov(object))))
    expect_equal(errors(ours), errors(theirs), tolerance = 1e-3)
  }
  marked <- lavaan::lavInspect(resem_cfa(fit, std_lv = FALSE), "est")$lambda
  expect_equal(unname(colSums(marked == 1)), c(1, 1))
  coded <- lavaan::lavInspect(resem_cfa(fit, effect.coding = "loadings"), "est")$lambda
  expect_equal(unname(colSums(coded)), c(4, 4), tolerance = 1e-6)
  expect_refusal(resem_cfa(fit, estimater = "ML"), "argument", "estimater")
})

test_that("`model` adds lines, and replaces what it restates", {
  data <- stage2_data()
  fit <- stage2_fit(data)
  for (lines in c("x1 ~~ x5", "b =~ x9", "y ~ a + age", "a ~~ 0*c")) {
    theirs <- lavaan::cfa(paste(stage2_measurement, lines), data, std.lv = TRUE)
    expect_same_model(resem_cfa(fit, model = lines), theirs)
  }
  expect_same_model(resem_cfa(fit, model = resem_syntax(fit)), resem_cfa(fit))
  equal <- sub("x3 + x4", "l*x3 + l*x4", stage2_measurement, fixed = TRUE)
  expect_same_model(
    resem_cfa(fit, model = "a =~ l*x3 + l*x4"), lavaan::cfa(equal, data, std.lv = TRUE)
  )
  expect_refusal(resem_cfa(fit, model = "x1 ~~ x13"), "items", "x13")
  expect_refusal(resem_cfa(fit, model = 1), "argument", "model")
})

test_that("added lines and options take the user's names", {
  data <- stage2_data()
  fit <- stage2_fit(data)
  compare <- function(fit, lines, partial, group) {
    resem_cfa(fit, model = lines, group = group, group.equal = "loadings", group.partial = partial)
  }
  expected <- compare(fit, "x1 ~~ x5\n x2 ~~ x6\n a ~ age", "a =~ x1", "group")
  names(data)[c(1, 2, 5, 14, 15)] <- c("my item", "HLA-DRA", "my_item", "my age", "my group")
  lines <- "`my item` ~~ my_item\n HLA_DRA ~~ x6\n a ~ `my age`"
  expect_same_model(compare(stage2_fit(data), lines, "a =~ `my item`", "my group"), expected)
})
