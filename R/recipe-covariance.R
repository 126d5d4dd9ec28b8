# A correlation or covariance matrix as `data`.

# A square table's numbers, which may follow a column of variable names; otherwise NULL.
square_columns <- function(table) {
  extra <- length(table$names) - table$rows
  if (table$rows < 2 || !extra %in% 0:1 || (extra == 1 && !1 %in% table$special)) {
    return(NULL)
  }
  columns <- seq_len(table$rows) + extra
  special <- columns[columns %in% table$special]
  if (all(vapply(table$cells[special], function(x) is.numeric(x) || is.logical(x), TRUE))) columns
}

# Papers print one triangle. The other may be empty or zero.
mirror_triangle <- function(x) {
  for (side in list(upper.tri(x), lower.tri(x))) {
    if (all(is.na(x[side]) | x[side] == 0)) {
      return(replace(x, side, t(x)[side]))
    }
  }
  x
}

# Is a square matrix symmetric, with no correlation beyond 1? Returns the cells where it is not.
covariance_faults <- function(x) {
  scale <- tcrossprod(sqrt(abs(diag(x))))
  fault <- abs(x - t(x)) > 1e-6 * scale | abs(x) > (1 + 1e-6) * scale
  diag(fault) <- diag(x) < 0
  which(fault, arr.ind = TRUE)
}

is_covariance <- function(data) {
  !is_imputed(data) && !is_assay(data) && looks_like_covariance(as_table(data))
}

looks_like_covariance <- function(table) {
  columns <- square_columns(table)
  if (is.null(columns)) {
    return(FALSE)
  }
  resembles <- function(size) {
    first <- seq_len(size)
    x <- gather_columns(table, columns[first])[first, , drop = FALSE]
    # Correlations typed by hand may have a slip in them.
    typed <- isTRUE(all(diag(x) == 1) && all(abs(x) <= 1, na.rm = TRUE) && any(x %% 1 != 0))
    x <- mirror_triangle(unname(x))
    # Ones off the diagonal among nothing but zeros are yes-or-no answers.
    answers <- all(x %in% c(0, 1, NA)) && any(x[lower.tri(x)] == 1, na.rm = TRUE)
    symmetric <- identical(is.na(x), is.na(t(x))) && nrow(covariance_faults(x)) == 0
    typed || (symmetric && !answers && any(diag(x) > 0, na.rm = TRUE))
  }
  # A corner settles the matter for nearly all raw data.
  resembles(min(length(columns), 20)) && resembles(length(columns))
}

# The part of the matrix that belongs to the variables in `columns`, in that order.
covariance_values <- function(table, columns) {
  square <- square_columns(table)
  check_memory(6 * table$rows^2)
  x <- mirror_triangle(unname(gather_columns(table, square)))
  places <- match(columns, square)
  x[places, places, drop = FALSE]
}

# The checked covariances of the variables `names`. The attribute "variables" lists all that the
# matrix has, in its order.
bake_covariance <- function(covariance, names, n_obs) {
  if (is.matrix(covariance)) {
    covariance <- unclass(covariance)
    colnames(covariance) <- colnames(covariance) %||% rownames(covariance)
  }
  table <- as_table(covariance)
  values <- read_covariance(table, match_columns(table, names), TRUE, n_obs, NULL)$values
  structure(values, dimnames = list(names, names), variables = table$names[square_columns(table)])
}

read_covariance <- function(table, columns, named, n_obs, most_variable) {
  square <- square_columns(table)
  if (is.null(square)) {
    abort_resem("covariance", c(
      "With {.arg n_obs}, {.arg data} must be a square correlation or covariance matrix.",
      x = "It has {format_count(table$rows)} rows and {format_count(length(table$names))} columns.",
      i = "Leave {.arg n_obs} out for raw data."
    ))
  }
  columns <- columns[columns %in% square]
  screen_columns(table, columns)
  x <- covariance_values(table, columns)
  # cor() gives a constant variable NA with every other.
  flat <- is.na(diag(x)) | diag(x) == 0 | (ncol(x) > 1 & colSums(!is.na(x)) == 1)
  names <- table$names[columns]
  left_out <- leave_out(NULL, names[flat], "constant", named)
  kept <- which(!flat)
  if (!is.null(most_variable) && most_variable < length(kept)) {
    kept <- sort(kept[order(diag(x)[kept], decreasing = TRUE)[seq_len(most_variable)]])
  }
  check_item_count(length(kept), left_out)
  x <- x[kept, kept]
  names <- names[kept]
  faults <- rbind(which(is.na(x), arr.ind = TRUE), covariance_faults(x))
  if (nrow(faults) > 0) {
    cell <- faults[1, ] # nolint: object_usage_linter.
    abort_resem("covariance", c(
      "{.arg data} is not a correlation or covariance matrix.",
      x = "For {listing(unique(names[cell]))} it has {x[cell[1], cell[2]]} and
           {x[cell[2], cell[1]]}.",
      i = "It must be complete and symmetric, with no correlation beyond 1."
    ))
  }
  list(
    values = x, columns = columns[kept], n_obs = check_count(n_obs, 3), left_out = left_out,
    less_variable = sum(!flat) - length(kept)
  )
}
