# Penalized models that were saved in an earlier layout.

# Format 1 kept the `codes` and the factors' `levels` in place of a recipe.
#' @export
upgrade_fields.resem_ml <- function(x, from) { # nolint: object_name_linter. It is a method.
  if (from > 1) {
    return(x)
  }
  spec <- x$spec
  spec$recipe <- dataless_recipe(spec, NULL, spec$levels, spec[names(spec) == "codes"])
  spec[c("codes", "levels")] <- NULL
  x$spec <- spec
  x
}
