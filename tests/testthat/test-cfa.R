cfa_loadings <- function(cfa, fit) {
  loadings <- unclass(lavaan::lavInspect(cfa, "std")$lambda)
  items <- rownames(fit$loadings)
  aliased <- !items %in% rownames(loadings)
  items[aliased] <- attr(cfa, "aliases")[items[aliased]]
  unname(loadings[items, , drop = FALSE])
}

expect_confirms <- function(cfa, fit, margin = 0.002) {
  expect_true(lavaan::lavInspect(cfa, "converged"))
  expect_within(cfa_loadings(cfa, fit), fit$common$loadings, margin)
}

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
  chisq <- function(x) unname(lavaan::fitMeasures(x, "chisq"))
  ours <- resem_cfa(fit, rev(new), group = "group", group.equal = "loadings")
  theirs <- lavaan::cfa(stage2_measurement, new, group = "group", group.equal = "loadings")
  expect_equal(chisq(ours), chisq(theirs), tolerance = 1e-5)
  expect_within(chisq(resem_cfa(fit, new)), chisq(lavaan::cfa(stage2_measurement, new)), 1e-4)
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

test_that("missing cells are used, and a covariance matrix serves", {
  fit <- stage2_fit(stage2_data(missing = 0.1))
  cfa <- resem_cfa(fit)
  expect_equal(lavaan::lavInspect(cfa, "ntotal"), 400)
  expect_confirms(cfa, fit, 0.02)
  moments <- stage2_fit(cor(stage2_data()[1:12]), n_obs = 400)
  expect_confirms(resem_cfa(moments), moments)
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
