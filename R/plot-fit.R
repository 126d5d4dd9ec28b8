#' Plot a measurement model
#'
#' `plot()` and `ggplot2::autoplot()` return the same ggplot, which you can add to and save.
#'
#' * `"loadings"`: a heat map, sorted by factor, with zeros left blank. Past `n` items (50) it shows
#'   the whole pattern without names.
#' * `"top"`: the `n` (10) largest loadings of each factor.
#' * `"tuning"`: the Index of Sparseness and the explained variance against the number of nonzero
#'   loadings, from [resem_tuning()].
#' * `"scores"`: the scores of each pair of `factors`, coloured by `group`. At most `n` (10,000)
#'   evenly spaced rows are drawn.
#' * `"diagram"`: a path diagram of the `n` (30) leading items, with the correlations that the fit
#'   prints.
#'
#' @param x,object The result of [resem_fit()].
#' @param type A string: `"loadings"`, `"top"`, `"tuning"`, `"scores"` or `"diagram"`. With a
#'   `group`, the default is `"scores"`.
#' @param factors Names or positions of the factors to show. `NULL` shows all, but the first 3 for
#'   `"scores"` and the first 12 for `"top"` and `"diagram"`.
#' @param group The name of a column of the data, an expression in its columns, or a vector with a
#'   value per row. It colours the scores.
#' @param n A whole number, `Inf`, or `NULL` for the defaults above.
#' @param labels `TRUE` or `FALSE`. Show the items' variable labels, where the data had them?
#' @param ... For `plot()`, the arguments of `autoplot()`.
#' @return A ggplot.
#' @examples
#' fit <- resem_fit(iris, 2)
#' plot(fit)
#' plot(fit, "scores", group = Species)
#' @export
plot.resem <- function(x, ...) ggplot2::autoplot(x, ...)

# nolint start: object_name_linter. The generic is ggplot2's.
#' @rdname plot.resem
#' @exportS3Method ggplot2::autoplot
autoplot.resem <- function(object, type = NULL, ..., factors = NULL, group = NULL, n = NULL,
                           labels = TRUE) {
  # nolint end
  check_dots_empty(...)
  object <- upgrade(object)
  group <- rlang::enquo(group)
  type <- check_plot_type(type, grouped = !rlang::quo_is_null(group))
  n <- if (!is.null(n)) check_most(n)
  count <- ncol(object$loadings)
  shown <- if (is.null(factors)) {
    utils::head(seq_len(count), switch(type, scores = 3, top = , diagram = 12, Inf))
  } else {
    unique(match_factors(object, factors))
  }
  loadings <- if (!type %in% c("tuning", "scores")) labelled_loadings(object, shown, labels)
  plot <- switch(type,
    loadings = plot_heat_map(loadings, n %||% 50),
    top = plot_top_loadings(loadings, n %||% if (length(shown) > 6) 5 else 10),
    tuning = plot_tuning(object),
    scores = plot_scores(object, shown, group, n %||% 1e4),
    diagram = plot_diagram(
      loadings, reported_model(object)$phi[shown, shown, drop = FALSE], n %||% 30
    )
  )
  if (is.null(factors) && length(shown) < count && type != "tuning") {
    subtitle <- paste("The first", length(shown), "of", count, "factors")
    plot <- plot + ggplot2::labs(subtitle = subtitle)
  }
  plot
}

check_plot_type <- function(type, grouped) {
  types <- c("loadings", "top", "tuning", "scores", "diagram")
  type <- check_choice(type %||% if (grouped) "scores" else "loadings", types, name = "type")
  if (grouped && type != "scores") {
    abort_resem("argument", "{.arg group} needs {.code type = \"scores\"}.")
  }
  type
}

labelled_loadings <- function(fit, factors, labels) {
  loadings <- fit$loadings[, factors, drop = FALSE]
  if (all(loadings == 0)) {
    abort_resem("empty_factor", "No item loads on {listing(colnames(loadings))}: nothing to plot.")
  }
  text <- fit$input$labels
  if (check_flag(labels) && !is.null(text)) {
    rownames(loadings) <- ifelse(is.na(text), names(text), paste0(names(text), ": ", text))
  }
  colnames(loadings) <- plot_labels(colnames(loadings), 24)
  loadings
}

