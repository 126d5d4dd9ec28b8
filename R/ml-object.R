# A lavaan object as a model for resem_ml(), with its own sample unless there are other data.

read_lavaan_object <- function(object, data, arguments, missing_codes, env) {
  table <- lavaan_table(object)
  spec <- new_spec(table, object_options(object))
  if (missing_method(arguments[["missing"]] %||% spec$options$missing) == spec$options$missing) {
    arguments$missing <- NULL
  }
  refuse_options(names(arguments), "A lavaan object brings its own options: set them there.")
  design <- lavaan_design(object)
  if (length(design$labels) > 0) {
    spec$grouping <- design$group
    spec$group_labels <- block_labels(block_names(table), trim_text(design$labels), ordered = TRUE)
  }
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

# The data have `lost` the values of any rows that lavaan dropped.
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
