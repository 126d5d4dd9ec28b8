#' Print a measurement model
#'
#' Shows on one screen the data's size, how the solution was found, the sorted loadings with zeros
#' left blank, the explained variance, the correlations, and any reason not to trust the fit. All
#' are those of the common factors for the default method, and of the scores for the others.
#'
#' @param x The result of [resem_fit()].
#' @param digits A whole number. The decimals of loadings and correlations.
#' @param n A whole number, or `Inf`. The most items to show. With more, each factor shows its
#'   largest loadings.
#' @param ... Not used.
#' @return `x`, invisibly.
#' @seealso [summary.resem()] for more, and for the tables as data frames.
#' @examples
#' print(resem_fit(mtcars, 2), digits = 3)
#' @export
print.resem <- function(x, digits = 2, n = 26, ...) {
  x <- upgrade(x)
  digits <- check_count(digits, 1, 10)
  n <- check_most(n)
  model <- reported_model(x)
  main <- main_loadings(x$loadings)
  writeLines(c(
    fit_heading(x), "",
    loading_lines(x$loadings, main, x$input$labels, n, digits),
    nowhere_line(rownames(x$loadings)[main$factor == 0]), certainty_lines(model, digits), "",
    variance_line(model), correlation_lines(model, digits),
    diagnostic_lines(reported_diagnostics(x))
  ))
  invisible(x)
}

fit_heading <- function(fit) {
  empty <- colnames(fit$loadings)[colSums(fit$loadings != 0) == 0]
  c(
    data_lines(fit$input),
    wrapped_lines(
      "Regularized ESEM: ", counted(ncol(fit$loadings), "factor"),
      if (!is.null(fit$retention)) " (chosen by resem_factors())",
      ", ", counted(sum(fit$loadings != 0), "nonzero loading")
    ),
    wrapped_lines("Method \"", fit$method, "\": ", describe_method(fit)),
    if (length(empty) > 0) wrapped_lines("No item loads on ", listing(empty), "."),
    if (!fit$converged) "The fit did not converge: raise `max_iterations` in resem_control()."
  )
}

data_lines <- function(recipe) {
  details <- c(
    if (recipe$covariance) "from a correlation or covariance matrix",
    if (recipe$imputations > 1) paste("in", recipe$imputations, "imputations"),
    if (recipe$less_variable > 0) {
      paste("the most variable of", format_count(recipe$less_variable + length(recipe$items)))
    },
    if (recipe$missing_cells > 0) counted(recipe$missing_cells, "missing cell"),
    if (recipe$deleted_rows > 0) {
      paste(counted(recipe$deleted_rows, "row"), "deleted listwise")
    } else if (recipe$empty_rows > 0) {
      paste(counted(recipe$empty_rows, "empty row"), "left out")
    }
  )
  wrapped_lines(
    sprintf("%d observations of %d variables", recipe$n_obs, length(recipe$items)),
    if (length(details) > 0) paste0(" (", paste(details, collapse = "; "), ")")
  )
}

describe_method <- function(fit) {
  if (reports_common(fit)) {
    # `min_loading` can leave blank some loadings that are not small.
    small <- max(fit$common$small_sd, sqrt(mean(fit$common$all[fit$loadings == 0]^2)))
    size <- if (isTRUE(small > 0)) paste("of about", format_decimals(small)) else "at zero"
    blanks <- ncol(fit$loadings) > 1 && any(fit$loadings == 0)
    return(paste0("common factors", if (blanks) paste(", with the blank loadings", size)))
  }
  selection <- fit$selection
  if (!is.null(selection)) {
    return(paste0(
      "the Index of Sparseness chose ", format_count(selection$nonzero), "; re-tests added ",
      format_count(selection$added), ", dropped ", format_count(selection$dropped)
    ))
  }
  paste0(
    if (!is.na(fit$lambda)) paste0("lambda = ", signif(fit$lambda, 4), ", "),
    "Index of Sparseness ", sprintf("%.4f", fit$index)
  )
}

nowhere_line <- function(items) {
  if (length(items) > 0) {
    wrapped_lines("Loading on no factor: ", listing(items, if (length(items) > 12) 5 else 12), ".")
  }
}

# The range of the standard errors, and the loadings whose place in the pattern is least sure.
certainty_lines <- function(model, digits) {
  errors <- model[["std_error"]]
  if (all(is.na(errors))) {
    return(NULL)
  }
  doubt <- loading_doubt(model)
  unsure <- which(doubt > 0.1)
  shown <- loading_parameters(model$probability, utils::head(unsure[order(-doubt[unsure])], 4))
  entries <- sprintf(
    "%s on %s %s", shorten_middle(shown$item, 24), shorten(shown$factor, 14),
    format_decimals(shown$estimate)
  )
  more <- if (length(unsure) > 4) paste(", and", format_count(length(unsure) - 4), "more")
  span <- unique(format_decimals(range(errors, na.rm = TRUE), digits))
  c(
    paste0("Standard errors: ", paste(span, collapse = " to "), "."),
    if (length(unsure) > 0) {
      wrapped_lines("Unsure, with the probability of being salient: ", toString(entries), more, ".")
    }
  )
}

variance_line <- function(model) {
  paste0(
    "Explained variance: ", format_percent(model$pev),
    if (!reports_common(model)) {
      components <- counted(ncol(model$loadings), "component")
      paste0(" (PCA with ", components, ": ", format_percent(model$pev_pca), ")")
    }
  )
}