plot_heat_map <- function(loadings, most) {
  main <- main_loadings(loadings)
  named <- nrow(loadings) <= most
  # Without names, each block runs from positive to negative. No device shows more rows than these.
  rows <- if (named) main$order else order(main$factor == 0, main$factor, -main$loading)
  drawn <- if (named) rows else rows[evenly_spaced(length(rows), 600)]
  step <- length(rows) / length(drawn)
  cells <- new_frame(list(
    item = rep(rownames(loadings)[drawn], ncol(loadings)),
    row = rep(step * (seq_along(drawn) - 0.5) + 0.5, ncol(loadings)),
    factor = factor_in_order(rep(colnames(loadings), each = length(drawn))),
    loading = c(loadings[drawn, ])
  ))
  cells <- cells[cells$loading != 0, ]
  limit <- max(1, abs(cells$loading))
  layers <- if (named) {
    list(
      ggplot2::geom_tile(width = 1, height = 1, colour = "white"),
      if (ncol(loadings) <= 15) loading_text(length(rows)),
      ggplot2::scale_y_reverse(
        NULL,
        breaks = seq_along(rows), labels = plot_labels(rownames(loadings)[rows], 48),
        expand = c(0, 0)
      ),
      ggplot2::theme(axis.text.y = ggplot2::element_text(size = min(9, 300 / length(rows))))
    )
  } else {
    list(
      ggplot2::geom_tile(width = 1, height = step),
      ggplot2::scale_y_reverse(
        paste(format_count(length(rows)), "items, sorted by their largest loading"),
        breaks = whole_breaks, labels = format_count, expand = c(0, 0)
      )
    )
  }
  ggplot2::ggplot(cells, ggplot2::aes(.data$factor, .data$row, fill = .data$loading)) +
    plot_theme() +
    layers +
    ggplot2::expand_limits(y = c(0.5, length(rows) + 0.5)) +
    ggplot2::scale_x_discrete(NULL, drop = FALSE, expand = c(0, 0.5)) +
    ggplot2::scale_fill_gradient2(
      "Loading",
      low = plot_colours(2)[2], high = plot_colours(1), limits = c(-limit, limit)
    ) +
    ggplot2::theme(
      panel.grid.major = ggplot2::element_blank(),
      panel.border = ggplot2::element_rect(fill = NA, colour = "grey80")
    ) +
    leaning_labels(colnames(loadings))
}

loading_text <- function(rows) {
  list(
    ggplot2::geom_text(
      ggplot2::aes(
        label = format_decimals(.data$loading),
        colour = ifelse(.data$loading > 0.8, "white", "black")
      ),
      size = min(3.2, 100 / rows)
    ),
    ggplot2::scale_colour_identity()
  )
}

plot_top_loadings <- function(loadings, most) {
  top <- lapply(seq_len(ncol(loadings)), function(q) largest_rows(loadings[, q], most))
  factor <- rep(seq_along(top), lengths(top))
  rows <- unlist(top)
  counts <- colSums(loadings != 0)
  shares <- ifelse(counts > most, paste0(" (", most, " of ", format_count(counts), ")"), "")
  titles <- paste0(colnames(loadings), shares)
  names <- plot_labels(rownames(loadings)[unique(rows)], 30)[match(rows, unique(rows))]
  columns <- if (max(nchar(names), 0) > 16 || length(top) == 4) 2 else 3
  bars <- new_frame(list(
    item = rownames(loadings)[rows], place = factor_in_order(seq_along(rows), downward = TRUE),
    factor = factor_in_order(titles[factor]), loading = loadings[cbind(rows, factor)]
  ))
  room <- ggplot2::expansion(c(0, 0.4))
  # Bars are as thick in a panel with few items as in a full one.
  bars$height <- 0.85 * lengths(top)[factor] / max(lengths(top), if (length(top) > 3) 5 else 10)
  ggplot2::ggplot(bars, ggplot2::aes(abs(.data$loading), .data$place)) +
    ggplot2::geom_tile(ggplot2::aes(
      abs(.data$loading) / 2,
      width = abs(.data$loading), height = .data$height, fill = .data$loading > 0
    )) +
    ggplot2::geom_text(
      ggplot2::aes(label = format_decimals(.data$loading)),
      hjust = -0.15, size = 2.7
    ) +
    ggplot2::facet_wrap("factor", scales = "free_y", ncol = columns) +
    ggplot2::scale_x_continuous("Size of the loading", breaks = NULL, expand = room) +
    ggplot2::scale_y_discrete(NULL, labels = stats::setNames(names, seq_along(rows))) +
    sign_scale("fill") +
    plot_theme() +
    ggplot2::theme(
      panel.grid.major.y = ggplot2::element_blank(), axis.text.y = ggplot2::element_text(size = 8)
    )
}

plot_tuning <- function(fit) {
  curve <- resem_tuning(fit)
  chosen <- curve$nonzero[curve$chosen]
  measures <- c("Index of Sparseness", "Explained variance")
  points <- new_frame(list(
    nonzero = rep(curve$nonzero, 2), value = c(curve$index, curve$pev),
    measure = factor_in_order(rep(measures, each = nrow(curve))), chosen = rep(curve$chosen, 2)
  ))
  this_fit <- new_frame(list(
    nonzero = rep(sum(fit$loadings != 0), 2), value = c(fit$index, fit$pev),
    measure = factor_in_order(measures)
  ))
  ggplot2::ggplot(points, ggplot2::aes(.data$nonzero, .data$value)) +
    ggplot2::geom_vline(xintercept = chosen, linetype = 2, colour = "grey40") +
    ggplot2::geom_hline(
      ggplot2::aes(yintercept = .data$value),
      new_frame(list(value = fit$pev_pca, measure = this_fit$measure[2])),
      linetype = 3, colour = "grey40"
    ) +
    ggplot2::geom_line(colour = plot_colours(1), linewidth = 0.7) +
    ggplot2::geom_point(data = this_fit, colour = plot_colours(2)[2], size = 2.5) +
    ggplot2::facet_wrap("measure", ncol = 1, scales = "free_y") +
    ggplot2::scale_x_continuous("Nonzero loadings", breaks = whole_breaks, labels = format_count) +
    ggplot2::labs(y = NULL, caption = paste0(
      "Point: this fit (", format_count(this_fit$nonzero[1]), "). ",
      sprintf("Dashed: chosen on the curve (%s). ", format_count(utils::head(chosen, 1))),
      "Dotted: PCA."
    )) +
    plot_theme()
}
