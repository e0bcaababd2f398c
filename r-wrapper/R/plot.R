#' Plot fits and results
#'
#' `plot()` uses base graphics, and `ggplot2::autoplot()` gives the same figure as a ggplot.
#'
#' @param x,object A linear fit, or the result of an analysis.
#' @param which `"survival"` (Kaplan-Meier curves of the target's rows, grouped by their out-of-fold risk), `"sources"`,
#'   `"cv"`, `"coefficients"`, `"residuals"` or `"forest"` (debiased estimates with intervals, as ratios if the family
#'   has them). By default the first that the fit has.
#' @param ... Passed to [plot()], for a title and the like. `autoplot()` takes none: add to its result.
#' @return `plot()` gives `x` invisibly, and `autoplot()` a ggplot.
#' @examples
#' plot(ptlr(mpg ~ ., data = mtcars, seed = 1), "cv")
#' @name omicferry_plots
#' @export
plot.omicferry_linear <- function(x, which = NULL, ...) {
  draw_base(fit_figure(migrated(x), which), ...)
  invisible(x)
}

#' @rdname omicferry_plots
#' @export
plot.omicferry_result <- function(x, ...) {
  draw_base(result_figure(migrated(x)), ...)
  invisible(x)
}

#' @rdname omicferry_plots
#' @exportS3Method ggplot2::autoplot
autoplot.omicferry_linear <- function(object, which = NULL, ...) { # nolint: object_name_linter.
  refuse_others(...)
  draw_ggplot(fit_figure(migrated(object), which))
}

#' @rdname omicferry_plots
#' @exportS3Method ggplot2::autoplot
autoplot.omicferry_result <- function(object, ...) { # nolint: object_name_linter.
  refuse_others(...)
  draw_ggplot(result_figure(migrated(object)))
}

# Okabe and Ito's colours, which are safe for colour-blind readers.
blue <- "#0072B2"
orange <- "#D55E00"
green <- "#009E73"
curve_colours <- c(orange, green)
label_gap <- 0.4 # inches

draw_base <- function(figure, ...) {
  if (!is.null(figure[["points"]])) return(draw_base_curves(figure, ...))
  unused <- intersect(...names(), c("col", "bg", "pch", "cex", "lty", "lwd")) # plot() draws only the frame here
  if (length(unused)) abort("This figure cannot take `", unused[1], "`. Restyle the result of autoplot() instead.")
  if (!is.null(figure[["steps"]])) return(draw_base_steps(figure, ...))
  rows <- figure$rows
  place <- as.integer(rows$label)
  margins <- stats::setNames(graphics::par("mai"), c("bottom", "left", "top", "right"))
  margins[["left"]] <- label_gap + max(graphics::strwidth(rows$label, "inches"))
  old <- graphics::par(mai = margins)
  on.exit(graphics::par(old))
  limits <- range(unlist(rows[c("value", "low", "high")]), figure$line, figure$cloud$value, na.rm = TRUE)
  plot(limits, c(0.5, nrow(rows) + 0.5), type = "n", yaxt = "n", xlab = figure$axis, ylab = "", bty = "l",
       log = if (isTRUE(figure[["log"]])) "x" else "", ...)
  graphics::axis(2, place, rows$label, las = 1, tick = FALSE)
  graphics::abline(v = figure$line, col = "grey")
  graphics::points(figure$cloud$value, match(figure$cloud$label, levels(rows$label)), pch = "|", col = "grey")
  graphics::segments(rows$low, place, rows$high, col = blue)
  graphics::points(rows$value, place, pch = 21, col = blue, bg = ifelse(rows$marked, blue, "white"))
}

draw_base_curves <- function(figure, ...) {
  points <- figure$points
  plot(points$x, points$y, ylim = range(points$low, points$high, lapply(figure$curves, `[[`, "y")), log = figure$log,
       pch = 19, col = blue, xlab = figure$axes[["x"]], ylab = figure$axes[["y"]], bty = "l", ...)
  graphics::segments(points$x, points$low, y1 = points$high, col = blue)
  styles <- seq_along(figure$curves)
  for (k in styles) graphics::lines(figure$curves[[k]], col = curve_colours[k], lty = k)
  legend_above(names(figure$curves), curve_colours[styles])
}

draw_base_steps <- function(figure, ...) {
  end <- max(unlist(lapply(figure$steps, `[[`, "x")))
  plot(c(0, end), c(0, 1), type = "n", xlab = figure$axes[["x"]], ylab = figure$axes[["y"]], bty = "l", ...)
  hues <- step_colours(figure)
  for (k in seq_along(hues)) graphics::lines(figure$steps[[k]], type = "s", col = hues[k], lty = k, lwd = 2)
  legend_above(names(figure$steps), hues)
}

# From blue for the first curve to orange for the last.
step_colours <- function(figure) c(blue, if (length(figure$steps) > 2) green, orange)

legend_above <- function(labels, hues) {
  graphics::legend("bottomleft", labels, col = hues, lty = seq_along(labels), bty = "n", inset = c(0, 1), horiz = TRUE,
                   xpd = TRUE)
}

mapping <- function(...) do.call(ggplot2::aes, lapply(list(...), as.name))

draw_ggplot_steps <- function(figure) {
  steps <- do.call(rbind, Map(cbind, figure$steps, curve = names(figure$steps)))
  steps$curve <- factor(steps$curve, names(figure$steps))
  ggplot2::ggplot(steps, mapping(x = "x", y = "y", colour = "curve", linetype = "curve")) + list(
    ggplot2::geom_step(),
    ggplot2::scale_colour_manual(values = step_colours(figure)),
    ggplot2::coord_cartesian(ylim = c(0, 1)),
    ggplot2::labs(x = figure$axes[["x"]], y = figure$axes[["y"]], colour = NULL, linetype = NULL),
    ggplot2::theme_classic()
  )
}

draw_ggplot <- function(figure) {
  if (!is.null(figure[["steps"]])) return(draw_ggplot_steps(figure))
  if (is.null(figure[["rows"]])) {
    curves <- do.call(rbind, Map(cbind, figure$curves, curve = names(figure$curves)))
    layers <- list(
      ggplot2::geom_pointrange(mapping(ymin = "low", ymax = "high"), colour = blue, size = 0.2),
      ggplot2::geom_line(mapping(colour = "curve", linetype = "curve"), curves),
      ggplot2::scale_colour_manual(values = curve_colours),
      if (figure$log == "x") ggplot2::scale_x_log10() else ggplot2::scale_y_log10(),
      ggplot2::labs(x = figure$axes[["x"]], y = figure$axes[["y"]], colour = NULL, linetype = NULL)
    )
    return(ggplot2::ggplot(figure$points, mapping(x = "x", y = "y")) + layers + ggplot2::theme_classic())
  }
  layers <- list(
    ggplot2::geom_vline(xintercept = figure$line, colour = "grey"),
    if (!is.null(figure$cloud)) ggplot2::geom_point(data = figure$cloud, shape = "|", size = 3, colour = "grey"),
    ggplot2::geom_pointrange(mapping(xmin = "low", xmax = "high", fill = "marked"), shape = 21, colour = blue),
    ggplot2::scale_fill_manual(values = c("TRUE" = blue, "FALSE" = "white"), guide = "none"),
    if (isTRUE(figure[["log"]])) ggplot2::scale_x_log10(),
    ggplot2::scale_y_discrete(limits = levels(figure$rows$label)),
    ggplot2::labs(x = figure$axis, y = NULL)
  )
  ggplot2::ggplot(figure$rows, mapping(x = "value", y = "label")) + layers + ggplot2::theme_classic()
}
