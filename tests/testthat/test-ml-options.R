# Every option of the installed lavaan either gives lavaan's model, or is refused by name.

model <- "v =~ x1 + x2 + x3; t =~ x4 + x5 + x6; u =~ x7; t + x8 ~ v + x9 + ageyr"
pupils <- holzinger_with_gaps(c("x1", "x5"), 0.05)

# Values to try. Every other option that is TRUE or FALSE by default is tried the other way round.
values <- list(
  meanstructure = list(TRUE, FALSE, "default"), fixed.x = list(FALSE), conditional.x = list(TRUE),
  mimic = list("Mplus", "EQS"), model.type = list("cfa"), parameterization = list("theta"),
  effect.coding = list(TRUE, "loadings"), missing = list("FIML", "ml.x", "two.stage", "pairwise"),
  sample.cov.rescale = list(TRUE, FALSE), ridge.constant = list(0.1), link = list("probit"),
  likelihood = list("wishart", "normal", "default"), representation = list("RAM"),
  estimator = list("mlr", "MLM", "GLS", "ULS"), bounds = list("standard"), start = list("simple"),
  se = list("robust.sem"), test = list("yuan.bentler"), information = list("observed"),
  standard.test = list("browne.residual.nt"), scaled.test = list("browne.residual.nt"),
  h1.information = list("unstructured"), optim.method = list("BFGS"), bad.marker.crit = list(0.5),
  optim.parscale = list("standardized"), baseline.type = list("nested"), parser = list("old"),
  optim.bounds = list(list(lower = "ov.var", lower.factor = 1)), ov.order = list("data")
)
flags <- Filter(rlang::is_bool, lavaan::lavOptions())
# Without these lavaan gives nothing to compare with, or only prints.
flags[c("do.fit", "samplestats", "sample.icov", "h1", "implied", "loglik")] <- NULL
flags[c("verbose", "debug", "optim.partrace", "warn")] <- NULL
values <- with_defaults(values, lapply(flags, function(flag) list(!flag)))
values <- values[!is.na(lavaan_spelling(names(values)))]

# sem() of lavaan 0.6-14 would overrule the options that it sets itself.
fit_in_lavaan <- function(model, data, arguments) {
  ours <- grepl("^(auto|int)[.]", names(arguments)) & packageVersion("lavaan") < "0.6.18"
  if (any(ours)) {
    automatic <- c("int.ov.free", "auto.fix.first", "auto.fix.single", "auto.var", "auto.cov.lv.x")
    arguments <- with_defaults(arguments, rlang::rep_named(c(automatic, "auto.cov.y"), list(TRUE)))
  }
  arguments <- with_defaults(arguments, list(model = model, data = data))
  fitter <- if (any(ours)) "lavaan" else "sem"
  tryCatch(without_notes(call_lavaan(fitter, arguments)), resem_error = function(cause) NULL)
}

unpenalized <- function(...) {
  fit <- function() resem_ml(..., lambda = 0, penalize = character(), proper = FALSE)
  tryCatch(without_notes(fit()), resem_error = identity)
}

expect_lavaans_model <- function(fit, object, label) {
  expect_s3_class(fit, "resem_ml")
  theirs <- without_notes(lavaan::fitMeasures(object, c("chisq", "df", "npar")))
  expect_equal(unlist(glance(fit)[names(theirs)]), c(theirs), tolerance = 1e-5, label = label)
  expect_equal(coef(fit), c(lavaan::coef(object)), tolerance = 1e-3, label = label)
}

expect_model_or_refusal <- function(arguments, name, data = pupils) {
  label <- deparse1(arguments[name])
  object <- fit_in_lavaan(model, data, arguments)
  solved <- !is.null(object) && lavaan::lavInspect(object, "converged")
  fits <- list(do.call(unpenalized, c(list(model, data), arguments)))
  for (fit in c(fits, if (solved) list(unpenalized(object)))) {
    if (inherits(fit, "resem_error")) {
      expect_match(conditionMessage(fit), name, fixed = TRUE, label = label)
    } else {
      expect_lavaans_model(fit, object, label)
    }
  }
}

