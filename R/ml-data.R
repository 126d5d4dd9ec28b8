# The data of a penalized model: `values` with the `rows` of each group, or each group's moments.

with_ml_data <- function(spec, data, missing_codes) {
  if (inherits(data, "mids")) {
    refuse_imputations()
  }
  table <- as_table(data)
  if (looks_like_covariance(table)) {
    abort_resem("covariance", c(
      "{.arg data} looks like a correlation or covariance matrix.",
      i = "Pass it as {.arg sample.cov}, with its sample size as {.arg sample.nobs}."
    ))
  }
  check_raw_data(table)
  spec$codes <- read_missing_codes(missing_codes, table$names)
  values <- ml_values(spec, data)
  spec$levels <- attr(values, "levels")
  spec$data <- ml_rows(spec, data, values)
  if (spec$data$left_out > 0) {
    inform_resem(
      "listwise", "Left out: ", format_count(spec$data$left_out), " of ", counted(nrow(values), "row"),
      " with missing values. ", if (anyNA(values)) advise_on_missing(spec)
    )
  }
  check_ml_data(spec)
}

refuse_imputations <- function() {
  refuse_model("imputed data sets here", 'Pass the incomplete data, with `missing = "fiml"`.')
}

advise_on_missing <- function(spec) {
  if (spec$options$missing == "listwise") {
    'To keep them, pass `missing = "fiml"`.'
  } else if (length(spec$covariates) > 0) {
    "To keep rows that lack a covariate, pass `fixed.x = FALSE`."
  }
}

# Raw data, read as the model's own were.
ml_rows <- function(spec, data, values = ml_values(spec, data)) {
  group <- rep(1L, nrow(values))
  if (spec$groups > 1 && length(spec$grouping) == 0) {
    abort_resem("data", "The groups came as covariance matrices, so no column identifies them.")
  } else if (length(spec$grouping) > 0) {
    group <- match(group_column(data, spec$grouping), spec$group_labels)
  }
  rows <- group_rows(spec, values, group)
  for (own in rows$groups[isTRUE(spec$options$std.ov)]) {
    rows$values[own$rows, ] <- scale(values[own$rows, , drop = FALSE])
  }
  rows
}

group_column <- function(data, group) {
  if (!rlang::is_string(group)) {
    abort_argument("group", "the name of a column", group)
  }
  frame <- given_frame(NULL, data)
  column <- frame[[match_columns(list(names = names(frame), unnamed = FALSE), group)]]
  declared <- declared_missing(column)
  text <- trim_text(as.character(if (is.factor(column)) column else unclass(column)))
  replace(text, declared, NA)
}

# The model's variables as a double matrix, with the `levels` of the factors among them. The
# `unread` ones are left missing.
ml_values <- function(spec, data, unread = NULL) {
  variables <- setdiff(spec_variables(spec), unread)
  columns <- user_names(spec, variables)
  # As in lavaan, `a:b` is the product of two columns.
  parts <- as.list(columns)
  product <- grepl(":", variables, fixed = TRUE) & !columns %in% colnames(data)
  parts[product] <- lapply(strsplit(variables[product], ":"), user_names, spec = spec)
  frame <- clean_variables(data, unique(unlist(parts)), spec$codes %||% list(check = TRUE))
  cells <- unclass(frame)
  levels <- list()
  for (name in names(cells)[!vapply(cells, is.numeric, TRUE)]) {
    levels[[name]] <- predictor_levels(spec, name, cells[[name]])
    cells[[name]] <- match(as.character(cells[[name]]), levels[[name]])
  }
  columns <- cells[vapply(parts, `[`, "", 1)]
  columns[product] <- lapply(parts[product], function(own) Reduce(`*`, cells[own]))
  all <- spec_variables(spec)
  values <- matrix(NA_real_, nrow(frame), length(all), dimnames = list(NULL, all))
  values[, variables] <- unlist(columns, use.names = FALSE)
  structure(values, levels = if (length(levels) > 0) levels)
}

# A predictor may be a factor with two levels, or an ordered one. They count from 1, as in lavaan.
predictor_levels <- function(spec, name, column) {
  predictor <- !name %in% user_names(spec, endogenous(spec$table)) && any(spec$table$op == "~")
  categories <- inherits(column, c("factor", "character"))
  found <- if (is.ordered(column)) levels(column) else if (categories) levels(factor(column))
  if (is.ordered(column) && !predictor) {
    refuse_ordered(name)
  }
  if (!predictor || !(is.ordered(column) || length(found) %in% 1:2)) {
    abort_resem("items", c(
      "{listing(name)} cannot be read as numbers.",
      i = "Variables are numbers. A predictor may also be ordered, or have two categories;
           make a dummy variable for each further category."
    ))
  }
  known <- spec$levels[[name]] %||% found
  new <- setdiff(as.character(column), c(known, NA))
  if (length(new) > 0) {
    abort_resem("items", "{listing(name)} had no level {listing(new)} when the model was fitted.")
  }
  known
}

