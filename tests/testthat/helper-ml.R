# Models of every kind that resem_ml() takes, and their objective by way of lavaan.

holzinger <- function() lavaan::HolzingerSwineford1939

# Holzinger and Swineford's data, with simulated gaps in `columns`.
holzinger_with_gaps <- function(columns = paste0("x", 1:6), share = 0.15) {
  data <- holzinger()
  withr::with_seed(1, for (name in columns) data[[name]][stats::runif(301) < share] <- NA)
  data
}

without_notes <- function(expr) suppressMessages(suppressWarnings(expr))

three_factors <- "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
cross_loaded <- "visual =~ x1 + x2 + x3 + x7 + x9; textual =~ x4 + x5 + x6 + x1 + x3
                 speed =~ x7 + x8 + x9"
two_factors <- "visual =~ x1 + x2 + x3 + x9; textual =~ x4 + x5 + x6 + x2 + x3"
cross_loadings <- c("visual =~ x7 + x9", "textual =~ x1 + x3")
mimic <- "f =~ x1 + x2 + x3; f ~ x4 + x5 + x6 + x7 + x8 + x9 + ageyr"

ml_case <- function(model, data = holzinger(), penalize = "regressions", ...) {
  list(model = model, data = data, penalize = penalize, options = list(...))
}