test_that("each option gives lavaan's model or is refused, from syntax and from an object", {
  # These two leave a model that is not identified, or has no variances, unless more is written.
  for (name in setdiff(names(values), c("auto.fix.first", "auto.var", "auto.fix.single"))) {
    for (value in values[[name]]) {
      arguments <- stats::setNames(list(value), name)
      if (grepl("^(auto|int)[.]", name)) arguments$meanstructure <- TRUE
      if (name == "int.lv.free") arguments$int.ov.free <- FALSE
      expect_model_or_refusal(arguments, name)
    }
  }
})

test_that("an option that resem does not know is refused by name", {
  for (name in setdiff(names(lavaan::lavOptions()), c(accepted_options, "control"))) {
    arguments <- c(list(model, pupils), stats::setNames(list(1), name))
    expect_error(do.call(resem_ml, arguments), name, fixed = TRUE, class = "resem_error_argument")
  }
  expect_error(resem_ml(model, pupils, std = TRUE), "std", class = "resem_error_argument")
})

test_that("options bear on each other as they do in lavaan", {
  schools <- split(holzinger()[c(3, 7:15)], holzinger()$school)
  moments <- list(
    data = NULL, sample.cov = lapply(schools, stats::cov), sample.nobs = vapply(schools, nrow, 0)
  )
  equal <- list(group = "school", group.equal = c("loadings", "intercepts"))
  cases <- list(
    c(equal, list(group.partial = c("v =~ x2", "x3 ~ 1"))), c(equal, meanstructure = FALSE),
    c(equal, std.lv = TRUE), c(equal, std.ov = TRUE), c(equal, ceq.simple = TRUE),
    list(group = "school", group.equal = "Loadings"), list(group = "school", mimic = "Mplus"),
    list(group = "sex", group.label = 2:1), list(group = "sex", group.label = 2),
    list(group = "sex", meanstructure = FALSE), list(std.lv = TRUE, auto.fix.first = TRUE),
    list(std.ov = TRUE, missing = "ml", fixed.x = FALSE), list(missing = "ml", se = "robust.sem"),
    list(missing = "ml", meanstructure = FALSE), list(constraints = ".p2. == .p3."),
    moments, c(moments, sample.cov.rescale = FALSE), c(moments, group = "school")
  )
  for (arguments in cases) {
    object <- fit_in_lavaan(model, pupils, arguments)
    label <- toString(names(arguments))
    arguments <- with_defaults(arguments, list(data = pupils))
    expect_lavaans_model(do.call(unpenalized, c(model, arguments)), object, label)
    expect_lavaans_model(unpenalized(object), object, label)
  }
})

test_that("any spelling of an option will do, but not a misspelt value", {
  slopes <- "i =~ 1*t1 + 1*t2 + 1*t3 + 1*t4; s =~ 0*t1 + 1*t2 + 2*t3 + 3*t4"
  expect_lavaans_model(
    unpenalized(slopes, lavaan::Demo.growth, Model_Type = "Growth"),
    lavaan::growth(slopes, lavaan::Demo.growth), "growth"
  )
  refuses <- function(pattern, ...) {
    expect_error(resem_ml(model, pupils, ...), pattern, class = "resem_error_argument")
  }
  refuses("group.equal", group = "sex", group.equal = "loading")
  refuses("model.type", model.type = "grwth")
  refuses("se", se = "robst")
})

test_that("group.partial takes the users' names", {
  renamed <- stats::setNames(holzinger()[c(2, 7:10)], c("sex", "x1", "my item", "x3", "x4"))
  fit <- resem_parameters(
    "f =~ x1 + `my item` + x3 + x4", renamed,
    group = "sex", group.equal = "loadings", group.partial = "f =~ `my item`"
  )
  expect_identical(fit$label[fit$op == "=~" & fit$group == 2], c("", ".p3.", ".p4."))
})
