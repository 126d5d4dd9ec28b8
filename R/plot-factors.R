#' Plot the scree with the parallel analysis
#'
#' Shows the leading eigenvalues beside the mean of those of noise, and the threshold that a factor
#' must pass. The axis is logarithmic when the first eigenvalue would flatten the rest.
#'
#' @param x,object The result of [resem_factors()].
#' @param n A whole number, `Inf`, or `NULL` for those with a threshold. The eigenvalues to show.
#' @inheritParams plot.resem
#' @return A ggplot.
#' @examples
#' plot(resem_factors(mtcars))
#' @export
plot.resem_factors <- function(x, ...) ggplot2::autoplot(x, ...)

# nolint start: object_name_linter. The generic is ggplot2's.
#' @rdname plot.resem_factors
#' @exportS3Method ggplot2::autoplot
autoplot.resem_factors <- function(object, ..., n = NULL) {
  # nolint end
  check_dots_empty(...)
  object <- upgrade(object)
  scree <- utils::head(tidy(object), check_most(n %||% length(object$threshold)))
  series <- c(eigenvalue = "Data", threshold = "Threshold", noise_mean = "Mean of noise")
  lines <- new_frame(list(
    component = rep(scree$component, 3),
    eigenvalue = unlist(scree[names(series)], use.names = FALSE),
    series = factor_in_order(rep(series, each = nrow(scree)))
  ))
  lines <- lines[!is.na(lines$eigenvalue), ]
  steep <- min(lines$eigenvalue) > 1e-3 && scree$eigenvalue[1] > 10 * scree$threshold[1]
  ggplot2::ggplot(lines, ggplot2::aes(.data$component, .data$eigenvalue)) +
    ggplot2::geom_line(ggplot2::aes(colour = .data$series, linetype = .data$series)) +
    ggplot2::geom_point(
      data = scree, shape = 21, size = 2.4, colour = plot_colours(1),
      fill = ifelse(scree$retained, plot_colours(1), "white")
    ) +
    ggplot2::scale_colour_manual(NULL, values = c(plot_colours(2), "grey40")) +
    ggplot2::scale_linetype_manual(NULL, values = c("solid", "dashed", "dotted")) +
    ggplot2::scale_x_continuous("Component", breaks = whole_breaks) +
    (if (steep) ggplot2::scale_y_log10() else ggplot2::expand_limits(y = 0)) +
    ggplot2::labs(
      y = if (steep) "Eigenvalue (log scale)" else "Eigenvalue",
      caption = paste0(
        retention_criteria[[object$method]], " finds ", counted(object$factors, "factor"),
        if (object$factors > 0) " (filled)", "."
      )
    ) +
    plot_theme() +
    ggplot2::theme(legend.position = "top")
}
