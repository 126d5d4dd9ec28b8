# Path diagrams of the measurement model and of the structural model.

# Factors stand on the left, each level with its items on the right.
plot_diagram <- function(loadings, phi, most) {
  main <- main_loadings(loadings)
  rows <- leading_items(main, most)
  main_factor <- main$factor[rows]
  # Each factor takes a line per item, at least two, and then a gap.
  counts <- tabulate(main_factor, ncol(loadings))
  lines <- pmax(counts, 2) + 0.6
  factor_y <- lines / 2 - cumsum(lines)
  item_y <- (factor_y + (counts + 1) / 2)[main_factor] - sequence(counts)
  paths <- loading_paths(loadings[rows, , drop = FALSE], main_factor, factor_y, item_y)
  names <- plot_labels(rownames(loadings)[rows], 36)
  size <- min(3.4, 85 / sum(lines))
  # Half the widths of the ellipses and of the boxes, and the room for the cross-loadings.
  texts <- list(colnames(loadings), names, paths$notes)
  shares <- vapply(texts, function(text) max(nchar(text, "width"), 0) + 3, 0) * size / 290
  span <- 1.7 / (1 - min(sum(shares), 0.75))
  half <- span * shares / 2
  height <- sum(lines) / 25
  ggplot2::ggplot(paths$arrows, ggplot2::aes(.data$x, .data$y)) +
    correlation_arcs(phi, factor_y, size, left = -2 * half[1]) +
    ggplot2::geom_segment(
      ggplot2::aes(
        xend = 1, yend = .data$item_y, colour = .data$loading > 0, linetype = .data$loading > 0,
        alpha = ifelse(.data$main, 1, 0.4)
      ),
      linewidth = 0.4, arrow = path_arrow()
    ) +
    path_labels(0.8, 0.2 * factor_y[main_factor] + 0.8 * item_y, main$loading[rows], size) +
    diagram_nodes(colnames(loadings), -half[1], factor_y, half[1], min(height, 1.1), size) +
    diagram_nodes(names, 1 + half[2], item_y, half[2], min(height / 1.5, 0.45), size, FALSE) +
    ggplot2::annotate(
      "text", 1.03 + 2 * half[2], item_y,
      label = paths$notes, hjust = 0, size = 0.9 * size, colour = "grey30"
    ) +
    ggplot2::expand_limits(x = 1 + 2 * sum(half[2:3]), y = c(0, -sum(lines))) +
    ggplot2::scale_alpha_identity() +
    ggplot2::labs(caption = diagram_caption(length(rows), sum(main$factor > 0), phi, paths$notes)) +
    diagram_style()
}

# Each item's cross-loadings are written in its `notes`. They get `arrows` too, if they are few.
loading_paths <- function(loadings, main_factor, factor_y, item_y) {
  cells <- which(loadings != 0, arr.ind = TRUE, useNames = FALSE)
  cells <- cells[order(-abs(loadings[cells])), , drop = FALSE]
  main <- cells[, 2] == main_factor[cells[, 1]]
  entries <- paste(shorten(colnames(loadings), 10)[cells[, 2]], format_decimals(loadings[cells]))
  by_item <- split(entries[!main], factor(cells[!main, 1], seq_along(main_factor)))
  notes <- vapply(by_item, function(text) {
    toString(if (length(text) > 2) c(text[1:2], "...") else text)
  }, "")
  arrows <- new_frame(list(
    x = rep(0, nrow(cells)), y = factor_y[cells[, 2]], item_y = item_y[cells[, 1]],
    loading = loadings[cells], main = main
  ))
  list(arrows = arrows[main | sum(!main) <= 12, ], notes = unname(notes))
}

# Numbers on white, so that the lines beneath do not cross them.
path_labels <- function(x, y, value, size) {
  text <- ifelse(abs(value) < 0.01, sprintf("%.1g", value), format_decimals(value))
  layer <- function(geom, ...) {
    ggplot2::annotate(geom, x, y, label = text, size = 0.9 * size, ...)
  }
  list(layer("label", colour = "white", label.padding = ggplot2::unit(0.1, "mm")), layer("text"))
}

# Ellipses for `latent` variables and boxes for the others. `width` and `height` are half of theirs.
diagram_nodes <- function(names, x, y, width, height, size, latent = TRUE) {
  angle <- seq(0, 2 * pi, length.out = 61)[-1] + 0.01
  node <- rep(seq_along(y), each = length(angle))
  elliptic <- rep_len(latent, length(y))[node]
  outline <- function(unit) ifelse(elliptic, unit, sign(unit))
  list(
    ggplot2::annotate(
      "polygon", rep_len(x, length(y))[node] + width * outline(cos(angle)),
      y[node] + height * outline(sin(angle)),
      group = node, fill = ifelse(elliptic, "grey95", "white"), colour = "grey20", linewidth = 0.3
    ),
    ggplot2::annotate("text", x, y, label = names, size = size)
  )
}

