#' Compare a solution with the truth
#'
#' Matches the factors of a solution with the true ones, and measures how well it recovered them.
#'
#' The order and signs of factors are arbitrary, so the Hungarian algorithm first finds the matching
#' with the largest sum of absolute congruences. When the numbers of factors differ, the smaller
#' matrix gets empty factors: they have congruence 0, and every loading opposite them is an error.
#' Items are matched by name, or by position when the two share no names.
#'
#' @param fit The result of `resem_fit()`, or a numeric matrix of loadings with exact zeros.
#' @param truth The result of [resem_simulate()], whose standardized loadings are used; another fit;
#'   or a numeric matrix of items by factors.
#' @return A list of class `resem_recovery`:
#'
#' * `pl`, the share of the loadings that are rightly zero or rightly nonzero (Le et al., 2026,
#'   equation 7), and the counts `false_nonzero` and `false_zero`;
#' * `factor_congruence`, Tucker's coefficient for each factor, and its mean `congruence`;
#' * `order` and `signs`: for each true factor, the column of `fit` that matches it (`NA` if none
#'   does) and its direction;
#' * `loadings`, those of `fit` in that order and direction, followed by any spare factors.
#'
#' `tidy()` gives a row per factor, and `glance()` one row.
#' @inherit resem_simulate references
#' @examples
#' simulated <- resem_simulate(200, factors = 3, items = 5, cross_loading = 0.5, seed = 1)
#' rotated <- varimax(prcomp(simulated$data, scale. = TRUE, rank. = 3)$rotation)$loadings
#' resem_recovery(rotated * (abs(rotated) > 0.2), simulated)
#' @export
resem_recovery <- function(fit, truth) {
  estimate <- recovery_loadings(if (!missing(fit)) fit, "fit")
  target <- recovery_loadings(if (!missing(truth)) truth, "truth")
  estimate <- rows_as_in_truth(estimate, target)
  factors <- max(ncol(estimate), ncol(target))
  widened <- lapply(list(loadings = estimate, target = target), function(loadings) {
    cbind(loadings, matrix(0, nrow(loadings), factors - ncol(loadings)))
  })
  matched <- rust_value(align_factors(widened))

  names <- colnames(name_loadings(target))
  names <- c(names, sprintf("spare%d", seq_len(factors - ncol(target))))
  signs <- rep(matched$signs, each = nrow(target))
  aligned <- widened$loadings[, matched$order, drop = FALSE] * signs
  colnames(aligned) <- names
  found <- aligned != 0
  real <- widened$target != 0
  matched$order[matched$order > ncol(estimate)] <- NA
  new_result(
    list(
      pl = mean(found == real), false_nonzero = sum(found & !real), false_zero = sum(real & !found),
      congruence = mean(matched$congruence),
      factor_congruence = stats::setNames(matched$congruence, names),
      order = stats::setNames(matched$order, names), signs = stats::setNames(matched$signs, names),
      loadings = aligned
    ),
    "resem_recovery"
  )
}

recovery_loadings <- function(x, name) {
  if (inherits(x, "resem_simulation")) {
    return(upgrade(x)$standardized)
  }
  if (inherits(x, "resem")) {
    return(upgrade(x)$loadings)
  }
  check_loadings(x, name, "a fit, a simulation or a matrix of finite loadings")
}

# The rows of `estimate` in the order of those of `target`.
rows_as_in_truth <- function(estimate, target) {
  given <- rownames(estimate)
  wanted <- rownames(target)
  if (!identical(given, wanted) && any(given %in% wanted)) {
    unmatched <- c(setdiff(given, wanted), setdiff(wanted, given), wanted[duplicated(wanted)])
    if (length(unmatched) > 0) {
      abort_resem("argument", c(
        "{.arg fit} and {.arg truth} must have the same items.",
        x = "No single match for {.val {unmatched}}."
      ))
    }
    estimate <- estimate[order(match(given, wanted)), , drop = FALSE]
  }
  if (nrow(estimate) != nrow(target)) {
    abort_resem(
      "argument",
      "{.arg fit} has {nrow(estimate)} item{?s}, but {.arg truth} has {nrow(target)}."
    )
  }
  estimate
}

#' @export
print.resem_recovery <- function(x, ...) {
  x <- upgrade(x)
  writeLines(c(
    sprintf(
      "Recovery rate (PL): %.3f, with %d of %d loadings wrongly nonzero and %d wrongly zero",
      x$pl, x$false_nonzero, length(x$loadings), x$false_zero
    ),
    sprintf("Tucker congruence: %.3f on average", x$congruence), "",
    table_lines(cbind(Congruence = sprintf("%.3f", x$factor_congruence)), names(x$order))
  ))
  invisible(x)
}

#' @export
tidy.resem_recovery <- function(x, ...) {
  check_tidy_dots(...)
  x <- upgrade(x)
  data.frame(
    factor = names(x$order), match = x$order, sign = x$signs, congruence = x$factor_congruence,
    row.names = NULL
  )
}

#' @export
glance.resem_recovery <- function(x, ...) {
  check_tidy_dots(...)
  new_frame(upgrade(x)[c("pl", "false_nonzero", "false_zero", "congruence")])
}
