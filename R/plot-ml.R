#' Plot the path of a penalized model
#'
#' `plot()` and `ggplot2::autoplot()` return the same ggplot. A dashed line marks the chosen lambda.
#' Lambdas that did not converge are left out.
#'
#' * `"path"`: each penalized parameter against lambda. Those that the chosen model keeps are
#'   coloured, and the `n` largest of them are named.
#' * `"criterion"`: the measure that chose lambda, with one standard error for cross-validation.
#'
#' @param x,object The result of [resem_ml()].
#' @param type `"path"` or `"criterion"`.
#' @param n A whole number. The most parameters to name.
#' @param standardize `TRUE` to draw the parameters on the scale on which they are penalized, or
#'   `FALSE` for the units of the data.
#' @param ... For `plot()`, the arguments of `autoplot()`.
#' @return A ggplot.
#' @examples
#' fit <- resem_ml("mpg ~ cyl + disp + hp + drat + wt + qsec", mtcars)
#' plot(fit)
#' plot(fit, "criterion")
#' @export
plot.resem_ml <- function(x, ...) ggplot2::autoplot(x, ...)

#' @rdname plot.resem_ml
#' @exportS3Method ggplot2::autoplot
# nolint start: object_name_linter. The generic is ggplot2's.
autoplot.resem_ml <- function(object, type = c("path", "criterion"), ..., n = 7,
                              standardize = object$settings$standardize) {
  # nolint end
  check_dots_empty(...)
  object <- upgrade(object)
  type <- check_choice(type, c("path", "criterion"))
  shown <- which(object$path$converged | object$path$lambda == object$lambda)
  lambdas <- object$path$lambda[shown]
  if (nrow(object$penalized) == 0) {
    abort_resem("argument", "Nothing is penalized, so there is no path to plot.")
  }
  plot <- if (type == "path") {
    plot_trajectories(object, shown, check_count(n, 0), check_flag(standardize))
  } else {
    plot_criterion(object, shown)
  }
  # A grid in equal ratios is drawn on a log scale.
  steps <- diff(sort(lambdas))
  logarithmic <- min(lambdas) > 0 && length(steps) > 1 && max(steps) > 3 * min(steps)
  scale <- if (logarithmic) ggplot2::scale_x_log10 else ggplot2::scale_x_continuous
  plot +
    ggplot2::geom_vline(xintercept = object$lambda, linetype = 2, colour = "grey40") +
    scale("Lambda", labels = as.character) +
    ggplot2::labs(caption = paste0(
      "Dashed: lambda = ", signif(object$lambda, 3),
      if (nrow(object$path) > 1) paste(", chosen by", select_names[[object$select]]), "."
    )) +
    plot_theme()
}

plot_trajectories <- function(fit, shown, most, standardize) {
  spec <- fit$spec
  values <- fit$theta[spec$penalized$index, shown, drop = FALSE]
  if (standardize) {
    values <- values / fit$units[spec$penalized$index]
  }
  chosen <- match(fit$lambda, fit$path$lambda[shown])
  kept <- is_kept(spec, fit$theta)[, shown[chosen]]
  named <- utils::head(which(kept)[order(-abs(values[kept, chosen]))], most)
  labels <- plot_labels(spec$penalized$term[named])
  keys <- c(labels, if (sum(kept) > length(named)) "Others kept", if (!all(kept)) "Removed")
  colours <- c(plot_colours(length(named)), if (sum(kept) > length(named)) "grey45", "grey82")
  key <- replace(ifelse(kept, "Others kept", "Removed"), named, labels)
  # Later groups are drawn on top.
  layer <- order(order(kept, seq_along(kept) %in% named))
  lines <- new_frame(list(
    lambda = rep(fit$path$lambda[shown], each = nrow(values)), estimate = as.vector(values),
    term = rep(spec$penalized$term, length(shown)), layer = rep(layer, length(shown)),
    key = factor(rep(key, length(shown)), keys)
  ))
  mapping <- ggplot2::aes(.data$lambda, .data$estimate, group = .data$layer, colour = .data$key)
  ggplot2::ggplot(lines, mapping) +
    (if (length(shown) > 1) ggplot2::geom_line(linewidth = 0.6) else ggplot2::geom_point()) +
    ggplot2::scale_colour_manual(NULL, values = colours) +
    ggplot2::labs(y = if (standardize) "Standardized estimate" else "Estimate")
}

plot_criterion <- function(fit, shown) {
  name <- if (fit$select == "cv_1se") "cv" else fit$select
  points <- new_frame(list(
    lambda = fit$path$lambda[shown], value = fit$path[[name]][shown],
    error = (fit$path$cv_se %||% numeric(nrow(fit$path)))[shown]
  ))
  points <- points[!is.na(points$value), ]
  band <- ggplot2::aes(ymin = .data$value - .data$error, ymax = .data$value + .data$error)
  ggplot2::ggplot(points, ggplot2::aes(.data$lambda, .data$value)) +
    (if (name == "cv") ggplot2::geom_ribbon(band, fill = "grey90")) +
    (if (nrow(points) > 1) ggplot2::geom_line(colour = plot_colours(1), linewidth = 0.6)) +
    ggplot2::geom_point(colour = plot_colours(1), size = 1.2) +
    ggplot2::labs(y = if (name %in% c("cv", "test")) "Deviance per held-out row" else toupper(name))
}
