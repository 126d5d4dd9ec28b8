# Results are plain lists that say in `format` which layout they have, so that a later version can
# open them.

# Raise it when a stored field changes, and give the class an upgrade_fields() method.
format_version <- 3L

new_result <- function(fields, class) {
  structure(c(fields, list(format = format_version)), class = class)
}

# A result in today's layout. Every exported function and method passes its result through here.
upgrade <- function(x) {
  format <- .subset2(x, "format") %||% 1L
  if (format > format_version) {
    abort_resem("format", c(
      "This object was saved by a later version of resem, in format {format}.",
      i = "This version reads formats up to {format_version}. Update resem to open it."
    ))
  }
  if (format < format_version) {
    x <- upgrade_fields(x, format)
    x$format <- format_version
  }
  x
}

# `from` is the format that `x` has.
upgrade_fields <- function(x, from) UseMethod("upgrade_fields")

#' @export
upgrade_fields.default <- function(x, from) x

# An argument that must be the result of the function `made_by`, in today's layout.
check_result <- function(value, class, made_by, name = deparse(substitute(value))) {
  upgrade(check_class(value, class, made_by, name))
}
