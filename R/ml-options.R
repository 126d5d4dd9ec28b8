# Which of lavaan's options a penalized model takes. Each one that it takes gives lavaan's model.

# These shape the parameter table, which lavaan makes.
table_options <- c(
  "meanstructure", "int.ov.free", "int.lv.free", "marker.int.zero", "orthogonal", "orthogonal.x",
  "orthogonal.y", "std.lv", "effect.coding", "fixed.x", "constraints", "ceq.simple",
  "auto.fix.first", "auto.fix.single", "auto.var", "auto.cov.lv.x", "auto.cov.x", "auto.cov.y",
  "auto.th", "auto.delta", "auto.efa", "parameterization", "group.equal", "group.partial",
  "model.type"
)
# These say what the sample is.
data_options <- c(
  "missing", "std.ov", "group", "group.label", "sample.cov", "sample.mean", "sample.nobs",
  "sample.cov.rescale"
)
# These are kept for a refit.
inference_options <- c(
  "estimator", "se", "test", "information", "observed.information", "h1.information",
  "information.meat", "h1.information.meat", "bootstrap", "iseed", "mimic"
)
# These change the model, the sample's moments or the chi-square, except at this one value.
plain_options <- list(
  likelihood = "normal", conditional.x = FALSE, correlation = FALSE, ridge = FALSE,
  group.w.free = FALSE, sample.cov.robust = FALSE, h1.missing.method = "em",
  standard.test = "standard", scaled.test = "standard", ordered = NULL, cluster = NULL,
  sampling.weights = NULL, aux = NULL
)
accepted_options <- c(
  table_options, data_options, inference_options, names(plain_options), "do.fit"
)

# A lavaan object may also have these. They only steer lavaan's own search, checks and output, or
# have left their whole effect in its table, or belong to an option that is refused.
is_spent_option <- function(names) {
  family <- "^(optim|em|gn|check|baseline|omega|gamma|se|zero|rotation|sampling.weights)[.]|mplus$"
  grepl(family, names) | names %in% c(
    "model", "data", "cmd", "parser", "ov.order", "representation", "bounds", "bad.marker.crit",
    "start", "rstarts", "control", "h1", "baseline", "implied", "loglik", "samplestats",
    "sample.icov", "store.vcov", "NACOV", "monte.carlo", "parallel", "ncpus", "cl", "verbose",
    "warn", "debug", "rotation", "link", "ridge.constant"
  )
}

regsem_arguments <- c(
  pars_pen = "penalize", type = "penalty", n.lambda = "n_lambda", jump = "lambda",
  lambda.start = "lambda", metric = "select", diff_par = "target", nlambda = "n_lambda"
)

# The `...` of resem_ml(), in lavaan's spelling.
ml_arguments <- function(arguments) {
  theirs <- intersect(names(arguments), names(regsem_arguments))
  if (length(theirs) > 0) {
    abort_resem("argument", "For {.arg {theirs}}, use {.arg {unique(regsem_arguments[theirs])}}.")
  }
  if (length(arguments) > 0) Filter(Negate(is.null), lavaan_arguments(arguments)) else arguments
}

refuse_options <- function(names, advice) {
  if (length(names) > 0) {
    abort_resem("argument", c("Unsupported argument{?s}: {.arg {names}}.", i = advice))
  }
}

refuse_model <- function(what, advice = NULL, .envir = parent.frame()) {
  abort_resem("unsupported", c(paste0("resem does not support ", what, "."), i = advice),
              .envir = .envir)
}

# lavaan's options for the `arguments` that came with syntax.
syntax_options <- function(arguments) {
  refuse_options(
    setdiff(names(arguments), accepted_options), "For lavaan's other options, pass a lavaan object."
  )
  check_plain_options(arguments)
  type <- arguments[["model.type"]] %||% "sem"
  type <- if (is.character(type)) tolower(type) else type
  growth <- check_choice(type, c("sem", "cfa", "growth"), "model.type") == "growth"
  options <- lavaan_options(arguments, growth)
  check_plain_options(options, raw = is.null(arguments[["sample.cov"]]))
  options$constraints <- arguments[["constraints"]]
  options$missing <- missing_method(options$missing)
  options
}

# `raw` is TRUE if lavaan would take the moments from rows.
check_plain_options <- function(options, raw = FALSE) {
  estimator <- options[["estimator"]] %||% "ML"
  if (!is_option_value(estimator, c("ML", "MLR", "MLM", "MLMV", "MLMVS", "MLF", "default"))) {
    refuse_model("{.code estimator = {deparse1(estimator)}}", "It penalizes the normal likelihood.")
  }
  for (name in names(plain_options)) {
    value <- options[[name]]
    if (!is_option_value(value, c(plain_options[[name]], FALSE, "default"))) {
      mimic <- setdiff(options[["mimic"]], "lavaan")
      refuse_model(
        if (rlang::is_string(value)) "{.code {name} = {deparse1(value)}}" else "{.arg {name}}",
        if (length(mimic) > 0) "It may come from {.code mimic = {deparse1(mimic)}}."
      )
    }
  }
  if (raw && isFALSE(options[["sample.cov.rescale"]])) {
    refuse_model("{.code sample.cov.rescale = FALSE} with raw data")
  }
}

# lavaan ignores the case of a value. An empty one says nothing.
is_option_value <- function(value, choices) {
  length(value) == 0 || (is.atomic(value) && all(tolower(value) %in% tolower(choices)))
}

# "listwise", "ml", or "ml.x", which asks to keep the rows that lack a fixed covariate.
missing_method <- function(missing) {
  methods <- c(
    default = "listwise", listwise = "listwise", ml = "ml", fiml = "ml", direct = "ml",
    ml.x = "ml.x", fiml.x = "ml.x", direct.x = "ml.x"
  )
  if (!is.character(missing) || !rlang::is_string(tolower(missing), names(methods))) {
    refuse_model("{.code missing = {deparse1(missing)}}", 'Use "listwise" or "fiml".')
  }
  methods[[tolower(missing)]]
}

# What a spec keeps of lavaan's `options` and of the `arguments` that were given. What lavaan
# derived for inference is left out, so that a refit with other options derives it again.
kept_options <- function(options, arguments) {
  c(
    options[c("fixed.x", "std.lv", "std.ov", "missing")],
    arguments[names(arguments) %in% inference_options]
  )
}

# The same for a lavaan object, whose options are checked.
object_options <- function(object) {
  options <- inspect_lavaan(object, "options")
  options$missing <- missing_method(options$missing)
  check_plain_options(c(lavaan_design(object), options), raw = has_lavaan_rows(object))
  named <- called_options(object)
  unknown <- setdiff(named[!is_spent_option(named)], accepted_options)
  for (name in unknown) {
    if (!identical(options[[name]], default_option(name))) refuse_model("{.arg {name}}")
  }
  # lavaan 0.6 keeps an estimator such as "MLR" only as its `se` and `test`. Those are "none" for a
  # model that is not fitted.
  robust <- Filter(function(x) !all(x %in% c("standard", "none")), options[c("se", "test")])
  named <- c(named, if (!is.null(robust$test)) "observed.information")
  named <- setdiff(intersect(named, names(options)), c("estimator", "se", "test"))
  kept_options(options, c(estimator = options[["estimator.orig"]], robust, options[named]))
}
