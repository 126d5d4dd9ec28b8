# Checks of single arguments. Each returns the value, ready for use.

abort_argument <- function(name, wanted, value) {
  given <- if (!is.atomic(value) || length(value) != 1) {
    several <- is.vector(value) && length(value) > 1
    paste("{.obj_type_friendly {value}}", if (several) "of length {length(value)}")
  } else if (is.character(value)) {
    "{.val {shorten(value, 60)}}"
  } else {
    "{.val {value}}"
  }
  abort_resem("argument", paste0("{.arg {name}} must be {wanted}, not ", trimws(given), "."))
}

# Runs one of rlang's checks, whose error then has resem's classes and names the user's call.
with_argument_error <- function(check) {
  tryCatch(check, error = function(refusal) {
    class(refusal) <- c("resem_error_argument", "resem_error", class(refusal))
    refusal$call <- rlang::frame_call(user_frame())
    rlang::cnd_signal(refusal)
  })
}

describe_range <- function(min, max) {
  bounds <- vapply(c(min, max), format_number, "")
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
  # rlang lists the choices only for a string that it can compare with them.
  if (!identical(value, choices) && !(rlang::is_string(value) && validUTF8(value))) {
    abort_argument(name, paste("one of", toString(dQuote(choices, FALSE))), value)
  }
  with_argument_error(rlang::arg_match0(value, choices, name))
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
  if (...length() > 0) with_argument_error(rlang::check_dots_empty(environment()))
}

check_level <- function(level, name = deparse(substitute(level))) {
  if (!is_number(level, 0, 1) || level %in% 0:1) {
    abort_argument(name, "a number above 0 and below 1", level)
  }
  level
}

# The most rows to print or to plot: a count, or `Inf` for all.
check_most <- function(n, min = 1) {
  if (identical(n, Inf)) .Machine$integer.max else check_count(n, min)
}

# augment() has both names, as in broom.
data_or_newdata <- function(data, newdata) {
  if (!is.null(data) && !is.null(newdata)) {
    abort_resem("argument", "Give {.arg data} or {.arg newdata}, not both.")
  }
  newdata %||% data
}
