# The data of a structural model: the items' `values`, with imputations stacked, and in `frames`
# a data frame of the model's `variables` for each imputation. `new` is FALSE for the fit's own.
read_sample <- function(fit, data, variables) {
  spec <- fit$input
  if (spec$covariance && (is.null(data) || !holds_items(fit, data))) {
    abort_resem("covariance", c(
      "A structural model needs the rows, and {.arg fit} was made from a covariance matrix.",
      i = "Give the raw data as {.arg data}, or add paths to {.fn resem_syntax} in lavaan."
    ))
  }
  new <- !is.null(data) && holds_items(fit, data)
  source <- if (new) data else fit$data
  frames <- lapply(seq_len(if (inherits(source, "mids")) source$m else 1), function(set) {
    frame <- given_frame(spec, imputed_sets(source, set)[[1]])
    added <- if (!new && !is.null(data)) check_aligned(given_frame(spec, data), frame)
    columns <- c(added, frame)
    columns <- columns[intersect(variables, names(columns))]
    structure(
      Map(observed_column, columns, names(columns), list(spec$codes)),
      class = "data.frame", row.names = .row_names_info(frame, 0L)
    )
  })
  check_covariate_codes(frames[[1]], spec$codes)
  list(values = bake_items(spec, source), frames = frames, new = new, source = source)
}

holds_items <- function(fit, data) {
  loading <- rownames(fit$loadings)[rowSums(fit$loadings != 0) > 0]
  named_table <- is.data.frame(data) || (is.matrix(data) && !is.null(colnames(data)))
  !named_table || any(loading %in% colnames(data))
}

check_aligned <- function(added, frame) {
  reordered <- .row_names_info(added) > 0 &&
    setequal(rownames(added), rownames(frame)) && any(rownames(added) != rownames(frame))
  if (nrow(added) != nrow(frame) || reordered) {
    abort_resem("data", c(
      "Without the items, {.arg data} must have the fit's {nrow(frame)} rows, in their order.",
      x = if (reordered) "Its row names are in another order." else "It has {nrow(added)}."
    ))
  }
  added
}

# A variable without the codes that its file, or `missing_codes`, declares missing.
observed_column <- function(x, name, codes) {
  codes <- c(codes$all, codes$columns[[name]])
  if (!inherits(x, "haven_labelled") && !(is.numeric(x) && is.null(dim(x)) && length(codes) > 0)) {
    return(x)
  }
  column <- read_column(x, codes)
  if (length(column$coded) > 0) {
    inform_resem("codes", "`", name, "` has a missing-value code in ", column$coded, " rows.")
  }
  column$values %||% as.vector(unclass(x))
}

set_values <- function(sample, set) {
  if (length(sample$frames) == 1) {
    return(sample$values)
  }
  rows <- nrow(sample$frames[[set]])
  sample$values[(set - 1) * rows + seq_len(rows), , drop = FALSE]
}

set_scores <- function(sample, set, fit) {
  if (length(sample$frames) > 1) {
    stats::predict(fit, imputed_sets(sample$source, set)[[1]])
  } else if (sample$new) {
    stats::predict(fit, sample$source)
  } else {
    fit$scores
  }
}

has_items <- function(values) {
  scored <- !is.na(values[, 1])
  scored[!scored] <- rowSums(!is.na(values[!scored, , drop = FALSE])) > 0
  scored
}
