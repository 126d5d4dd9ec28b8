# lavaan's models as one `spec`: the parameter `table`, the names of the `observed`, `latent` and
# fixed `covariates`, the users' `names` for lavaan's, the `options` for a refit, and the `data`.

read_ml_model <- function(model, data, options, missing_codes = NULL) {
  if (inherits(model, "resem")) {
    read_factor_fit(model, data, options)
  } else if (isS4(model) && inherits(model, "lavaan")) {
    read_lavaan_object(model, data, options, missing_codes)
  } else if (is.character(model) && length(model) > 0 && !anyNA(model)) {
    read_lavaan_syntax(model, data, options, missing_codes)
  } else {
    abort_argument("model", "lavaan syntax, a lavaan object or the result of resem_fit()", model)
  }
}

refuse_model <- function(what, advice = NULL, .envir = parent.frame()) {
  abort_resem("unsupported", c(paste0("resem does not support ", what, "."), i = advice),
              .envir = .envir)
}

refuse_ordered <- function(items) {
  refuse_model(
    "ordered items, such as {listing(items, 3)}",
    "To treat them as continuous, pass them as numbers."
  )
}

# lavaan's options, by what they affect: the parameter table, the data, and only a refit.
table_options <- c(
  "meanstructure", "int.ov.free", "int.lv.free", "marker.int.zero", "orthogonal", "orthogonal.x",
  "orthogonal.y", "std.lv", "effect.coding", "fixed.x", "constraints", "auto.fix.first",
  "auto.fix.single", "auto.var", "auto.cov.lv.x", "auto.cov.y", "group.equal", "group.partial",
  "model.type"
)
data_options <- c(
  "missing", "std.ov", "group", "group.label", "sample.cov", "sample.mean", "sample.nobs",
  "sample.cov.rescale"
)
inference_options <- c("estimator", "se", "test", "information", "bootstrap")
kept_options <- c("fixed.x", "std.lv", "std.ov", "missing", inference_options)

# The one value of each that resem can fit.
plain_options <- list(
  likelihood = "normal", conditional.x = FALSE, correlation = FALSE, ridge = FALSE,
  group.w.free = FALSE, ordered = NULL, cluster = NULL, sampling.weights = NULL
)

regsem_arguments <- c(
  pars_pen = "penalize", type = "penalty", n.lambda = "n_lambda", jump = "lambda",
  lambda.start = "lambda", metric = "select", diff_par = "target", nlambda = "n_lambda"
)

check_option_names <- function(options, known, advice) {
  unknown <- setdiff(rlang::names2(options), known)
  if (length(unknown) > 0) {
    unknown[unknown == ""] <- "(unnamed)"
    ours <- regsem_arguments[intersect(unknown, names(regsem_arguments))]
    abort_resem("argument", c(
      "Unknown or unsupported argument{?s}: {.arg {unknown}}.",
      i = if (length(ours) > 0) "For {.arg {names(ours)}}, use {.arg {unique(ours)}}." else advice
    ))
  }
}

