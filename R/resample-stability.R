#' How often is each parameter selected?
#'
#' Repeats the whole selection in resamples of the rows, and gives the share of them in which each
#' parameter is not zero. Resamples run on threads, or on the workers of a [future::plan()], with
#' the same result. Workers need the packages future.apply and progressr.
#'
#' @param fit The result of [resem_fit()] or [resem_ml()].
#' @param times A whole number. The number of resamples.
#' @param ... Arguments of the methods.
#' @return A list of class `resem_stability`. `table`, which `tidy()` returns, is a data frame with
#'   each `term`, its selection `frequency`, and whether that reaches `threshold` (`selected`).
#'   `failed` counts the resamples, out of `times`, that gave no estimate and are left out, and
#'   `type` says how they were drawn.
#' @export
resem_stability <- function(fit, times = 100, ...) {
  UseMethod("resem_stability")
}

#' @export
resem_stability.default <- function(fit, times = 100, ...) {
  check_class(fit, c("resem", "resem_ml"), c("resem_fit", "resem_ml"))
}

# `table` has at least `term` and `frequency`, which was counted in the successful `resamples` of
# the `plan`. `...` holds an engine's own fields.
new_stability <- function(table, plan, resamples, threshold, ...) {
  table$selected <- table$frequency >= threshold
  fields <- list(table = table, failed = plan$times - length(resamples), threshold = threshold, ...)
  new_result(c(fields, plan[c("times", "type", "seed")]), "resem_stability")
}

#' @export
upgrade_fields.resem_stability <- function(x, from) { # nolint: object_name, object_length.
  x$fit <- if (!is.null(x[["fit"]])) upgrade(x[["fit"]])
  x
}

#' @export
print.resem_stability <- function(x, n = 30, ...) {
  table <- upgrade(x)$table
  seen <- which(table$frequency > 0)
  shown <- table[utils::head(seen[order(-table$frequency[seen])], check_most(n, 0)), ]
  cells <- cbind(
    frequency = sprintf("%.2f", shown$frequency), selected = ifelse(shown$selected, "yes", "")
  )
  writeLines(c(
    paste("Selection frequencies in", describe_resamples(x, "resamples")),
    paste0(
      sum(table$selected), " of ", nrow(table), " terms reach the threshold of ",
      format(x$threshold, digits = 3), "."
    ),
    "", if (nrow(shown) > 0) table_lines(cells, shown$term),
    if (nrow(shown) < nrow(table)) paste("tidy() lists all", nrow(table), "terms.")
  ))
  invisible(x)
}

#' @export
summary.resem_stability <- function(object, ...) {
  check_dots_empty(...)
  table <- upgrade(object)$table
  table[order(-table$frequency), , drop = FALSE]
}

#' @export
tidy.resem_stability <- function(x, ...) {
  check_tidy_dots(...)
  upgrade(x)$table
}

#' @export
glance.resem_stability <- function(x, ...) {
  check_tidy_dots(...)
  x <- upgrade(x)
  counts <- list(terms = nrow(x$table), selected = sum(x$table$selected))
  new_frame(c(x[c("times", "failed", "threshold")], counts))
}
