# The scores of a fit, coloured by a group.

plot_scores <- function(fit, factors, group, most) {
  scores <- fit_scores(fit)[, factors, drop = FALSE]
  title <- if (!rlang::quo_is_null(group)) rlang::as_label(group)
  group <- group_values(fit, group)
  if (rlang::is_string(group)) {
    title <- group
    group <- given_frame(fit$input, fit_data(fit))[[group]] %||% group
  }
  scored <- which(!is.na(scores[, 1]))
  rows <- scored[evenly_spaced(length(scored), most)]
  group <- if (!is.null(group)) plotted_group(group, nrow(scores))[rows]
  plot <- if (ncol(scores) == 1) {
    plot_one_score(scores[rows, , drop = FALSE], group, title)
  } else {
    plot_score_pairs(scores[rows, , drop = FALSE], group, title)
  }
  plot + ggplot2::labs(caption = if (length(rows) < length(scored)) {
    paste(format_count(length(rows)), "of", format_count(length(scored)), "rows, evenly spaced")
  })
}

# The value of the quosure `group`, in which the columns of the fit's data come first.
group_values <- function(fit, group) {
  names <- all.vars(rlang::quo_get_expr(group))
  columns <- if (length(names) > 0 && !is.null(fit$data)) given_frame(fit$input, fit_data(fit))
  tryCatch(rlang::eval_tidy(group, columns), error = function(cause) {
    # A column cannot be found in data that the fit does not hold, and that is the cause to name.
    fit_data(fit)
    abort_resem("argument", "{.arg group} must be a column or a vector.", parent = cause)
  })
}

# A factor, or numbers with too many values to be one.
plotted_group <- function(group, rows) {
  if (!is.atomic(group) || length(group) != rows) {
    abort_argument("group", paste("a column of the data or a vector of length", rows), group)
  }
  group <- shown_column(group)
  if (is.numeric(group) && length(unique(group)) > 8) as.double(group) else factor(group)
}

plot_score_pairs <- function(scores, group, title) {
  pairs <- utils::combn(ncol(scores), 2)
  names <- factor_in_order(plot_labels(colnames(scores), 24))
  points <- new_frame(list(
    x = c(scores[, pairs[1, ]]), y = c(scores[, pairs[2, ]]),
    across = rep(names[pairs[1, ]], each = nrow(scores)),
    up = rep(names[pairs[2, ]], each = nrow(scores))
  ))
  points$group <- rep(group, ncol(pairs))
  plot <- ggplot2::ggplot(points, ggplot2::aes(.data$x, .data$y)) +
    score_points(group, title, nrow(scores) * ncol(pairs)) +
    plot_theme()
  if (ncol(pairs) == 1) {
    return(plot + ggplot2::labs(x = levels(names)[1], y = levels(names)[2]))
  }
  plot +
    ggplot2::facet_grid(up ~ across, switch = "both") +
    ggplot2::labs(x = NULL, y = NULL) +
    ggplot2::theme(strip.placement = "outside")
}

plot_one_score <- function(scores, group, title) {
  points <- new_frame(list(x = c(scores)))
  points$group <- group
  layers <- if (is.null(group)) {
    ggplot2::geom_histogram(bins = 30, fill = plot_colours(1), colour = "white")
  } else {
    spread <- ggplot2::position_jitter(0, if (is.factor(group)) 0.2 else 0, seed = 1)
    list(
      ggplot2::aes(y = .data$group), score_points(group, title, nrow(scores), position = spread),
      ggplot2::guides(colour = "none", shape = "none")
    )
  }
  ggplot2::ggplot(points, ggplot2::aes(.data$x)) +
    layers +
    ggplot2::labs(x = shorten(colnames(scores), 60), y = title %||% "Rows") +
    plot_theme()
}

# Groups differ in shape too, for print and for readers who cannot tell the colours apart.
score_points <- function(group, title, rows, ...) {
  crowded <- rows > 1000
  points <- function(...) {
    ggplot2::geom_point(..., size = if (crowded) 0.9 else 2, alpha = if (crowded) 0.45 else 0.85)
  }
  if (is.null(group)) {
    return(points(colour = plot_colours(1), ...))
  }
  if (!is.factor(group)) {
    return(list(
      points(ggplot2::aes(colour = .data$group), ...),
      ggplot2::scale_colour_viridis_c(title, end = 0.9)
    ))
  }
  count <- nlevels(group)
  legend <- ggplot2::guide_legend(override.aes = list(size = 2.5, alpha = 1))
  labels <- function(levels) shorten(ifelse(is.na(levels), "Missing", levels), 30)
  list(
    points(ggplot2::aes(colour = .data$group, shape = .data$group), ...),
    ggplot2::scale_colour_manual(
      title,
      values = plot_colours(count), na.value = "grey60", labels = labels, guide = legend
    ),
    ggplot2::scale_shape_manual(
      title,
      values = rep_len(c(16, 17, 15, 3, 1, 2, 8), count), na.value = 4, labels = labels
    ),
    # No legend can hold more groups than this.
    if (count > 30) ggplot2::guides(colour = "none", shape = "none")
  )
}
