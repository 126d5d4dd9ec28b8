# A default fit before format 3 reports least-squares loadings, and goes on doing so.

#' @export
upgrade_fields.resem <- function(x, from) { # nolint: object_name_linter.
  if (from < 2) {
    x <- with_one_recipe(x)
  }
  # That was the default, which is now to let the data decide.
  if (x$control$min_loading == 0.25) {
    x$control["min_loading"] <- list(NULL)
  }
  if (!is.null(x$retention)) {
    x$retention <- upgrade(x$retention)
  }
  x$diagnostics <- diagnose(x)
  x
}

# Format 1 kept the user's `arguments` beside the `settings` that were made from them, and its
# recipe knew neither the assay nor the selection.
with_one_recipe <- function(x) {
  recipe <- x$input
  recipe$assay <- suppressMessages(first_assay(x$data))
  recipe$most_variable <- x$arguments$most_variable
  recipe$selection <- saved_selection(x)
  if (length(recipe$codes$all) > 0) {
    recipe$codes <- with_codes(new_recipe(NULL), x$data, codes_argument(recipe$codes))$codes
  }
  x$input <- recipe
  x$settings <- x$arguments[
    c("factors", "method", "nonzero", "lambda", "pattern", "orthogonal", "unshrink")
  ]
  x[c("arguments", "orthogonal")] <- NULL
  x
}

# The call's own selection if it needs no variable of the user's, and otherwise the items.
saved_selection <- function(fit) {
  selection <- fit$call$items
  narrowed <- fit$input$less_variable > 0 && all(all.vars(selection) %in% column_names(fit$data))
  if (is.null(selection) || narrowed) selection else fit$input$items
}