# Keeps the rows that count. Under FIML those are the ones with a value and every fixed covariate.
group_rows <- function(spec, values, group) {
  kept <- !is.na(group)
  if (anyNA(values)) {
    missing <- is.na(values)
    method <- spec$options$missing
    needed <- if (method == "listwise") spec_variables(spec) else spec$covariates
    lacking <- rowSums(missing[, needed, drop = FALSE]) > 0
    empty <- rowSums(!missing) == 0
    if (method == "ml.x" && any(lacking & !empty)) {
      refuse_model('`missing = "ml.x"`', 'Use `missing = "fiml"` with `fixed.x = FALSE`.')
    }
    kept <- kept & !lacking & !empty
  }
  groups <- lapply(seq_len(spec$groups), function(own) list(rows = which(kept & group == own)))
  list(values = values, membership = group, groups = groups, left_out = sum(!kept))
}

# Each row's group, or NA if the row does not count.
row_groups <- function(data) {
  rows <- unlist(data$groups, use.names = FALSE)
  replace(rep(NA_integer_, length(data$membership)), rows, data$membership[rows])
}

group_sizes <- function(data) {
  vapply(data$groups, function(own) own[["size"]] %||% length(own$rows), 0)
}

is_wide <- function(spec) {
  min(group_sizes(spec$data)) <= length(spec_variables(spec))
}

in_group <- function(spec, group) {
  if (spec$groups > 1) paste0(" in group ", listing(spec$group_labels[group])) else ""
}

check_ml_data <- function(spec) {
  values <- spec$data$values
  for (group in seq_len(spec$groups)) {
    rows <- spec$data$groups[[group]]$rows
    if (length(rows) < 3) {
      empty <- user_names(spec, colnames(values)[colSums(!is.na(values)) == 0])
      abort_resem("too_small", c(
        "The model needs at least 3 usable rows{in_group(spec, group)}, not {length(rows)}.",
        x = if (length(empty) > 0) "There are no values in {listing(empty)}.",
        i = if (spec$data$left_out > 0) advise_on_missing(spec)
      ))
    }
    # Nearly every column shows in its first rows that it varies.
    is_constant <- function(j, rows) length(unique(stats::na.omit(values[rows, j]))) < 2
    first <- values[rows[seq_len(min(length(rows), 10))], , drop = FALSE]
    doubtful <- which(colSums(first != rep(first[1, ], each = nrow(first)), na.rm = TRUE) == 0)
    constant <- names(doubtful)[vapply(doubtful, is_constant, TRUE, rows)]
    if (length(constant) > 0) {
      abort_resem("constant", c(
        "There is no variance in {listing(user_names(spec, constant))}{in_group(spec, group)}.",
        i = "Take such variables out of the model."
      ))
    }
  }
  spec
}

# `covariances` and `means` are lists by group. With `rescale`, the divisor is N - 1.
with_moments <- function(spec, covariances, means, sizes, rescale) {
  if (length(sizes) != spec$groups) {
    abort_argument("sample.nobs", "the sample size of each covariance matrix", sizes)
  }
  if (spec$options$missing != "listwise" || isTRUE(spec$options$std.ov)) {
    abort_resem("data", "FIML and {.arg std.ov} need raw data, not {.arg sample.cov}.")
  }
  names <- user_names(spec, spec_variables(spec))
  read_group <- function(group) {
    size <- check_count(sizes[[group]], 3, name = "sample.nobs")
    matrix <- covariances[[group]]
    if (is.matrix(matrix)) {
      matrix <- unclass(matrix)
      colnames(matrix) <- colnames(matrix) %||% rownames(matrix)
    }
    table <- as_table(matrix)
    columns <- match_columns(table, names)
    covariance <- read_covariance(table, columns, TRUE, size, NULL)$values
    list(
      covariance = covariance * if (rescale) (size - 1) / size else 1, size = size,
      means = group_means(means[group][[1]], names, table$names[square_columns(table)])
    )
  }
  spec$data <- list(groups = lapply(seq_len(spec$groups), read_group), left_out = 0)
  spec
}

# As in lavaan, the means are zero unless they are given.
group_means <- function(means, names, all_names) {
  if (is.null(means)) {
    return(numeric(length(names)))
  }
  own <- means[match(names, names(means) %||% if (length(means) == length(all_names)) all_names)]
  if (!is.numeric(means) || !all(is.finite(own))) {
    abort_argument("sample.mean", "a mean for each variable of `sample.cov`", means)
  }
  as.double(own)
}
