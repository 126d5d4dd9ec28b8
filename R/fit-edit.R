#' Rename or reverse factors
#'
#' Both change the whole fit, so that scores, predictions, plots and stage 2 follow. When
#' [update()] refits it with as many factors, each name and direction goes to the new factor that is
#' most like the old one.
#'
#' @param fit The result of [resem_fit()].
#' @param ... For `resem_rename()`, pairs such as `anxiety = f1`, or new names for all the factors
#'   in their order. For `resem_flip()`, the factors to reverse. A factor is given by its name, with
#'   or without quotes, or by its position. Vectors of those work too.
#' @return The changed fit.
#' @examples
#' fit <- resem_fit(mtcars, 2)
#' fit |>
#'   resem_rename(economy = f1, sportiness = f2) |>
#'   resem_flip(economy)
#' resem_rename(fit, c("size", "gearing"))
#' @export
resem_rename <- function(fit, ...) {
  fit <- check_result(fit, "resem", "resem_fit")
  given <- factor_arguments(fit, ...)
  new <- colnames(fit$loadings)
  if (length(given) > 0 && all(rlang::have_name(given))) {
    positions <- match_factors(fit, given, "...")
    if (anyDuplicated(positions)) {
      abort_resem("argument", "{listing(new[positions[duplicated(positions)]])} gets two names.")
    }
    new[positions] <- names(given)
  } else if (is.null(names(given)) && length(given) == length(new) &&
               all(vapply(given, is.character, TRUE))) {
    new <- unlist(given)
  } else {
    abort_resem("argument", "Give pairs like {.code name = {new[1]}}, or {length(new)} name{?s}.")
  }
  arrange_factors(fit, names = factor_names(new, fit$input))
}

#' @rdname resem_rename
#' @export
resem_flip <- function(fit, ...) {
  fit <- check_result(fit, "resem", "resem_fit")
  signs <- rep(1, ncol(fit$loadings))
  given <- factor_arguments(fit, ...)
  # A computed vector of factors may be empty.
  signs[if (length(given) > 0) match_factors(fit, given, "...")] <- -1
  arrange_factors(fit, signs = signs)
}

# A list of single names and positions. A factor's bare name stands for itself.
factor_arguments <- function(fit, ...) {
  mask <- as.list(rlang::set_names(colnames(fit$loadings)))
  given <- lapply(rlang::enquos(...), function(argument) {
    tryCatch(as.list(rlang::eval_tidy(argument, mask)), error = function(cause) {
      abort_resem("argument", "The fit's factors are {listing(names(mask))}.", parent = cause)
    })
  })
  if (length(given) == 0) {
    abort_resem("argument", "Say which of {listing(names(mask))} to change.")
  }
  do.call(c, given)
}

# The positions of factors that are given by name or by position.
match_factors <- function(fit, factors, name = "factors") {
  names <- colnames(fit$loadings)
  positions <- vapply(factors, function(factor) {
    if (!rlang::is_scalar_atomic(factor) || is.logical(factor)) {
      return(NA_integer_)
    }
    match(factor, if (is.numeric(factor)) seq_along(names) else names)
  }, 0L, USE.NAMES = FALSE)
  if (length(positions) == 0 || anyNA(positions)) {
    wanted <- paste("among the factors", listing(names), "or their positions")
    abort_argument(name, wanted, if (anyNA(positions)) factors[[which(is.na(positions))[1]]])
  }
  positions
}

# Gives a refit the names and directions that the user gave the `old` fit. A name such as "calm"
# would be wrong on a factor that has come back reversed, or in another place.
carry_edits <- function(fit, old) {
  shared <- intersect(rownames(fit$loadings), rownames(old$loadings))
  names <- colnames(old$loadings)
  if (!isTRUE(old$edited) || length(shared) == 0 || ncol(fit$loadings) != length(names)) {
    return(fit)
  }
  loadings <- fit$loadings[shared, , drop = FALSE]
  target <- old$loadings[shared, , drop = FALSE]
  # A pattern, keys or a count per factor tie each name to its place.
  tied <- !is.null(fit$settings$pattern) || length(fit$settings$nonzero) > 1 ||
    is_key_list(fit$settings$factors)
  match <- seq_along(names)
  if (!tied) {
    match <- order(rust_value(align_factors(list(loadings = loadings, target = target)))$order)
  }
  arrange_factors(
    fit,
    names = if (identical(colnames(fit$loadings), names)) names[match],
    signs = ifelse(colSums(loadings * target[, match, drop = FALSE]) < 0, -1, 1)
  )
}