check_plain_options <- function(options) {
  estimator <- toupper(options[["estimator"]] %||% "ML")
  if (!rlang::is_string(estimator, c("ML", "MLR", "MLM", "MLMV", "MLMVS", "MLF", "DEFAULT"))) {
    refuse_model("the estimator {.val {estimator}}", "It penalizes the normal likelihood.")
  }
  for (name in names(plain_options)) {
    value <- options[[name]]
    if (length(value) > 0 && !isFALSE(value) && !identical(value, plain_options[[name]])) {
      refuse_model(if (name == "likelihood") "the {value} likelihood" else "{.arg {name}}")
    }
  }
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

read_lavaan_object <- function(object, data, options, missing_codes) {
  own <- lavaan::lavInspect(object, "options")
  missing <- missing_method(own$missing)
  if (missing_method(options[["missing"]] %||% missing) == missing) {
    options$missing <- NULL
  }
  check_option_names(options, NULL, "A lavaan object brings its own options: set them there.")
  table <- lavaan::parTable(object)
  check_table(table)
  # lavaan 0.6 has no accessor for the weights.
  weighted <- length(object@Data@sampling.weights) > 0
  check_plain_options(c(own, cluster = isTRUE(own$.clustered), sampling.weights = weighted))
  kept <- own[kept_options]
  kept$estimator <- own$estimator.orig
  # lavaan switches these off for an unfitted model.
  kept[c("se", "test")[c(own$se[1], own$test[1]) == "none"]] <- NULL
  kept$missing <- missing
  spec <- new_spec(table, kept)
  if (max(table$group) > 1) {
    spec$grouping <- lavaan::lavInspect(object, "group")
    spec$group_labels <- lavaan::lavInspect(object, "group.label")
  }
  if (is.null(data)) lavaan_data(spec, object) else with_ml_data(spec, data, missing_codes)
}

lavaan_data <- function(spec, object) {
  inspect <- function(what) lavaan::lavInspect(object, what, drop.list.single.group = FALSE)
  rows <- tryCatch(inspect("data"), error = function(cause) NULL)
  if (is.matrix(rows[[1]])) {
    values <- lapply(unname(rows), function(own) own[, spec_variables(spec), drop = FALSE])
    group <- rep(seq_along(values), vapply(values, nrow, 0L))
    values <- do.call(rbind, values)
    storage.mode(values) <- "double"
    spec$data <- group_rows(spec, values, group)
    return(check_ml_data(spec))
  }
  sizes <- inspect("nobs")
  if (!all(sizes > 0)) {
    abort_resem("data", "The lavaan object has no data. Pass them as {.arg data}.")
  }
  moments <- inspect("sampstat")
  with_moments(spec, lapply(moments, `[[`, "cov"), lapply(moments, `[[`, "mean"), sizes, FALSE)
}

read_lavaan_syntax <- function(syntax, data, options, missing_codes) {
  # lavaan 0.7 also spells its arguments with underscores.
  dotted <- chartr("_", ".", rlang::names2(options))
  known <- c(table_options, data_options, inference_options, names(plain_options), "do.fit")
  names(options)[dotted %in% known] <- dotted[dotted %in% known]
  check_option_names(options, known, "For lavaan's other options, pass a lavaan object.")
  check_plain_options(options)
  covariance <- options[["sample.cov"]]
  if (is.null(data) == is.null(covariance)) {
    abort_resem("data", "Give either {.arg data}, or {.arg sample.cov} and {.arg sample.nobs}.")
  }
  if (is.matrix(covariance) || is.data.frame(covariance)) {
    covariance <- list(covariance)
  }
  labels <- if (is.null(data)) {
    if (length(covariance) > 1) names(covariance) %||% paste("Group", seq_along(covariance))
  } else if (!is.null(options[["group"]])) {
    as.character(options$group.label %||% unique(stats::na.omit(group_column(data, options$group))))
  }
  options$missing <- missing_method(options$missing %||% "listwise")
  options$fixed.x <- options$fixed.x %||% TRUE
  syntax <- alias_syntax(syntax)
  table <- completed_table(syntax, options, max(1, length(labels)))
  check_table(table)
  spec <- new_spec(table, options[names(options) %in% kept_options], attr(syntax, "aliases"))
  spec$grouping <- options[["group"]]
  spec$group_labels <- labels
  if (is.null(data)) {
    means <- options$sample.mean
    means <- if (is.list(means)) means else list(means)
    with_moments(spec, covariance, means, options$sample.nobs, !isFALSE(options$sample.cov.rescale))
  } else {
    check_latent_names(spec, data)
    with_ml_data(spec, data, missing_codes)
  }
}

# The table that lavaan::sem() would make, or lavaan::growth() for `model.type = "growth"`.
# lavaanify() is several times quicker than either, and works with fewer rows than variables.
completed_table <- function(syntax, options, groups) {
  if (nchar(syntax, "bytes") > 4000) {
    bare <- gsub("#[^\n]*|[[:alnum:]._]+ *[*]", "", syntax)
    check_model_size(length(unique(strsplit(bare, "[^[:alnum:]._]+")[[1]])))
  }
  growth <- identical(options$model.type, "growth")
  defaults <- list(
    model = as.vector(syntax), ngroups = groups, int.ov.free = !growth, int.lv.free = growth,
    meanstructure = growth || groups > 1 || options$missing != "listwise" ||
      !is.null(options$sample.mean),
    auto.fix.first = !isTRUE(options$std.lv), auto.fix.single = TRUE, auto.var = TRUE,
    auto.cov.lv.x = TRUE, auto.cov.y = TRUE, auto.th = TRUE, auto.delta = TRUE, auto.efa = TRUE
  )
  given <- options[names(options) %in% table_options]
  if (isTRUE(given$effect.coding)) {
    given$effect.coding <- c("loadings", "intercepts")
  }
  if ("loadings" %in% given$effect.coding) {
    defaults$auto.fix.first <- FALSE
  }
  if (options$missing != "listwise") {
    given$meanstructure <- TRUE
  }
  tryCatch(
    do.call(lavaan::lavaanify, utils::modifyList(defaults, given)),
    error = function(cause) {
      abort_resem("syntax", c("lavaan cannot read the model.", x = "{conditionMessage(cause)}"))
    }
  )
}

# lavaan's table has a row for every pair of covariates, and the likelihood's cost is cubic.
check_model_size <- function(variables) {
  if (variables > 2000) {
    abort_resem("size", "The model has about {format_count(variables)} variables, and the limit is 2000.")
  }
}

check_table <- function(table) {
  if (length(unique(table$level[table$block > 0])) > 1) {
    refuse_model("multilevel models ({.code level:})")
  }
  if (any(nzchar(table$efa))) {
    refuse_model("{.code efa()} blocks", "List every loading, and penalize them instead.")
  }
  if (any(table$op == "|")) {
    refuse_ordered(unique(table$lhs[table$op == "|"]))
  }
  other <- setdiff(table$op, c("=~", "~", "~~", "~1", "==", "<", ">", ":=", "da"))
  if (length(other) > 0) {
    refuse_model("the operator {.code {other}}")
  }
}

new_spec <- function(table, options, aliases = NULL) {
  columns <- c("lhs", "op", "rhs", "user", "group", "free", "ustart", "exo", "label", "plabel")
  rows <- table$op != "da"
  table <- unclass(table)
  table$ustart <- ifelse(table$free == 0 & is.na(table$ustart), table$start %||% 0, table$ustart)
  table$group <- table$block
  table <- lapply(table[names(table) %in% c(columns, "lower", "upper")], `[`, rows)
  cells <- table$group > 0
  latent <- unique(table$lhs[table$op == "=~"])
  covariates <- unique(table$lhs[table$exo == 1])
  own <- cells & table$exo == 0
  named <- unique(c(table$rhs[table$op == "=~"], table$lhs[own], table$rhs[own]))
  spec <- list(
    table = table[lengths(table) > 0], observed = setdiff(named, c(latent, covariates, "")),
    latent = latent, covariates = covariates, means = any(table$op == "~1"),
    groups = max(table$group), options = options[lengths(options) > 0],
    aliases = aliases[aliases != names(aliases)]
  )
  # The covariates' own moments come from the data, and may be most of the table.
  spec$table <- lapply(spec$table, `[`, table$exo == 0)
  check_variables(spec)
}

check_variables <- function(spec) {
  table <- spec$table
  products <- strsplit(grep(":", c(spec_variables(spec), spec$latent), value = TRUE), ":")
  if (any(unlist(products) %in% spec$latent)) {
    refuse_model("interactions with latent variables")
  }
  if (length(spec$observed) == 0) {
    abort_resem("syntax", "The model has no observed variable to explain.")
  }
  for (group in seq_len(spec$groups)[spec$groups > 1]) {
    modelled <- table$lhs[table$group == group & table$op == "~~"]
    if (!setequal(setdiff(modelled, spec$latent), spec$observed)) {
      refuse_model("groups with different observed variables or covariates")
    }
  }
  spec
}

# lavaan's names of the columns of the data, in the order in which Rust reads them.
spec_variables <- function(spec) {
  c(spec$observed, spec$covariates)
}

check_latent_names <- function(spec, data) {
  measured <- spec$table$lhs[spec$table$op == "=~" & spec$table$lhs != spec$table$rhs]
  clash <- intersect(setdiff(measured, spec$aliases), colnames(data))
  if (length(clash) > 0) {
    inform_resem("names", listing(clash), " is latent in the model, so its column is not used.")
  }
}

# The observed predictors that are not fixed covariates. lavaan's baseline model lets them covary.
free_predictors <- function(spec) {
  if (isTRUE(spec$options$fixed.x) || !any(spec$table$op == "~")) {
    return(character())
  }
  lavaan::lavNames(c(spec$table, list(block = spec$table$group)), "ov.x")
}