path_arrow <- function() ggplot2::arrow(20, ggplot2::unit(1.6, "mm"), type = "closed")

diagram_style <- function() {
  list(
    sign_scale("colour"),
    ggplot2::scale_linetype_manual(values = c(`TRUE` = "solid", `FALSE` = "42"), guide = "none"),
    plot_theme(),
    ggplot2::theme(
      axis.text = ggplot2::element_blank(), axis.title = ggplot2::element_blank(),
      panel.grid.major = ggplot2::element_blank()
    )
  )
}

correlation_arcs <- function(phi, y, size, left) {
  pairs <- largest_pairs(phi, 10, least = 0.1)
  if (nrow(pairs) == 0) {
    return(NULL)
  }
  angle <- seq(0, pi, length.out = 40)
  middle <- (y[pairs[, 1]] + y[pairs[, 2]]) / 2
  depth <- 0.7 * (pairs[, 2] - pairs[, 1]) / max(pairs[, 2] - pairs[, 1], 3)
  list(
    ggplot2::annotate(
      "path", left - c(outer(sin(angle), depth)),
      c(outer(cos(angle), y[pairs[, 1]] - middle)) + rep(middle, each = length(angle)),
      group = rep(seq_along(middle), each = length(angle)), colour = "grey55", linewidth = 0.3
    ),
    path_labels(left - depth, middle, phi[pairs], size)
  )
}

diagram_caption <- function(shown, loading, phi, notes) {
  large <- sum(abs(phi[upper.tri(phi)]) >= 0.1, na.rm = TRUE)
  paste(c(
    if (shown < loading) paste0("The leading ", shown, " of ", format_count(loading), " items."),
    if (any(nzchar(notes))) "Right: cross-loadings.",
    if (large > 10) "Arcs: 10 largest factor correlations.",
    if (large %in% 1:10) "Arcs: factor correlations from .10."
  ), collapse = " ")
}

# The regressions as arrows, with each variable one column to the right of its last predictor.
plot_structure <- function(terms, factors, caption) {
  subtitle <- attr(terms, "subtitle")
  terms <- largest_terms(terms[terms$op == "~", ], Inf, "regressions")
  nodes <- structure_layout(terms$rhs, terms$lhs)
  from <- nodes[match(terms$rhs, nodes$name), ]
  to <- nodes[match(terms$lhs, nodes$name), ]
  size <- min(3.6, 50 / max(table(nodes$x)))
  labels <- plot_labels(nodes$name, 22)
  half <- min(0.3, (max(nodes$x) + 0.6) * (0.03 + 0.0065 * max(nchar(labels, "width"))))
  height <- min(0.05, 0.4 / max(table(nodes$x)))
  direction <- ifelse(to$x >= from$x, 1, -1)
  arrows <- new_frame(list(
    x = from$x + direction * half, y = from$y, xend = to$x - direction * half,
    yend = to$y + 0.06 * (from$y - to$y), estimate = terms$estimate,
    clear = !(terms$conf.low < 0 & terms$conf.high > 0) %in% TRUE
  ))
  ggplot2::ggplot(arrows, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_segment(
      ggplot2::aes(
        xend = .data$xend, yend = .data$yend, colour = .data$estimate > 0, linetype = .data$clear
      ),
      arrow = path_arrow()
    ) +
    path_labels(
      0.7 * arrows$x + 0.3 * arrows$xend, 0.7 * arrows$y + 0.3 * arrows$yend, terms$estimate, size
    ) +
    diagram_nodes(labels, nodes$x, nodes$y, half, height, size, nodes$name %in% factors) +
    ggplot2::expand_limits(y = 0:1) +
    ggplot2::labs(caption = caption, subtitle = subtitle) +
    diagram_style()
}

structure_layout <- function(from, to) {
  names <- unique(c(from, to))
  depth <- stats::setNames(integer(length(names)), names)
  # The passes are counted, because a loop of paths has no deepest variable.
  for (pass in seq_along(unique(to))) {
    deepest <- tapply(depth[from] + 1L, to, max)
    depth[names(deepest)] <- pmin(deepest, pass)
  }
  x <- match(depth, sort(unique(depth))) - 1
  count <- stats::ave(x, x, FUN = length)
  y <- 1 - (stats::ave(x, x, FUN = seq_along) - 0.5) / count
  # A lone mediator stands above the direct path.
  y[count == 1 & x > 0 & x < max(x)] <- 0.85
  new_frame(list(name = names, x = x, y = y))
}
