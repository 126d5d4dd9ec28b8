# The rows that count in a penalized model's sample, and whether they are enough.

# Makes `rows` the sample to be fitted, and tells what is left out.
with_sample <- function(spec, rows) {
  spec$data <- counted_rows(spec, rows)
  if (spec$data$left_out > 0) {
    inform_resem(
      "listwise", "Left out: ", format_count(spec$data$left_out), " of ",
      counted(nrow(rows$values), "row"), " with missing values. ",
      if (anyNA(rows$values)) advise_on_missing(spec)
    )
  }
  check_ml_rows(spec)
}

advise_on_missing <- function(spec) {
  if (spec$options$missing == "listwise") {
    'To keep them, pass `missing = "fiml"`.'
  } else if (length(spec$covariates) > 0) {
    "To keep rows that lack a covariate, pass `fixed.x = FALSE`."
  }
}

# Adds the rows that count. Under FIML those are the ones with a value and every fixed covariate.
counted_rows <- function(spec, rows) {
  kept <- !is.na(rows$membership)
  if (anyNA(rows$values)) {
    missing <- is.na(rows$values)
    method <- spec$options$missing
    needed <- if (method == "listwise") TRUE else spec$covariates
    lacking <- rowSums(missing[, needed, drop = FALSE]) > 0
    empty <- rowSums(!missing) == 0
    if (method == "ml.x" && any(lacking & !empty)) {
      refuse_model('`missing = "ml.x"`', 'Use `missing = "fiml"` with `fixed.x = FALSE`.')
    }
    kept <- kept & !lacking & !empty
  }
  rows$groups <- rows_by_group(spec, replace(rows$membership, !kept, NA))
  rows$left_out <- sum(!kept)
  rows
}

rows_by_group <- function(spec, membership) {
  lapply(seq_len(spec$groups), function(group) list(rows = which(membership == group)))
}

group_sizes <- function(data) {
  vapply(data$groups, function(group) group[["size"]] %||% length(group$rows), 0)
}

is_wide <- function(spec) {
  min(group_sizes(spec$data)) <= length(spec_variables(spec))
}

check_raw_rows <- function(spec, purpose) {
  if (is.null(spec$data$values)) {
    abort_resem("covariance", "{purpose} needs raw data, not a covariance matrix.")
  }
}

in_group <- function(spec, group) {
  if (spec$groups > 1) paste(" in group", listing(spec$group_labels[group])) else ""
}

check_ml_rows <- function(spec) {
  values <- spec$data$values
  for (group in seq_len(spec$groups)) {
    rows <- spec$data$groups[[group]]$rows
    if (length(rows) < 3) {
      empty <- to_user_names(colnames(values)[colSums(!is.na(values)) == 0], spec$aliases)
      abort_resem("too_small", c(
        "The model needs at least 3 usable rows{in_group(spec, group)}, not {length(rows)}.",
        x = if (length(empty) > 0) "There are no values in {listing(empty)}.",
        i = if (anyNA(values)) advise_on_missing(spec)
      ))
    }
    # Nearly every column shows in its first rows that it varies.
    is_constant <- function(j, rows) length(unique(stats::na.omit(values[rows, j]))) < 2
    first <- values[rows[seq_len(min(length(rows), 10))], , drop = FALSE]
    doubtful <- which(colSums(first != rep(first[1, ], each = nrow(first)), na.rm = TRUE) == 0)
    constant <- to_user_names(names(which(vapply(doubtful, is_constant, TRUE, rows))), spec$aliases)
    if (length(constant) > 0) {
      abort_resem("constant", c(
        "There is no variance in {listing(constant)}{in_group(spec, group)}.",
        i = "Take such variables out of the model."
      ))
    }
  }
  spec
}
