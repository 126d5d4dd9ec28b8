# Every kind of `data` as one table: `cells` (a matrix, or a list of columns), their unique
# `names`, the number of `rows`, `row_names` and variable `labels` (or NULL), and the positions of
# the `special` columns, which are not bare numbers.

size_limits <- c(variables = 2e6, rows = 2e7, cells = 2e9)

# `assay` names the one to take from genomic data, whose samples become the rows.
as_table <- function(data, assay = NULL) {
  if (is.data.frame(data)) {
    frame_table(data)
  } else if (is.matrix(data)) {
    matrix_table(data)
  } else if (is_imputed(data)) {
    refuse_imputations()
  } else if (is_assay(data)) {
    matrix_table(dense_matrix(assay_of(data, assay), transpose = TRUE))
  } else if (isS4(data) && inherits(data, "DataFrame")) {
    frame_table(as.data.frame(data, optional = TRUE))
  } else if (isS4(data) && length(dim(data)) == 2) {
    matrix_table(dense_matrix(data))
  } else {
    abort_data(data)
  }
}

# The same, but of genomic data the variables of the samples, and the features among `wanted`.
variable_table <- function(data, recipe, wanted = NULL) {
  if (!is_assay(data)) {
    return(as_table(data))
  }
  samples <- sample_data(data)
  features <- intersect(setdiff(wanted, names(samples)), rownames(data))
  if (length(features) > 0) {
    values <- assay_of(data, recipe$assay)[features, , drop = FALSE]
    samples[features] <- matrix_frame(dense_matrix(values, transpose = TRUE))
  }
  frame_table(samples)
}

# Every name that prepare() can find in `data`.
column_names <- function(data) {
  names <- variable_table(as_rows(observed_data(data)), NULL)$names
  if (is_assay(data)) union(names, rownames(data)) else names
}

column_cells <- function(table, column) {
  if (is.list(table$cells)) {
    return(table$cells[[column]])
  }
  `names<-`(.subset(table$cells, seq_len(table$rows), column), NULL)
}

# data.table sorts and edits the columns of any data frame in place, so a result cannot share them.
unshared <- function(data) {
  editable <- is.list(data) && (inherits(data, "data.table") || isNamespaceLoaded("data.table"))
  if (editable) rlang::duplicate(data) else data
}

abort_data <- function(data) {
  abort_resem("data", c(
    "{.arg data} must be a data frame or a matrix, not {.obj_type_friendly {data}}.",
    i = if (rlang::is_string(data)) "Read a file first, as with {.fn read.csv}.",
    i = if (is.list(data) && is.matrix(data[["cov"]])) {
      "Pass its {.field cov} as {.arg data}, and its sample size as {.arg n_obs}."
    },
    i = "See {.code ?resem_data} for the other kinds of data that resem takes."
  ))
}

matrix_table <- function(data) {
  check_size(nrow(data), ncol(data))
  if (inherits(data, "integer64")) {
    data <- array(plain_cells(`dim<-`(data, NULL)), dim(data), dimnames(data))
  }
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
unique_names <- function(names, width, prefix = "V") {
  if (is.null(names)) {
    return(sprintf("%s%d", prefix, seq_len(width)))
  }
  if (!anyNA(names) && all(nzchar(names)) && !anyDuplicated(names)) {
    return(as.vector(names))
  }
  empty <- is.na(names) | !nzchar(names)
  names[empty] <- paste0(prefix, which(empty))
  first <- order(empty)
  names[first] <- make.unique(names[first])
  as.vector(names)
}

frame_table <- function(data, row_names = given_row_names(data)) {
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
      "{.arg data} has {format_count(size[[what]])} {what}, and the limit is
       {format_count(size_limits[[what]])}.",
      i = "Pass fewer variables, or a sample of the rows."
    ))
  }
}

# NULL if the rows are only numbered from 1.
given_row_names <- function(frame) {
  if (.row_names_info(frame) > 0) attr(frame, "row.names")
}

# New data may be one observation as a vector.
as_rows <- function(data) {
  if (is.numeric(data) && is.null(dim(data))) t(data) else data
}
