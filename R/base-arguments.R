# Checks of single arguments. Each returns the value, ready for use.

abort_argument <- function(name, wanted, value) {
  given <- if (is.atomic(value) && length(value) == 1) "{.val {value}}" else "{describe(value)}"
  abort_resem("argument", paste0("{.arg {name}} must be {wanted}, not ", given, "."))
}

describe <- function(value) {
  if (is.null(value)) "NULL" else sprintf("a %s of length %d", class(value)[1], length(value))
}

describe_range <- function(min, max) {
  bounds <- vapply(c(min, max), format, "", scientific = FALSE)
  if (is.finite(max)) {
    paste(" between", bounds[1], "and", bounds[2])
  } else if (is.finite(min)) {
    paste(" of at least", bounds[1])
  }
}

is_number <- function(value, min = -Inf, max = Inf) {
  is.numeric(value) && length(value) == 1 && is.finite(value) && value >= min && value <= max
}

check_number <- function(value, min = -Inf, max = Inf, name = deparse(substitute(value))) {
  if (!is_number(value, min, max)) {
    abort_argument(name, paste0("a number", describe_range(min, max)), value)
  }
  as.double(value)
}

check_count <- function(value, min = 1, max = .Machine$integer.max,
                        name = deparse(substitute(value))) {
  if (!is_number(value, min, max) || value != trunc(value)) {
    shown_max <- if (missing(max) && !is_number(value, max)) Inf else max
    abort_argument(name, paste0("a whole number", describe_range(min, shown_max)), value)
  }
  as.integer(value)
}

check_flag <- function(value, name = deparse(substitute(value))) {
  if (!isTRUE(value) && !isFALSE(value)) {
    abort_argument(name, "TRUE or FALSE", value)
  }
  isTRUE(value)
}

# All of `choices`, as in a function's usage, stands for the first.
check_choice <- function(value, choices, name = deparse(substitute(value))) {
  if (identical(value, choices)) {
    return(choices[1])
  }
  if (!rlang::is_string(value, choices)) {
    abort_argument(name, paste("one of", toString(dQuote(choices, FALSE))), value)
  }
  value
}

# `made_by` names the function that returns this class.
check_class <- function(value, class, made_by, name = deparse(substitute(value))) {
  if (!inherits(value, class)) {
    abort_argument(name, paste0("the result of ", made_by, "()", collapse = " or "), value)
  }
  value
}

# `NULL` draws a seed from R's generator. A given seed leaves that generator untouched.
check_seed <- function(seed) {
  if (is.null(seed)) {
    return(sample.int(.Machine$integer.max, 1))
  }
  check_count(seed, -.Machine$integer.max, .Machine$integer.max)
}

check_dots_empty <- function(...) {
  if (...length() > 0) {
    unused <- rlang::names2(rlang::enexprs(...))
    unused[unused == ""] <- "(unnamed)"
    abort_resem("argument", c(
      "Unknown argument{?s}: {.arg {unused}}.",
      i = "Check the spelling, and give optional arguments by their full names."
    ))
  }
}
