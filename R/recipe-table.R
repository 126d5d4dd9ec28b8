# Every kind of `data` as one table: `cells` (a matrix, or a list of columns), their unique
# `names`, the number of `rows`, `row_names` and variable `labels` (or NULL), and the positions of
# the `special` columns, which are not bare numbers.

size_limits <- c(variables = 2e6, rows = 2e7, cells = 2e9)

as_table <- function(data, imputation = 1) {
  if (is.data.frame(data)) {
    frame_table(data)
  } else if (is.matrix(data)) {
    matrix_table(data)
  } else if (inherits(data, "mids")) {
    rlang::check_installed("mice")
    frame_table(mice::complete(data, imputation))
  } else if (is_assay(data)) {
    as_table(dense_matrix(assay_of(data), transpose = TRUE))
  } else if (isS4(data) && inherits(data, "DataFrame")) {
    frame_table(as.data.frame(data, optional = TRUE))
  } else if (isS4(data) && length(dim(data)) == 2) {
    as_table(dense_matrix(data))
  } else {
    abort_data(data)
  }
}

abort_data <- function(data) {
  abort_resem("data", c(
    "{.arg data} must be a data frame or a matrix, not {describe(data)}.",
    i = if (rlang::is_string(data)) "Read a file first, as with {.fn read.csv}.",
    i = if (is.list(data) && is.matrix(data[["cov"]])) {
      "Pass its {.field cov} as {.arg data}, and its sample size as {.arg n_obs}."
    },
    i = "See {.code ?resem_data} for the other kinds of data that resem takes."
  ))
}

matrix_table <- function(data) {
  check_size(nrow(data), ncol(data))
  if (is.numeric(data) || is.logical(data)) {
    new_table(data, colnames(data), nrow(data), ncol(data), rownames(data))
  } else {
    frame_table(matrix_frame(data), rownames(data))
  }
}

new_table <- function(cells, names, rows, width, row_names, special = integer(), labels = NULL) {
  unique <- unique_names(names, width)
  changed <- !is.null(names) && !identical(unique, names)
  list(
    cells = cells, names = unique, rows = rows, row_names = row_names, special = special,
    labels = labels, unnamed = is.null(names),
    renamed = if (changed) unique[is.na(names) | unique != names]
  )
}

# A name that is already good never changes.
unique_names <- function(names, width) {
  if (is.null(names)) {
    return(sprintf("V%d", seq_len(width)))
  }
  if (!anyNA(names) && all(nzchar(names)) && !anyDuplicated(names)) {
    return(as.vector(names))
  }
  empty <- is.na(names) | !nzchar(names)
  names[empty] <- paste0("V", which(empty))
  first <- order(empty)
  names[first] <- make.unique(names[first])
  as.vector(names)
}

frame_table <- function(data, row_names = own_row_names(data)) {
  rows <- .row_names_info(data, 2L)
  check_size(rows, length(data))
  cells <- unclass(data)
  sorted <- columns_sort(cells)
  nested <- sorted$special[vapply(cells[sorted$special], is.matrix, TRUE)]
  if (length(nested) > 0) {
    return(frame_table(spread_matrices(cells, nested, rows), row_names))
  }
  labels <- attr(data, "variable.labels", exact = TRUE)
  labels <- if (is.character(labels)) unname(labels[names(data)])
  if (length(sorted$labelled) > 0) {
    given <- lapply(cells[sorted$labelled], attr, "label", exact = TRUE)
    usable <- vapply(given, rlang::is_string, TRUE)
    labels <- labels %||% rep(NA_character_, length(cells))
    labels[sorted$labelled[usable]] <- unlist(given[usable])
  }
  new_table(cells, names(data), rows, length(cells), row_names, sorted$special, labels)
}

# A matrix inside a data frame, as scale() leaves there, stands for its columns.
spread_matrices <- function(cells, nested, rows) {
  parts <- lapply(seq_along(cells), function(j) cells[j])
  parts[nested] <- lapply(nested, function(j) {
    inner <- cells[[j]]
    suffix <- if (ncol(inner) != 1) paste0(".", colnames(inner) %||% seq_len(ncol(inner)))
    stats::setNames(matrix_frame(inner), paste0(names(cells)[j], suffix)[seq_len(ncol(inner))])
  })
  new_frame(do.call(c, lapply(parts, as.list)), rows)
}

is_assay <- function(data) {
  isS4(data) && (inherits(data, "ExpressionSet") || inherits(data, "SummarizedExperiment"))
}

# Features by samples.
assay_of <- function(data) {
  if (inherits(data, "ExpressionSet")) {
    return(Biobase::exprs(data))
  }
  assays <- SummarizedExperiment::assays(data)
  if (length(assays) == 0) {
    abort_resem("data", "{.arg data} holds no assay.")
  }
  assays[[1]]
}

dense_matrix <- function(x, transpose = FALSE) {
  size <- if (transpose) rev(dim(x)) else dim(x)
  check_size(size[1], size[2])
  # Making a sparse matrix dense takes room for two copies.
  check_memory(prod(size) * if (is.matrix(x)) 1 else 2)
  # Matrix warns of every dense result above 1 GB, and the room has just been checked.
  x <- suppressWarnings(as.matrix(x))
  if (transpose) t(x) else x
}

check_size <- function(rows, variables) {
  size <- c(variables = variables, rows = rows, cells = as.double(rows) * variables)
  if (any(size > size_limits)) {
    what <- names(which(size > size_limits))[1] # nolint: object_usage_linter.
    abort_resem("size", c(
      "{.arg data} has {format_count(size[[what]])} {what}, and the limit is {format_count(size_limits[[what]])}.",
      i = "Pass fewer variables, or a sample of the rows."
    ))
  }
}

# The input as a plain data frame with a row per input row, under the names that the fit uses.
given_frame <- function(spec, data, imputation = 1) {
  if (is_assay(data)) {
    data <- if (inherits(data, "ExpressionSet")) {
      Biobase::pData(data)
    } else {
      as.data.frame(SummarizedExperiment::colData(data), optional = TRUE)
    }
  }
  table <- as_table(as_rows(data), imputation)
  frame <- if (is.list(table$cells)) table$cells else matrix_frame(table$cells)
  frame <- new_frame(stats::setNames(frame, table$names), table$rows)
  row_names <- table$row_names
  if (!is.null(row_names) && !anyNA(row_names) && !anyDuplicated(row_names)) {
    frame <- structure(frame, row.names = row_names)
  }
  frame
}

# NULL if the rows are only numbered from 1.
own_row_names <- function(frame) {
  if (.row_names_info(frame) > 0) attr(frame, "row.names")
}

# New data may be one observation as a vector.
as_rows <- function(data) {
  if (is.numeric(data) && is.null(dim(data))) t(data) else data
}

score_names <- function(factors, columns) {
  taken <- factors %in% columns
  if (any(taken)) {
    others <- c(columns, factors[!taken])
    renamed <- make.unique(c(others, paste0(factors[taken], "_score")))[-seq_along(others)]
    warn_resem("name", c(
      "The data already have {listing(factors[taken])}, so those scores are {listing(renamed)}.",
      i = "Give the factors other names with {.fn resem_rename}."
    ))
    factors[taken] <- renamed
  }
  factors
}
