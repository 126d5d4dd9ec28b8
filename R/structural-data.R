# The data of a structural model.

# `sets` has the data that hold the items, and `frames` the model's other variables, each for every
# imputation. `observed` has those variables before imputation. `scored` says that the fit's own
# scores are those of the one set. Unless the `items` are wanted, those scores may then be the set.
read_sample <- function(fit, model, data, items) {
  new <- is_new_sample(fit, data)
  added <- if (!new && !is.null(data)) bake_sets(fit$input, data, model$roles)
  roles <- model$roles[!names(model$roles) %in% names(added$frames[[1]])]
  scored <- !new && fit$input$imputations == 1
  source <- if (new) data else if (items || !scored || length(roles) > 0) fit_data(fit)
  sample <- bake_sets(fit$input, source %||% fit$scores, roles)
  frames <- if (is.null(added)) sample$frames else join_frames(sample$frames, added$frames)
  observed <- frames[[1]]
  outside <- outside_variables(model, fit$input, observed)
  frames <- lapply(if (length(frames) > 1) frames[-1] else frames, with_columns, outside)
  list(
    sets = rep_len(sample$sets, length(frames)), frames = frames, observed = observed,
    scored = scored
  )
}

is_new_sample <- function(fit, data) {
  new <- holds_items(fit, data)
  if (fit$input$covariance && (!new || is_covariance(data))) {
    abort_resem("covariance", c(
      "A structural model needs the rows, and {.arg fit} was made from a covariance matrix.",
      i = "Give the raw data as {.arg data}, or add paths with {.arg model} in {.fn resem_cfa}."
    ))
  }
  if (!is.null(data)) {
    check_sample(data)
  }
  new
}

holds_items <- function(fit, data) {
  if (is.null(data)) {
    return(FALSE)
  }
  loading <- rownames(fit$loadings)[rowSums(fit$loadings != 0) > 0]
  (is.matrix(data) && is.null(colnames(data))) || any(loading %in% column_names(data))
}

# The data's `sets`, and `frames` of those variables in `roles` that they have: first as observed,
# and then in each imputation.
bake_sets <- function(recipe, data, roles) {
  if (length(roles) > 0) {
    roles <- roles[names(roles) %in% column_names(data)]
  }
  prepared <- prepare(recipe, observed_data(data), roles)
  sets <- imputed_sets(data)
  imputed <- if (is_imputed(data)) lapply(sets, bake, recipe = prepared$recipe, names(roles))
  list(sets = sets, frames = c(list(prepared$frame), imputed))
}

# The fit's `frames` with the `added` ones beside them. Either or both may be imputed.
join_frames <- function(frames, added) {
  own_rows <- rownames(frames[[1]])
  added_rows <- rownames(added[[1]])
  reordered <- .row_names_info(added[[1]]) > 0 &&
    setequal(added_rows, own_rows) && any(added_rows != own_rows)
  if (length(added_rows) != length(own_rows) || reordered) {
    abort_resem("data", c(
      "Without the items, {.arg data} must have the fit's {length(own_rows)} rows, in their order.",
      x = if (reordered) "Its row names are in another order." else "It has {length(added_rows)}."
    ))
  }
  if (!length(added) %in% c(1, length(frames)) && length(frames) > 1) {
    abort_resem("data", "{.arg data} must have the fit's {length(frames) - 1} imputations.")
  }
  Map(with_columns, frames, added)
}

with_columns <- function(frame, columns) {
  `class<-`(replace(unclass(frame), names(columns), columns), "data.frame")
}

# A formula looks in its environment for what the data lack. What has a value there for each row is
# read like a column, and a table, as in `d$age`, loses its codes.
outside_variables <- function(model, recipe, frame) {
  names <- setdiff(names(model$roles), names(frame))
  if (length(names) == 0) {
    return(list())
  }
  if (model$kind == "syntax") {
    abort_resem("model", "{.var {names}} {?is/are} neither in {.arg fit} nor in the data.")
  }
  found <- mget(names, environment(model$terms) %||% globalenv(), ifnotfound = list(NULL),
                inherits = TRUE)
  found <- found[vapply(found, NROW, 0) == nrow(frame)]
  wide <- vapply(found, function(x) is.data.frame(x) || NCOL(x) > 1, NA)
  columns <- prepare(recipe, new_frame(found[!wide], nrow(frame)), model$roles[names(which(!wide))])
  tables <- lapply(found[wide], function(x) {
    table <- given_frame(recipe, x)
    if (is.matrix(x)) array(unlist(table), dim(x), dimnames(x)) else table
  })
  c(columns$frame, tables)
}