ml_cases <- function() {
  politics <- lavaan::PoliticalDemocracy
  growth <- lavaan::Demo.growth
  items <- holzinger()[paste0("x", 1:9)]
  schools <- split(items, holzinger()$school)
  slopes <- "i =~ 1*t1 + 1*t2 + 1*t3 + 1*t4; s =~ 0*t1 + 1*t2 + 2*t3 + 3*t4"
  list(
    cfa = ml_case(cross_loaded, penalize = cross_loadings),
    standardized = ml_case(cross_loaded, penalize = cross_loadings, std.lv = TRUE),
    every_loading = ml_case(three_factors, penalize = "loadings"),
    regression = ml_case("mpg ~ disp + hp + drat + wt + qsec", mtcars, meanstructure = TRUE),
    interaction = ml_case("x1 ~ x2 + x3 + x2:x3 + sex"),
    mimic = ml_case(mimic),
    mimic_means = ml_case(mimic, meanstructure = TRUE),
    random_predictors = ml_case(mimic, fixed.x = FALSE),
    mediation = ml_case("x4 ~ a1*x1 + x2; x9 ~ a2*x1 + x2; x5 ~ b1*x4 + b2*x9 + x1
                         one := a1*b1; both := one + a2*b2"),
    reciprocal = ml_case("x1 ~ x4 + x2 + x3; x4 ~ x1 + x5 + x6; x1 ~~ x4"),
    shared_labels = ml_case(
      "ind60 =~ x1 + x2 + x3; dem60 =~ y1 + a*y2 + b*y3 + c*y4; dem65 =~ y5 + a*y6 + b*y7 + c*y8
       dem60 ~ ind60; dem65 ~ ind60 + dem60; y1 ~~ y5; y2 ~~ y4 + y6; y3 ~~ y7; y4 + y6 ~~ y8",
      politics, c("regressions", "residual.covariances")
    ),
    second_order = ml_case(
      paste(three_factors, "; g =~ visual + textual + speed; g ~ ageyr + agemo")
    ),
    bifactor = ml_case(
      "g =~ x1 + x2 + x3 + x4 + x5 + x6 + x7 + x8 + x9; t =~ x4 + x5 + x6; s =~ x7 + x8 + x9",
      penalize = "g =~ x7 + x8", std.lv = TRUE, orthogonal = TRUE
    ),
    growth = ml_case(
      paste(slopes, "; i + s ~ x1 + x2; t1 ~ c1; t2 ~ c1 + c2; t3 ~ c3; t4 ~ c3 + c4"), growth,
      model.type = "growth"
    ),
    latent_change = ml_case(
      "l1 =~ 1*t1; l2 =~ 1*t2; l3 =~ 1*t3; l4 =~ 1*t4; l2 ~ 1*l1; l3 ~ 1*l2; l4 ~ 1*l3
       d2 =~ 1*l2; d3 =~ 1*l3; d4 =~ 1*l4; s =~ 1*d2 + 1*d3 + 1*d4; d2 ~ l1; d3 ~ l2; d4 ~ l3
       l1 ~~ l1 + s; s ~~ s; l1 + s ~ 1; t1 ~~ v*t1; t2 ~~ v*t2; t3 ~~ v*t3; t4 ~~ v*t4",
      growth,
      auto.var = FALSE, auto.cov.lv.x = FALSE, auto.cov.y = FALSE, auto.fix.single = FALSE,
      int.ov.free = FALSE
    ),
    marker_intercept = ml_case("f =~ x1 + x2 + x3; x1 ~ 0*1; f ~ 1 + x4 + x9"),
    equalities = ml_case("x1 ~ a*x2 + b*x3 + c*x4 + d*x5 + e*x9 + x7; a == b; c + d == 2*e"),
    bounds = ml_case("x1 ~ a*x2 + b*x3 + c*x4 + d*x5 + x9; a > 0.3; b < 0.2; d > c"),
    effect_coding = ml_case(mimic, effect.coding = "loadings"),
    fiml = ml_case(cross_loaded, holzinger_with_gaps(), cross_loadings, missing = "fiml"),
    fiml_covariates = ml_case(mimic, holzinger_with_gaps(paste0("x", 1:3)), missing = "fiml"),
    auxiliary = ml_case(
      "x1 ~ x2 + x3 + x4; x5 ~~ x1 + x2 + x3 + x4", holzinger_with_gaps(),
      missing = "fiml", fixed.x = FALSE
    ),
    fiml_predictors = ml_case(mimic, holzinger_with_gaps(), missing = "fiml", fixed.x = FALSE),
    listwise = ml_case(mimic, holzinger_with_gaps(share = 0.05)),
    groups = ml_case(mimic, group = "school"),
    invariance = ml_case(
      two_factors, holzinger_with_gaps(), "textual =~ x2 + x3",
      group = "school", group.equal = c("loadings", "intercepts"), missing = "fiml"
    ),
    covariances = ml_case(
      "f =~ x1 + x2 + x3; f ~ x4 + x5 + x9", NULL,
      sample.cov = stats::cov(items), sample.nobs = 301
    ),
    group_moments = ml_case(
      two_factors, NULL, "textual =~ x2 + x3",
      sample.cov = lapply(schools, stats::cov), sample.mean = lapply(schools, colMeans),
      sample.nobs = vapply(schools, nrow, 0), group.equal = "intercepts"
    )
  )
}

case_lavaan <- function(case) {
  fitter <- if (is.null(case$options$model.type)) "sem" else "growth"
  if (isFALSE(case$options$auto.var)) fitter <- "lavaan"
  options <- case$options[names(case$options) != "model.type"]
  args <- c(case[c("model", "data")], options)
  suppressWarnings(do.call(fitter, args, envir = asNamespace("lavaan")))
}

case_fit <- function(case, ...) {
  args <- c(case[c("model", "data", "penalize")], case$options, list(...))
  suppressMessages(do.call(resem_ml, args))
}

# chisq / N, up to a constant, as a function of the free parameters. lavaan gives the moments.
lavaan_discrepancy <- function(object) {
  inspect <- function(what) lavaan::lavInspect(object, what, drop.list.single.group = FALSE)
  sizes <- inspect("nobs")
  fiml <- lavaan::lavInspect(object, "options")$missing == "ml"
  parts <- if (fiml) lapply(inspect("data"), pattern_moments) else lapply(inspect("sampstat"), list)
  function(theta) {
    implied <- lavaan::lav_model_implied(lavaan::lav_model_set_parameters(object@Model, theta))
    group_deviance <- function(g) {
      sum(vapply(parts[[g]], function(part) {
        seen <- part$seen %||% TRUE
        sigma <- implied$cov[[g]][seen, seen, drop = FALSE]
        gap <- if (is.null(part$mean)) 0 * diag(sigma) else part$mean - implied$mean[[g]][seen]
        fit <- sum(diag(solve(sigma, unclass(part$cov) + tcrossprod(as.vector(gap)))))
        (part$size %||% sizes[g]) * (determinant(sigma)$modulus + fit)
      }, 0))
    }
    sum(vapply(seq_along(sizes), group_deviance, 0)) / sum(sizes)
  }
}

pattern_moments <- function(data) {
  patterns <- split(seq_len(nrow(data)), apply(is.na(data), 1, paste, collapse = ""))
  lapply(patterns, function(rows) {
    seen <- !is.na(data[rows[1], ])
    moments <- stats::cov.wt(data[rows, seen, drop = FALSE], method = "ML")
    list(seen = seen, size = length(rows), mean = moments$center, cov = moments$cov)
  })
}

# The penalties as their papers define them.
textbook_penalty <- function(name, u, lambda, alpha = 0.5, gamma = c(scad = 3.7, mcp = 3)[name]) {
  switch(name,
    ridge = lambda * u^2,
    enet = lambda * (alpha * u + (1 - alpha) * u^2),
    scad = ifelse(u <= lambda, lambda * u, ifelse(
      u <= gamma * lambda, (2 * gamma * lambda * u - u^2 - lambda^2) / (2 * (gamma - 1)),
      lambda^2 * (gamma + 1) / 2
    )),
    mcp = ifelse(u <= gamma * lambda, lambda * u - u^2 / (2 * gamma), gamma * lambda^2 / 2),
    lambda * u
  )
}

# The steepest fall of the objective along any one parameter, by finite differences. At a minimum
# without active constraints, it is zero or less.
steepest_descent <- function(fit, object, lambda, step = 1e-6) {
  discrepancy <- lavaan_discrepancy(object)
  parameters <- resem_parameters(object)
  terms <- fit$penalized
  objective <- function(theta) {
    u <- terms$scale * abs(theta[terms$term] - terms$target)
    discrepancy(theta) + sum(textbook_penalty(fit$penalty, u, lambda * terms$weight))
  }
  theta <- coef(fit, lambda = lambda)
  value <- objective(theta)
  variance <- parameters$keyword %in% c("residuals", "lv.variances")
  falls <- lapply(unique(parameters$number), function(number) {
    rows <- parameters$number == number
    moves <- if (any(variance[rows] & theta[rows] == 0)) step else c(-step, step)
    vapply(moves, function(move) (value - objective(theta + move * rows)) / step, 0)
  })
  max(unlist(falls))
}
