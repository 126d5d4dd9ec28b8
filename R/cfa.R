#' Confirm a fit's pattern with 'lavaan'
#'
#' `resem_syntax()` writes the fit's nonzero loadings as a confirmatory factor model, and
#' `resem_cfa()` fits it. The factors have unit variance and point the same way as in `fit`. Fit
#' indices from the rows that chose the pattern are too good, so confirm it on new `data`. The
#' default method's small loadings are zero here, so the factors tend to correlate more than in
#' `fit`.
#'
#' To compare groups, use `resem_cfa()` with `group` and `group.equal`: the string from
#' `resem_syntax()` fixes the factors' variances in every group.
#'
#' The model is made identified where it can be. A factor's only item has no error. The two items of
#' a factor that hardly correlates with any other get standardized loadings of equal size. Items
#' that load nowhere are left out, and the factors of an orthogonal fit stay uncorrelated.
#'
#' Names that 'lavaan' cannot parse get an alias, such as `HLA_DRA` for `HLA-DRA`. `resem_cfa()`
#' renames the columns for you. With missing cells it uses full-information maximum likelihood,
#' unless the fit deleted rows listwise; for a 'mice' object, it does so on the incomplete data.
#'
#' @section Size:
#' The memory that 'lavaan' needs grows with up to the fourth power of the number of items.
#' `resem_cfa()` estimates its work beforehand, and refuses a model that would take more than 8 GB
#' or ten minutes. With 1,000 rows in one group, that allows about this many items:
#'
#' | Estimation | lavaan 0.6 | lavaan 0.7 |
#' |---|--:|--:|
#' | Maximum likelihood | 140 | 600 |
#' | with `information = "observed"` | 600 | 600 |
#' | with `se = "none"` | 2,200 | 2,200 |
#' | with missing cells in nearly every row | 105 | 105 |
#' | A robust estimator | 125 | 125 |
#' | with missing cells in nearly every row | 65 | 65 |
#' | Ordered items | 130 | 130 |
#'
#' For a larger model, pass `resem_syntax()` to [lavaan::cfa()] yourself.
#'
#' @param fit The result of [resem_fit()]. Or that of [resem_stability()] on it, for the loadings
#'   that reach its threshold.
#' @param data `NULL` for the fit's own data, or new data of any kind that [resem_fit()] takes. A
#'   new covariance matrix needs its sample size as `sample.nobs`.
#' @param ... Further arguments of [lavaan::cfa()], such as `estimator`, `ordered` or `group`.
#' @param model `NULL`, or a character string of 'lavaan' syntax to add, such as `"x1 ~~ x2"`. It
#'   may use any column of the data; put names such as `` `HLA-DRA` `` between backticks. What it
#'   says of a parameter replaces what the pattern says.
#' @return `resem_syntax()` gives one string, and `resem_cfa()` a fitted 'lavaan' object. If any
#'   name has an alias, the attribute `"aliases"` holds the aliases, named by the originals.
#' @examples
#' pupils <- lavaan::HolzingerSwineford1939
#' first <- pupils$school == "Pasteur"
#' fit <- resem_fit(pupils[first, ], 3, items = x1:x9, seed = 1)
#' cat(resem_syntax(fit))
#'
#' confirmed <- resem_cfa(fit, pupils[!first, ])
#' lavaan::fitMeasures(confirmed, c("cfi", "rmsea"))
#' lavaan::anova(confirmed, resem_cfa(fit, pupils[!first, ], model = "x7 ~~ x8"))
#' @export
resem_cfa <- function(fit, data = NULL, ..., model = NULL) {
  model <- add_lines(cfa_model(fit), model)
  given <- lavaan_arguments(list(...))
  arguments <- alias_arguments(cfa_sample(model, data, given), model$aliases)
  arguments <- with_defaults(arguments, cfa_defaults(model, arguments))
  variables <- length(model$items) + length(model$variables)
  check_lavaan_size(
    arguments, variables, sum(model$loads) + variables + choose(length(model$factors), 2),
    "Keep fewer items with {.arg nonzero} or {.arg items} in {.fn resem_fit}, or confirm a few
     factors at a time. {.fn resem_structural} needs no confirmatory model."
  )
  result <- call_lavaan("cfa", arguments)
  if (is.null(given[["start"]])) {
    # modindices() and others would go back to the fit's starts in place of the estimates.
    result@Options$start <- "default"
  }
  if (!isFALSE(arguments[["do.fit"]]) && !inspect_lavaan(result, "converged")) {
    warn_resem("convergence", "lavaan found no solution. These data may not support the pattern.")
  }
  mark_aliases(result, model$aliases)
}

#' @rdname resem_cfa
#' @export
resem_syntax <- function(fit) {
  model <- cfa_model(fit)
  parameters <- cfa_parameters(model, cbind(model$fit$scale[names(model$items)]), scaled = TRUE)
  mark_aliases(write_syntax(parameters, aliases = character()), model$aliases)
}

# The model with the user's `lines`, their `rows`, and the further `variables` that they name.
add_lines <- function(model, lines) {
  if (is.null(lines)) {
    return(model)
  }
  parsed <- parse_syntax(check_syntax(lines), model$aliases)
  rows <- syntax_rows(parsed$syntax)
  named <- unique(unlist(strsplit(table_variables(rows, "ov"), ":", fixed = TRUE)))
  # lavaan reads some names that have an alias, such as those with accents.
  bare <- intersect(setdiff(named, parsed$aliases), names(parsed$aliases))
  model$aliases <- replace(parsed$aliases, bare, bare)
  model$items[] <- model$aliases[seq_along(model$items)]
  model$factors[] <- model$aliases[length(model$items) + seq_along(model$factors)]
  model$variables <- to_user_names(setdiff(named, c(model$items, model$factors)), model$aliases)
  c(model, list(lines = parsed$syntax, rows = rows))
}

# The syntax, the scale of the factors and the starting values that suit lavaan's `arguments`.
cfa_defaults <- function(model, arguments) {
  shaping <- arguments[names(arguments) %in% c("group", "group.equal", "mimic", "effect.coding")]
  options <- if (length(shaping) > 0) lavaan_options(shaping)
  model$orthogonal <- model$orthogonal || isTRUE(arguments[["orthogonal"]])
  units <- item_units(model, arguments, options)

  # Unlike variances fixed in the syntax, `std.lv` frees them in groups that share the loadings.
  std_lv <- arguments[["std.lv"]] %||% !"loadings" %in% options[["effect.coding"]]
  rows <- model$rows
  parameters <- cfa_parameters(model, units, scaled = FALSE, restated = rows$lhs[rows$op == "=~"])
  stated <- c(paste(rows$lhs, rows$op, rows$rhs), paste(rows$rhs, "~~", rows$lhs)[rows$op == "~~"])
  parameters <- parameters[!paste(parameters$lhs, parameters$op, parameters$rhs) %in% stated, ]
  syntax <- if (nrow(parameters) > 0) write_syntax(parameters, aliases = character())
  defaults <- list(model = paste0(syntax, model$lines), std.lv = std_lv)
  if (isTRUE(std_lv) && !any(is_ordinal(arguments))) {
    defaults$start <- cfa_starts(model, rowMeans(units))
  }
  defaults
}
