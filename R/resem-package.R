#' @keywords internal
#' @useDynLib resem, .registration = TRUE
#' @importFrom generics augment glance tidy
#' @importFrom rlang %||%
"_PACKAGE"
