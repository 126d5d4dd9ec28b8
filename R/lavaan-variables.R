# The variables that a user's syntax and arguments name.

check_syntax <- function(model, wanted = "lavaan syntax") {
  if (!is.character(model) || length(model) == 0 || anyNA(model)) {
    abort_argument("model", wanted, model)
  }
  model
}

# The rows that `syntax` itself states. Unlike a table, they do not depend on the number of groups.
syntax_rows <- function(syntax) {
  # A warning on the syntax comes again when the model is fitted.
  suppressWarnings(call_lavaan(
    "lavParseModelString", list(model.syntax = syntax, as.data.frame. = TRUE),
    class = c("syntax", "model"), problem = "lavaan cannot read the model."
  ))
}

# The recipe's roles for a model's observed `variables`, and for the columns that `arguments` name.
lavaan_roles <- function(variables, arguments) {
  design <- design_roles(arguments)
  variables <- setdiff(c(variables, arguments[["aux"]]), names(design))
  c(rlang::rep_named(variables, "variable"), design)
}

# `arguments` with lavaan's names for the user's variables, also in the sample.
alias_arguments <- function(arguments, aliases) {
  alias <- function(names) if (is.character(names)) to_lavaan_names(names, aliases) else names
  for (name in names(Filter(Negate(is.null), arguments))) {
    value <- arguments[[name]]
    arguments[[name]] <- switch(name,
      ordered = , aux = , group = , cluster = , sampling.weights = alias(value),
      data = , sample.mean = stats::setNames(value, alias(names(value))),
      sample.cov = structure(value, dimnames = lapply(dimnames(value), alias)),
      group.partial = to_lavaan_terms(value, aliases),
      value
    )
  }
  arguments
}

# The first word of an argument, as lavaan compares it. lavaan itself refuses what is no word.
option_word <- function(arguments, name, default = "default") {
  tolower(c(arguments[[name]], default)[1])
}

# For each column of the data among `arguments`: does lavaan take it for an ordered one?
is_ordinal <- function(arguments) {
  data <- arguments[["data"]]
  ordered <- arguments[["ordered"]]
  if (isTRUE(ordered)) {
    exogenous <- if (!is.null(arguments[["model"]])) table_variables(arguments$model, "ov.x")
    ordered <- setdiff(names(data), c(exogenous, names(design_roles(arguments))))
  }
  vapply(data, is.ordered, NA) | names(data) %in% ordered
}
