# The arguments of resem_fit(), checked and put in the form that Rust reads.

# What Rust reads in order to repeat a fit.
engine_settings <- function(fit) {
  settings <- method_settings(fit$settings, fit$control)
  sized_settings(settings, colnames(fit$loadings), rownames(fit$loadings))
}

# What can be checked before the data are read.
method_settings <- function(arguments, control) {
  implied <- if (!is.null(arguments$lambda)) {
    "lasso"
  } else if (!is.null(arguments$nonzero)) {
    "cardinality"
  }
  method <- arguments$method %||% implied %||% "refined"
  settings <- list(
    method = check_choice(method, names(method_arguments), "method"),
    nonzero = arguments$nonzero,
    lambda = if (!is.null(arguments$lambda)) check_number(arguments$lambda, 0, name = "lambda"),
    pattern = arguments$pattern,
    keys = if (is_key_list(arguments$factors)) check_keys(arguments$factors, "factors"),
    orthogonal = check_flag(arguments$orthogonal, "orthogonal"),
    unshrink = check_flag(arguments$unshrink, "unshrink")
  )
  searching <- c("starts", "start", "tolerance", "max_iterations", "min_items", "min_loading")
  settings <- c(settings, unclass(control)[searching])
  check_method_arguments(settings)
  settings
}

method_arguments <- list(
  refined = c("orthogonal", "min_items", "min_loading"),
  two_step = "unshrink",
  cardinality = c("nonzero", "orthogonal", "start"),
  lasso = c("nonzero", "lambda", "unshrink", "start")
)

check_method_arguments <- function(settings) {
  defaults <- formals(resem_control)
  given <- c(
    nonzero = !is.null(settings$nonzero), lambda = !is.null(settings$lambda),
    orthogonal = settings$orthogonal, unshrink = !settings$unshrink,
    start = !is.null(settings$start), min_items = settings$min_items != defaults$min_items,
    min_loading = !is.null(settings$min_loading)
  )
  for (name in setdiff(names(given)[given], method_arguments[[settings$method]])) {
    abort_resem("argument", c(
      "The {.val {settings$method}} method cannot use {.arg {name}}.",
      i = "Leave it out, or choose a method that can: {.val {methods_using(name)}}."
    ))
  }
  if (given[["nonzero"]] && given[["lambda"]]) {
    abort_resem("argument", "Give {.arg nonzero} or {.arg lambda}, not both.")
  }
  fixed <- if (settings$method == "lasso") "lambda" else "nonzero"
  if (given[["start"]] && !given[[fixed]]) {
    abort_resem("argument", "With {.arg start}, this method needs {.arg {fixed}}.")
  }
}

methods_using <- function(argument) {
  names(Filter(function(arguments) argument %in% arguments, method_arguments))
}

# The number or names of the factors, if an argument gives them.
given_factors <- function(factors, pattern, nonzero) {
  if (is_key_list(factors)) {
    return(names(factors))
  }
  per_factor <- length(nonzero) > 1
  count <- factors %||% ncol(pattern) %||% if (per_factor) length(nonzero)
  names <- colnames(pattern) %||% if (per_factor) names(nonzero)
  if (is_number(count) && count > 0 && length(names) == count) names else count
}

factor_names <- function(factors, recipe) {
  most <- min(length(recipe$items), recipe$n_obs - 1)
  if (!is.character(factors)) {
    return(paste0("f", seq_len(check_count(factors, 1, most))))
  }
  if (anyNA(factors) || !all(nzchar(factors)) || anyDuplicated(factors)) {
    abort_resem("argument", "Factor names must differ, and not be empty: {.val {factors}}.")
  }
  # R keeps `...` and `..1` for arguments, and has no symbol of over 10,000 bytes.
  reserved <- grepl("^[.][.]([.]|[0-9]+)$", factors, useBytes = TRUE)
  unusable <- factors[reserved | nchar(factors, "bytes") > 1000]
  if (length(unusable) > 0) {
    abort_resem("argument", c(
      "{listing(unusable)} cannot name a factor, since no formula could use it.",
      i = "A name has at most 1000 bytes, and is none of `...`, `..1`, `..2` and so on."
    ))
  }
  check_count(length(factors), 1, most, name = "length(factors)")
  unname(factors)
}

# Completes the settings, now that the items and factors are known.
sized_settings <- function(settings, factors, items) {
  settings$factors <- length(factors)
  if (!is.null(settings$pattern)) {
    settings$pattern <- check_pattern(settings$pattern, factors, items)
  }
  if (!is.null(settings[["keys"]])) {
    settings$keys <- key_matrix(settings$keys, items, "factors")
  }
  if (!is.null(settings$nonzero)) {
    settings$nonzero <- check_nonzero(settings, factors, length(items))
  }
  if (!is.null(settings$start)) {
    settings$start <- match_items(settings$start, factors, items, "start")
  }
  check_count(settings$min_items, 1, length(items), name = "min_items")
  settings
}

check_pattern <- function(pattern, factors, items) {
  if (is.data.frame(pattern)) {
    pattern <- as.matrix(pattern)
  }
  flags <- is.logical(pattern) || (is.numeric(pattern) && all(pattern %in% c(0, 1, NA)))
  if (!is.matrix(pattern) || !flags) {
    wanted <- "a matrix of TRUE (free), FALSE (zero) and NA (to select), or a list of items"
    abort_argument("pattern", wanted, pattern)
  }
  pattern <- match_items(pattern, factors, items, "pattern") == 1
  closed <- factors[colSums(is.na(pattern) | pattern) == 0]
  if (length(closed) > 0) {
    abort_resem("argument", "{.arg pattern} allows no loading on {.val {closed}}.")
  }
  pattern
}

# Puts the rows and columns of a matrix in the model's order: by name where it has names.
match_items <- function(x, factors, items, name) {
  if (!is.null(rownames(x))) {
    absent <- setdiff(items, rownames(x))
    if (length(absent) > 0) {
      abort_resem("argument", c(
        "{.arg {name}} has no row for {.val {absent}}.",
        i = "Add {length(absent)} row{?s}, or choose the items with {.arg items}."
      ))
    }
    x <- x[match(items, rownames(x)), , drop = FALSE]
  }
  if (nrow(x) != length(items) || ncol(x) != length(factors)) {
    abort_resem("argument", "{.arg {name}} must have {length(items)} rows (items) and
                             {length(factors)} column{?s} (factors), not {nrow(x)} and {ncol(x)}.")
  }
  if (setequal(colnames(x), factors)) {
    x <- x[, factors, drop = FALSE]
  }
  dimnames(x) <- list(items, factors)
  x
}

check_nonzero <- function(settings, factors, items) {
  nonzero <- settings$nonzero
  pattern <- settings$pattern
  free <- if (is.null(pattern)) numeric(length(factors)) else colSums(pattern, na.rm = TRUE)
  most <- free + if (is.null(pattern)) items else colSums(is.na(pattern))
  least <- pmax(free, 1)
  if (length(nonzero) == 1) {
    return(check_count(nonzero, sum(least), sum(most)))
  }
  if (settings$method == "lasso" || length(nonzero) != length(factors)) {
    wanted <- "one total or, for the cardinality method, one count per factor"
    abort_argument("nonzero", wanted, nonzero)
  }
  if (setequal(names(nonzero), factors)) {
    nonzero <- nonzero[factors]
  }
  counts <- mapply(check_count, nonzero, least, most, paste0("nonzero[", seq_along(factors), "]"))
  stats::setNames(counts, factors)
}
