#' Plot selection frequencies
#'
#' Shows by name the terms that are in the fit or were selected in at least a tenth of the
#' resamples. If those are more than 50, it shows every frequency by its rank.
#'
#' @param x,object The result of [resem_stability()].
#' @param n A whole number, `Inf` or `NULL`. If given, shows the `n` most frequent terms by name.
#' @inheritParams plot.resem
#' @return A ggplot.
#' @examples
#' plot(resem_stability(resem_fit(mtcars, 2), times = 20))
#' @export
plot.resem_stability <- function(x, ...) ggplot2::autoplot(x, ...)

# nolint start: object_name_linter. The generic is ggplot2's.
#' @rdname plot.resem_stability
#' @exportS3Method ggplot2::autoplot
autoplot.resem_stability <- function(object, ..., n = NULL) {
  # nolint end
  check_dots_empty(...)
  object <- upgrade(object)
  terms <- object$table
  loadings <- !is.null(terms[["factor"]])
  terms$marked <- if (loadings) terms$estimate != 0 else terms$selected
  terms$panel <- if (loadings) factor(terms$factor, unique(terms$factor)) else factor("")
  terms <- terms[order(-terms$frequency, if (loadings) -abs(terms$estimate) else !terms$marked), ]
  notable <- terms$marked | terms$frequency >= 0.1 | nrow(terms) <= 50 & !loadings
  plot <- if (!is.null(n)) {
    plot_named_frequencies(utils::head(terms, check_most(n)), loadings)
  } else if (sum(notable) %in% 1:50) {
    plot_named_frequencies(terms[notable, ], loadings)
  } else {
    plot_ranked_frequencies(terms[terms$frequency > 0 | terms$marked | !any(notable), ], loadings)
  }
  marks <- if (loadings) paste(c("Nonzero", "Zero"), "in the fit") else c("Stable", "Not stable")
  keys <- c("TRUE", "FALSE")
  plot +
    ggplot2::geom_vline(xintercept = object$threshold, linetype = 2, colour = "grey40") +
    ggplot2::scale_x_continuous(
      "Selection frequency",
      limits = c(0, 1), breaks = c(0, 0.5, 1), labels = as.character
    ) +
    ggplot2::scale_colour_manual(NULL, values = plot_colours(2), limits = keys, labels = marks) +
    ggplot2::scale_shape_manual(NULL, values = c(16, 1), limits = keys, labels = marks) +
    ggplot2::labs(caption = paste0(
      object$times - object$failed, " resamples. Dashed: the threshold of ",
      signif(object$threshold, 2), "."
    )) +
    ggplot2::theme(legend.position = "top")
}

# From version 3.5, ggplot2 draws the key of a level that no point has only if it is asked to.
frequency_points <- function(size) {
  marks <- ggplot2::aes(colour = .data$marked, shape = .data$marked)
  ggplot2::geom_point(marks, size = size, show.legend = TRUE)
}

plot_named_frequencies <- function(terms, loadings) {
  term_plot(terms, if (loadings) terms$item else terms$term, "frequency") + frequency_points(2)
}

plot_ranked_frequencies <- function(terms, loadings) {
  panels <- lapply(split(seq_len(nrow(terms)), terms$panel), function(rows) {
    ranks <- evenly_spaced(length(rows), 500)
    cbind(rows[ranks], ranks)
  })
  drawn <- do.call(rbind, panels)
  terms <- terms[drawn[, 1], ]
  terms$rank <- drawn[, 2]
  title <- if (loadings) "Items, by rank" else "Terms, by rank"
  ggplot2::ggplot(terms, ggplot2::aes(.data$frequency, .data$rank)) +
    frequency_points(1.1) +
    (if (loadings) ggplot2::facet_wrap("panel", scales = "free_y", labeller = panel_labels)) +
    ggplot2::scale_y_reverse(title, labels = format_count) +
    plot_theme()
}
