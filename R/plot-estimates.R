#' Plot estimates with their intervals
#'
#' For a structural model, shows the paths without intercepts and variances, as coefficients or as a
#' diagram. For a bootstrap, shows its paths, factor correlations or nonzero loadings.
#'
#' @param x,object The result of [resem_structural()] or [resem_bootstrap()].
#' @param type A string. For a structural model, `"coefficients"` or `"diagram"`. For a bootstrap,
#'   `"paths"`, `"correlations"` or `"loadings"`; `NULL` gives the paths if it has any, and
#'   otherwise the loadings.
#' @param level A number between 0 and 1. The level of the intervals.
#' @param n A whole number, or `Inf`. The most estimates to show, of which the largest are kept.
#' @inheritParams plot.resem
#' @return A ggplot.
#' @examples
#' fit <- resem_fit(lavaan::HolzingerSwineford1939, 3, items = x1:x9)
#' paths <- resem_structural(fit, f3 ~ f1 + f2 + ageyr)
#' plot(paths)
#' plot(paths, "diagram")
#' plot(resem_bootstrap(fit, times = 100))
#' @export
plot.resem_structural <- function(x, ...) ggplot2::autoplot(x, ...)

# nolint start: object_name_linter. The generic is ggplot2's.
#' @rdname plot.resem_structural
#' @exportS3Method ggplot2::autoplot
autoplot.resem_structural <- function(object, type = c("coefficients", "diagram"), ...,
                                      level = 0.95, n = 40) {
  # nolint end
  check_dots_empty(...)
  object <- upgrade(object)
  type <- check_choice(type, c("coefficients", "diagram"))
  terms <- structural_parameters(object, check_level(level))
  if (!is.null(object$parameters)) {
    spelled <- paste0(spelled_terms(terms, gap = ""), group_suffix(terms$group))
    terms$term <- ifelse(terms$op == ":=", terms$term, spelled)
  }
  terms <- largest_terms(terms[is_path(terms), ], check_most(n), "paths")
  corrected <- describe_correction(object$correct)
  if (type == "diagram") {
    return(plot_structure(terms, object$factors, paste0(
      "Estimates ", corrected, ". Dashed: the ", 100 * level, "% interval includes 0."
    )))
  }
  plot_intervals(terms, terms$term, "Estimate", paste0(100 * level, "% intervals, ", corrected))
}

#' @rdname plot.resem_structural
#' @export
plot.resem_bootstrap <- function(x, ...) ggplot2::autoplot(x, ...)

# nolint start: object_name_linter. The generic is ggplot2's.
#' @rdname plot.resem_structural
#' @exportS3Method ggplot2::autoplot
autoplot.resem_bootstrap <- function(object, type = NULL, ..., level = object$level, n = 40) {
  # nolint end
  check_dots_empty(...)
  object <- upgrade(object)
  components <- c(paths = "path", correlations = "correlation", loadings = "loading")
  type <- type %||% if (is.null(object$model)) "loadings" else "paths"
  type <- check_choice(type, names(components))
  terms <- tidy(object, conf.level = check_level(level))
  terms <- terms[terms$component == components[[type]], ]
  if (type == "paths") {
    terms <- terms[is_path(object$parameters), ]
  }
  terms <- terms[which(terms$estimate != 0), ]
  if (type == "loadings") {
    terms$panel <- factor_in_order(terms$factor)
    terms <- terms[order(terms$panel, -abs(terms$estimate)), ]
  }
  terms <- largest_terms(terms, check_most(n), type)
  plot_intervals(
    terms, if (type == "loadings") terms$item else terms$term,
    switch(type, paths = "Estimate", loadings = "Loading", "Correlation of the common factors"),
    paste0(100 * level, "% percentile intervals from ", object$times - object$failed, " samples")
  )
}

# At most `most` rows, in their order. Panels take turns to add their next largest.
largest_terms <- function(terms, most, what) {
  if (nrow(terms) == 0) {
    abort_resem("argument", "There are no {what} to plot.")
  }
  panel <- as.integer(terms[["panel"]] %||% rep(1, nrow(terms)))
  sorted <- order(panel, -abs(terms$estimate))
  kept <- terms[sort(sorted[taken_in_turns(panel[sorted], most)]), ]
  if (nrow(terms) > most) {
    attr(kept, "subtitle") <- paste("The largest", most, "of", format_count(nrow(terms)), what)
  }
  kept
}

plot_intervals <- function(terms, names, title, caption) {
  term_plot(terms, names, "estimate") +
    ggplot2::geom_vline(xintercept = 0, colour = "grey50") +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$conf.low, xmax = .data$conf.high),
      colour = plot_colours(1), na.rm = TRUE
    ) +
    ggplot2::geom_point(colour = plot_colours(1), size = 1.8) +
    ggplot2::labs(x = title, caption = caption, subtitle = attr(terms, "subtitle"))
}

# A line for each row of `terms` under its name, grouped by `panel`, with the column `x` across.
term_plot <- function(terms, names, x) {
  terms$place <- factor_in_order(seq_along(names), downward = TRUE)
  labels <- plot_labels(unique(names), 40)[match(names, unique(names))]
  ggplot2::ggplot(terms, ggplot2::aes(.data[[x]], .data$place)) +
    ggplot2::scale_y_discrete(NULL, labels = stats::setNames(labels, seq_along(names))) +
    (if (nlevels(terms[["panel"]]) > 1) {
      ggplot2::facet_grid(panel ~ ., scales = "free_y", space = "free_y", labeller = panel_labels)
    }) +
    plot_theme() +
    ggplot2::theme(
      axis.text.y = ggplot2::element_text(size = min(9, 270 / length(names))),
      panel.border = ggplot2::element_rect(fill = NA, colour = "grey80"),
      strip.text.y = ggplot2::element_text(angle = 0), panel.spacing.y = ggplot2::unit(3, "pt")
    )
}

panel_labels <- function(labels) lapply(labels, function(text) shorten_middle(text, 24))
