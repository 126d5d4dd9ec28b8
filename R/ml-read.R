# From a user's model to a spec with its data, and how that goes for syntax.

# `env` is where the user made the call.
read_ml_model <- function(model, data, arguments, missing_codes, env = emptyenv()) {
  arguments <- ml_arguments(arguments)
  if (inherits(model, "resem")) {
    read_factor_fit(upgrade(model), data, arguments, missing_codes)
  } else if (isS4(model) && inherits(model, "lavaan")) {
    read_lavaan_object(model, data, arguments, missing_codes, env)
  } else {
    text <- check_syntax(model, "lavaan syntax, a lavaan object or the result of resem_fit()")
    read_ml_syntax(text, data, arguments, missing_codes)
  }
}

# `recipe` is that of a factor fit, which knows how to read its items.
read_ml_syntax <- function(text, data, arguments, missing_codes, recipe = NULL) {
  options <- syntax_options(arguments)
  if (is.null(data) == is.null(arguments[["sample.cov"]])) {
    abort_resem("data", "Give either {.arg data}, or {.arg sample.cov} and {.arg sample.nobs}.")
  }
  grouping <- names(design_roles(arguments))
  labels <- trim_text(as.character(arguments[["group.label"]]))
  if (is.null(data)) {
    moments <- given_moments(arguments)
    labels <- if (length(labels) == length(moments$covariances)) labels else moments$labels
  } else {
    data <- likelihood_sample(data, options$missing)
    groups <- prepare_groups(recipe %||% new_recipe(data, missing_codes), data, grouping, labels)
    labels <- groups$labels
  }

  model <- parse_syntax(text)
  check_syntax_size(model$syntax)
  options$group.partial <- to_lavaan_terms(arguments[["group.partial"]], model$aliases)
  table <- syntax_table(model$syntax, options, max(1, length(labels)))
  spec <- new_spec(table, kept_options(options, arguments), model$aliases)
  spec$grouping <- if (length(labels) > 0) grouping
  blocks <- if (has_group_blocks(model$syntax)) to_user_names(block_names(table), model$aliases)
  ordered <- is.null(data) || !is.null(arguments[["group.label"]])
  spec$group_labels <- block_labels(blocks, labels, ordered)
  if (is.null(data)) {
    spec$recipe <- dataless_recipe(spec, missing_codes, recipe = recipe)
    return(with_moments(spec, moments))
  }
  note_latent_columns(spec, data)
  with_rows(spec, data, groups$recipe)
}

# lavaan's table has a row for every pair of covariates, and the likelihood's cost is cubic.
check_syntax_size <- function(syntax) {
  bare <- gsub("#[^\n]*|[[:alnum:]._]+ *[*]", "", syntax)
  check_model_size(length(unique(strsplit(bare, "[^[:alnum:]._]+")[[1]])))
}

check_model_size <- function(variables) {
  if (variables > 2000) {
    abort_resem("size", "The model has about {format_count(variables)} variables, and the limit is
                         2000.")
  }
}

note_latent_columns <- function(spec, data) {
  measured <- spec$table$lhs[spec$table$op == "=~" & spec$table$lhs != spec$table$rhs]
  clash <- if (length(measured) > 0) intersect(setdiff(measured, spec$aliases), column_names(data))
  if (length(clash) > 0) {
    inform_resem("names", listing(clash), " is latent in the model, so its column is not used.")
  }
}

# The `labels` of the groups, in the order of the `blocks`. lavaan pairs the two by position
# whatever their names, which can give one group the model of another. `ordered` is TRUE if the
# labels already have the order that they must keep.
block_labels <- function(blocks, labels, ordered) {
  numbered <- identical(blocks, as.character(seq_along(blocks)))
  by_name <- !ordered && setequal(blocks, labels)
  if (by_name && !numbered) {
    return(blocks)
  }
  # Numbers from 1 up are positions, but may also be the codes of the groups in another order.
  misplaced <- if (by_name || !numbered) blocks[blocks %in% labels & blocks != labels]
  if (length(misplaced) > 0) {
    refuse_model(
      "a block such as {.code group: {misplaced[1]}} in the place of another group",
      "Put the blocks in the order {listing(labels)}, or give theirs as {.arg group.label}."
    )
  }
  labels
}
