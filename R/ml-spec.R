# A model as one `spec`: lavaan's parameter `table`, lavaan's names of the `observed` and `latent`
# variables and of the fixed `covariates`, their `aliases`, and the `options` for a refit.
# ml-data.R adds the data, and ml-model.R what Rust reads.

new_spec <- function(table, options, aliases = NULL) {
  check_table(table)
  columns <- c("lhs", "op", "rhs", "user", "group", "free", "ustart", "exo", "label", "plabel")
  rows <- table$op != "da"
  table <- unclass(table)
  table$ustart <- ifelse(table$free == 0 & is.na(table$ustart), table$start %||% 0, table$ustart)
  table$group <- table$block
  table <- lapply(table[names(table) %in% c(columns, "lower", "upper")], `[`, rows)
  latent <- unique(table$lhs[table$op == "=~"])
  covariates <- unique(table$lhs[table$exo == 1])
  modelled <- table$group > 0 & table$exo == 0
  named <- unique(c(table$rhs[table$op == "=~"], table$lhs[modelled], table$rhs[modelled]))
  spec <- list(
    table = table, observed = setdiff(named, c(latent, covariates, "")),
    latent = latent, covariates = covariates, means = any(table$op == "~1"),
    groups = max(table$group), options = options, aliases = aliases[aliases != names(aliases)]
  )
  check_variables(spec)
  # The covariates' own moments come from the data, and may be most of the table.
  spec$table <- lapply(table, `[`, table$exo == 0)
  spec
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
    refuse_model(if ("%" %in% other) "{.arg group.w.free}" else "the operator {.code {other}}")
  }
}

refuse_ordered <- function(items) {
  refuse_model(
    "ordered items, such as {listing(items, 3)}",
    "To treat them as continuous, pass them as numbers."
  )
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
    variances <- table$group == group & table$op == "~~"
    observed <- setdiff(table$lhs[variances & table$exo == 0], spec$latent)
    covariates <- table$lhs[variances & table$exo == 1]
    if (!setequal(observed, spec$observed) || !setequal(covariates, spec$covariates)) {
      refuse_model(
        "groups with different observed variables or covariates",
        "Name every variable in each group, and fix a path that is absent, as in `y ~ 0 * x`."
      )
    }
  }
}

# lavaan's names of the columns of the data, in the order in which Rust reads them.
spec_variables <- function(spec) {
  c(spec$observed, spec$covariates)
}

# The observed predictors that are not fixed covariates. lavaan's baseline model lets them covary.
free_predictors <- function(spec) {
  if (isTRUE(spec$options$fixed.x) || !any(spec$table$op == "~")) {
    return(character())
  }
  table_variables(c(spec$table, list(block = spec$table$group)), "ov.x")
}

# The rows that are free, or fixed at a value other than zero.
is_acting <- function(table) {
  table$group > 0 & (table$number > 0 | table$ustart != 0)
}

# `rows` are recycled to the length of their `lhs`, and the columns that they lack are left blank.
add_rows <- function(table, rows) {
  extend <- function(column, name) {
    c(column, rep_len(rows[[name]] %||% vector(typeof(column), 1), length(rows$lhs)))
  }
  Map(extend, table, names(table))
}
