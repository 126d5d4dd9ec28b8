# From syntax or a lavaan object to a spec with its data.

# `env` is where the user made the call.
read_ml_model <- function(model, data, arguments, missing_codes, env = emptyenv()) {
  arguments <- ml_arguments(arguments)
  if (inherits(model, "resem")) {
    read_factor_fit(upgrade(model), data, arguments, missing_codes)
  } else if (isS4(model) && inherits(model, "lavaan")) {
    read_lavaan_object(model, data, arguments, missing_codes, env)
  } else if (is.character(model) && length(model) > 0 && !anyNA(model)) {
    read_ml_syntax(model, data, arguments, missing_codes)
  } else {
    abort_argument("model", "lavaan syntax, a lavaan object or the result of resem_fit()", model)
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
  spec$group_labels <- block_labels(
    to_user_names(block_names(table), model$aliases), labels,
    ordered = is.null(data) || !is.null(arguments[["group.label"]])
  )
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

# What follows `group:` in each block of the syntax, or else the groups' numbers.
block_names <- function(table) {
  as.character(table$group[match(seq_len(max(table$block)), table$block)])
}

# The `labels` of the groups, in the order of the `blocks`. lavaan pairs the two by position
# whatever their names, which can give one group the model of another. `ordered` is TRUE if the
# labels already have the order that they must keep.
block_labels <- function(blocks, labels, ordered) {
  numbered <- identical(blocks, as.character(seq_along(blocks)))
  if (!numbered && !ordered && setequal(blocks, labels)) {
    return(blocks)
  }
  misplaced <- blocks[blocks %in% labels & blocks != labels]
  if (!numbered && length(misplaced) > 0) {
    refuse_model(
      "a block such as {.code group: {misplaced[1]}} in the place of another group",
      "Put the blocks in the order {listing(labels)}, or give theirs as {.arg group.label}."
    )
  }
  labels
}

read_lavaan_object <- function(object, data, arguments, missing_codes, env) {
  spec <- new_spec(lavaan_table(object), object_options(object))
  if (missing_method(arguments[["missing"]] %||% spec$options$missing) == spec$options$missing) {
    arguments$missing <- NULL
  }
  refuse_options(names(arguments), "A lavaan object brings its own options: set them there.")
  design <- lavaan_design(object)
  spec$grouping <- if (length(design$labels) > 0) design$group
  spec$group_labels <- block_labels(
    block_names(lavaan_table(object)), if (length(design$labels) > 0) trim_text(design$labels), TRUE
  )
  if (!is.null(data)) {
    data <- likelihood_sample(data, spec$options$missing)
    recipe <- new_recipe(data, missing_codes)
    groups <- prepare_groups(recipe, data, spec$grouping, spec$group_labels)
    return(with_rows(spec, data, groups$recipe))
  }
  if (has_lavaan_rows(object)) {
    spec <- with_lavaan_rows(spec, lavaan_rows(object, spec_variables(spec)), missing_codes)
    spec$scaling <- if (spec$options$std.ov) recovered_scaling(spec, called_data(object, env))
    return(spec)
  }
  moments <- lavaan_moments(object)
  if (is.null(moments)) {
    abort_resem("data", "The lavaan object has no data. Pass them as {.arg data}.")
  }
  spec$recipe <- dataless_recipe(spec, missing_codes)
  with_moments(spec, moments)
}

with_lavaan_rows <- function(spec, rows, missing_codes) {
  spec$data <- counted_rows(spec, rows[c("values", "membership")])
  spec$data$lost <- anyNA(rows$membership)
  if (length(missing_codes) == 0 || isFALSE(missing_codes)) {
    spec$recipe <- dataless_recipe(spec, missing_codes, rows$levels)
    return(check_ml_rows(spec))
  }
  if (spec$options$std.ov) {
    refuse_model("codes among values that lavaan has standardized", "Pass {.arg data} too.")
  }
  # The object's rows are read as if the user had passed them.
  data <- spec_frame(spec)
  for (name in names(rows$levels)) {
    data[[name]] <- ordered(rows$levels[[name]][data[[name]]], rows$levels[[name]])
  }
  spec <- with_rows(spec, data, dataless_recipe(spec, missing_codes))
  spec$data$lost <- anyNA(rows$membership)
  spec
}

# Under `std.ov`, lavaan keeps the standardized values but not each group's means and deviations.
# Those of `data` serve if they give the same values. Otherwise the result is NULL.
recovered_scaling <- function(spec, data) {
  again <- tryCatch(
    suppressMessages(with_rows(spec, data, spec$recipe)),
    resem_error = function(cause) NULL
  )
  values <- function(spec) spec$data$values[unlist(spec$data$groups), ]
  if (isTRUE(all.equal(values(again), values(spec)))) again$scaling
}
