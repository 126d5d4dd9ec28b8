# The look that all plots share.

#' @importFrom rlang .data
NULL

plot_theme <- function() {
  ggplot2::theme_minimal(base_size = 11) +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      panel.grid.major = ggplot2::element_line(colour = "grey92"),
      plot.background = ggplot2::element_rect(fill = "white", colour = NA),
      plot.margin = ggplot2::margin(6, 14, 6, 6),
      plot.caption = ggplot2::element_text(colour = "grey30"),
      strip.text = ggplot2::element_text(face = "bold", size = ggplot2::rel(0.9))
    )
}

# `n` colours that colour-blind readers can tell apart: Okabe and Ito's, and past those viridis.
# The first two stand for positive and negative.
plot_colours <- function(n) {
  okabe_ito <- c("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
  if (n <= length(okabe_ito)) okabe_ito[seq_len(n)] else grDevices::hcl.colors(n + 1)[seq_len(n)]
}

# For the aesthetic `x > 0`.
sign_scale <- function(aesthetics) {
  colours <- stats::setNames(plot_colours(2), c(TRUE, FALSE))
  ggplot2::scale_discrete_manual(aesthetics, values = colours, guide = "none")
}

# Users' names as labels: short, and still all different.
plot_labels <- function(text, width = 32) make.unique(shorten_middle(text, width), sep = " ")

# A factor whose levels stand in the order of their first appearance, or from the top down.
factor_in_order <- function(x, downward = FALSE) {
  factor(x, if (downward) rev(unique(x)) else unique(x))
}

# At most `most` evenly spaced positions out of `count`.
evenly_spaced <- function(count, most) {
  if (count <= most) seq_len(count) else round(seq(1, count, length.out = most))
}

whole_breaks <- function(limits) {
  breaks <- pretty(limits, 6)
  breaks[breaks == round(breaks)]
}

# Long names on the x axis lean, so that they do not run into each other.
leaning_labels <- function(labels) {
  if (max(nchar(labels, "width")) * length(labels) > 55) {
    ggplot2::theme(axis.text.x = ggplot2::element_text(angle = 45, hjust = 1))
  }
}
