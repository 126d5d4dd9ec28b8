# The names, directions and order of a fit's factors.

# Every field that has something for each factor, by its shape: a column, a column without a
# direction, a row and a column, or an entry.
factor_fields <- list(
  columns = list(
    "loadings", "least_squares", "weights", "scores", c("common", "loadings"), c("common", "all")
  ),
  unsigned = list("probability", "std_error"),
  square = list("phi", c("common", "phi"), c("common", "assumed_phi")),
  entries = list("variance", c("common", "reliability"))
)

# The arguments that may have something for each factor, and from which the fit is repeated.
factor_settings <- list(
  columns = list(c("settings", "pattern"), c("control", "start")),
  entries = list(c("settings", "nonzero"))
)

# Applies to each of the `fields` that is not NULL the function in `...` for its shape.
edit_fields <- function(fit, fields, ...) {
  edits <- list(...)
  for (shape in names(edits)) {
    for (path in fields[[shape]]) {
      if (!is.null(fit[[path]])) {
        fit[[path]] <- edits[[shape]](fit[[path]])
      }
    }
  }
  fit
}

name_factors <- function(fit, names) {
  edit_fields(
    fit, factor_fields,
    columns = function(x) `colnames<-`(x, names),
    unsigned = function(x) `colnames<-`(x, names),
    square = function(x) `dimnames<-`(x, list(names, names)),
    entries = function(x) `names<-`(x, names)
  )
}

# Gives the factors new `names` and `signs`, and then puts them in a new `order`.
arrange_factors <- function(fit, names = NULL, signs = 1, order = seq_len(ncol(fit$loadings))) {
  old <- colnames(fit$loadings)
  if (!is.null(names) || is.unsorted(order)) {
    new <- names %||% old
    # resem_fit() matches its arguments to the factors by name if it can, and otherwise by position.
    translate <- function(given) if (setequal(given, old)) new[match(given, old)] else new
    fit <- edit_fields(
      name_factors(fit, new), factor_settings,
      columns = function(x) `colnames<-`(x, translate(colnames(x))),
      entries = function(x) if (length(x) < length(new)) x else `names<-`(x, translate(names(x)))
    )
    fit$settings$factors <- new[order]
  }
  signs <- rep_len(signs, length(old))
  fit$edited <- TRUE
  # Adding 0 keeps a zero loading from becoming -0.
  fit <- edit_fields(
    fit, factor_fields,
    columns = function(x) (x * rep(signs, each = nrow(x)) + 0)[, order, drop = FALSE],
    unsigned = function(x) x[, order, drop = FALSE],
    square = function(x) (x * tcrossprod(signs) + 0)[order, order, drop = FALSE],
    entries = function(x) x[order]
  )
  fit$diagnostics <- diagnose(fit)
  fit
}
