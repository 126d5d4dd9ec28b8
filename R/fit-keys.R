# Factors that are known by their items, as in list(calm = c("-N1", "-N2"), warm = "A3").

is_key_list <- function(x) is.list(x) && !is.data.frame(x)

check_keys <- function(keys, name) {
  is_items <- function(x) is.character(x) && length(x) > 0 && !anyNA(x)
  if (length(keys) == 0 || !rlang::is_named(keys) || !all(vapply(keys, is_items, NA))) {
    abort_argument(name, "a named list of items, such as list(calm = c(\"-N1\", \"N6\"))", keys)
  }
  keys
}

# Items by factors: 1 for a key, -1 for a reversed one, and otherwise 0.
key_matrix <- function(keys, items, name) {
  given <- unlist(keys, use.names = FALSE)
  # An item's own name may start with a minus sign.
  reversed <- !given %in% items & startsWith(given, "-")
  bare <- ifelse(reversed, substring(given, 2), given)
  if (!all(bare %in% items)) {
    abort_resem("argument", c(
      "{.arg {name}} lists {listing(unique(bare[!bare %in% items]))}, but there is no such item.",
      i = "The items are {listing(items)}."
    ))
  }
  signs <- matrix(0, length(items), length(keys), dimnames = list(items, names(keys)))
  cells <- cbind(match(bare, items), rep(seq_along(keys), lengths(keys)))
  signs[cells] <- 1 - 2 * reversed
  torn <- bare[signs[cells] != 1 - 2 * reversed]
  if (length(torn) > 0) {
    abort_resem("argument", "{.arg {name}} lists {listing(unique(torn))} with both signs.")
  }
  signs
}

# A `pattern` that is a list frees its items and no others, and its signs serve as keys.
listed_pattern <- function(settings, items) {
  if (!is_key_list(settings$pattern)) {
    return(settings)
  }
  keys <- check_keys(settings$pattern, "pattern")
  settings$pattern <- key_matrix(keys, items, "pattern") != 0
  names <- given_factors(settings$factors, settings$pattern, NULL)
  if (!is_key_list(settings$factors) && is.character(names) && length(names) == length(keys)) {
    ordered <- if (setequal(names, names(keys))) keys[names] else keys
    settings$factors <- stats::setNames(ordered, names)
  }
  settings
}

# Names without keys go by the size of the factors, which another sample may change.
note_names <- function(fit) {
  leading <- vapply(seq_len(ncol(fit$loadings)), function(q) {
    rows <- largest_rows(fit$loadings[, q], 3)
    toString(paste0(ifelse(fit$loadings[rows, q] < 0, "-", ""), rownames(fit$loadings)[rows]))
  }, "")
  inform_resem(
    "names", "The names went to the factors from the largest down: ",
    paste0(colnames(fit$loadings), " (", leading, ")", collapse = "; "),
    ".\nTo name each by its items, give `factors` as a list of keys."
  )
}
