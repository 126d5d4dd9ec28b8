# Reading a model's rows. `spec$data` has their `values` in the user's order, each one's
# group as its `membership`, and in `groups` the `rows` that count. `spec$recipe` reads them, and
# under `std.ov`, `spec$scaling` has each group's `center` and `scale`.

# The data that a likelihood can take, as rows of different people.
likelihood_sample <- function(data, missing) {
  data <- incomplete_data(data, missing != "listwise")
  if (is_covariance(data)) {
    abort_resem("covariance", c(
      "{.arg data} looks like a correlation or covariance matrix.",
      i = "Pass it as {.arg sample.cov}, with its sample size as {.arg sample.nobs}."
    ))
  }
  check_sample(data)
  data
}

# The `recipe` with the column `grouping`, and the groups' `labels`: those that are wanted, or else
# all. Their sizes are checked first, because lavaan is slow to write a model for each person.
prepare_groups <- function(recipe, data, grouping, wanted) {
  if (length(grouping) == 0) {
    return(list(recipe = recipe))
  }
  prepared <- prepare(recipe, data, rlang::rep_named(grouping, "group"))
  column <- prepared$frame[[1]]
  labels <- if (length(wanted) > 0) unique(wanted) else levels(column)
  small <- labels[tabulate(match(levels(column), labels)[column], length(labels)) < 3]
  if (length(small) > 0) {
    abort_resem("too_small", c(
      "Each group in {listing(grouping)} needs at least 3 rows.",
      x = "There are fewer in {listing(small)}."
    ))
  }
  list(recipe = prepared$recipe, labels = labels)
}

# Learns to read the model's variables from `data`. The `recipe` already knows the groups.
with_rows <- function(spec, data, recipe) {
  spec$recipe <- recipe
  frame <- NULL
  if (is.null(recipe$items)) {
    columns <- unique(unlist(variable_columns(spec, data, column_names(data))))
    if (any(spec$grouping %in% columns)) {
      abort_resem("constant", "{listing(spec$grouping)} cannot be both the group and a variable.")
    }
    prepared <- prepare(recipe, data, rlang::rep_named(columns, "variable"))
    spec$recipe <- prepared$recipe
    frame <- check_categories(spec, prepared$frame)
  }
  spec <- with_sample(spec, read_rows_as_fitted(spec, data, frame = frame))
  if (spec$options$std.ov) {
    spec$scaling <- lapply(spec$data$groups, function(group) {
      values <- spec$data$values[group$rows, spec$observed, drop = FALSE]
      list(center = colMeans(values, TRUE), scale = apply(values, 2, stats::sd, na.rm = TRUE))
    })
  }
  spec$data <- standardize_rows(spec, spec$data)
  spec
}

# For a model that came without data to learn from. `levels` are those of its factors.
dataless_recipe <- function(spec, missing_codes, levels = NULL, recipe = NULL) {
  variables <- spec_variables(spec)
  columns <- to_user_names(union(variables, unlist(strsplit(variables, ":"))), spec$aliases)
  levels[spec$grouping] <- list(spec$group_labels)
  roles <- c(rlang::rep_named(columns, "variable"), rlang::rep_named(spec$grouping, "group"))
  no_rows <- new_frame(lapply(roles, function(role) numeric()))
  with_codes(with_defaults(recipe, known_recipe(roles, levels)), no_rows, missing_codes)
}

# The user's columns for each variable. As in lavaan, `a:b` is the product of two columns, unless it
# is a column itself. Only `known` columns can be read.
variable_columns <- function(spec, data, known) {
  variables <- spec_variables(spec)
  columns <- as.list(to_user_names(variables, spec$aliases))
  for (j in grep(":", variables, fixed = TRUE)) {
    parts <- to_user_names(strsplit(variables[j], ":")[[1]], spec$aliases)
    if (all(parts %in% known) && !columns[[j]] %in% intersect(known, column_names(data))) {
      columns[[j]] <- parts
    }
  }
  stats::setNames(columns, variables)
}

# A predictor may be a factor with two levels, or an ordered one. They count from 1, as in lavaan.
check_categories <- function(spec, frame) {
  for (name in names(frame)[vapply(frame, is.factor, TRUE)]) {
    outcome <- name %in% to_user_names(endogenous(spec$table), spec$aliases)
    predictor <- !outcome && any(spec$table$op == "~")
    if (is.ordered(frame[[name]]) && !predictor) {
      refuse_ordered(name)
    }
    if (!predictor || !(is.ordered(frame[[name]]) || nlevels(frame[[name]]) <= 2)) {
      abort_resem("items", c(
        "{listing(name)} cannot be read as numbers.",
        i = "Variables are numbers. A predictor may also be ordered, or have two categories;
             make a dummy variable for each further category."
      ))
    }
  }
  frame
}

# The `values` and the `membership` of any data, in their own units. The `unread` variables are left
# missing. `frame` holds the columns, if they are already baked.
read_rows_as_fitted <- function(spec, data, unread = NULL, frame = NULL) {
  recipe <- spec$recipe
  if (is.null(recipe$items)) {
    columns <- variable_columns(spec, data, names(recipe$variables))
    columns[unread] <- list(character())
    frame <- frame %||% bake(recipe, data, unique(unlist(columns)))
    cells <- lapply(frame, as.double)
    product <- function(parts) Reduce(`*`, cells[parts]) %||% rep(NA_real_, nrow(frame))
    values <- unlist(lapply(columns, product), use.names = FALSE)
    dim(values) <- c(nrow(frame), length(columns))
  } else {
    values <- bake_items(recipe, data)
  }
  dimnames(values) <- list(NULL, spec_variables(spec))
  if (length(spec$grouping) > 0) {
    group <- bake(recipe, data, spec$grouping)[[1]]
    list(values = values, membership = match(levels(group), spec$group_labels)[group])
  } else if (spec$groups == 1) {
    list(values = values, membership = rep(1L, nrow(values)))
  } else {
    abort_resem("data", c(
      "The groups came as covariance matrices, so no column identifies them.",
      i = "Name that column as {.arg group} in {.fn resem_ml}."
    ))
  }
}

# New rows on the scale of the fit, for predictions and tests.
comparable_rows <- function(spec, data, unread = NULL) {
  if (isTRUE(spec$data$meanless)) {
    abort_resem("covariance", c(
      "New rows cannot be placed without the means of the sample that was fitted.",
      i = "Pass them to {.fn resem_ml} as {.arg sample.mean}, or fit the raw data."
    ))
  }
  if (isTRUE(spec$options$std.ov) && is.null(spec$scaling)) {
    abort_resem("data", c(
      "The fit has only the values from {.arg std.ov}, so new rows cannot be scaled as they were.",
      i = "Fit the model again, and pass the raw rows to {.fn resem_ml} as {.arg data}."
    ))
  }
  data <- incomplete_data(data, spec$options$missing != "listwise")
  standardize_rows(spec, read_rows_as_fitted(spec, data, unread))
}

# As in lavaan, each group is scaled apart, and fixed covariates keep their units.
standardize_rows <- function(spec, rows) {
  for (group in seq_along(spec$scaling)) {
    members <- which(rows$membership == group)
    scaling <- spec$scaling[[group]]
    rows$values[members, spec$observed] <-
      scale(rows$values[members, spec$observed, drop = FALSE], scaling$center, scaling$scale)
  }
  rows
}

# The model's variables and the groups, under lavaan's names.
spec_frame <- function(spec) {
  frame <- matrix_frame(spec$data$values)
  frame[spec$grouping] <- list(spec$group_labels[spec$data$membership])
  frame
}
