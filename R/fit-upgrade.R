# Format 1 kept the user's `arguments` beside the `settings` that were made from them, and its
# recipe knew neither the assay nor the selection.

#' @export
upgrade_fields.resem <- function(x) {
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
  if (!is.null(x$retention)) {
    x$retention <- upgrade(x$retention)
  }
  x
}

# The call's own selection if it needs no variable of the user's, and otherwise the items.
saved_selection <- function(fit) {
  selection <- fit$call$items
  narrowed <- fit$input$less_variable > 0 && all(all.vars(selection) %in% column_names(fit$data))
  if (is.null(selection) || narrowed) selection else fit$input$items
}
