# What each figure of a fit shows.

n_effects <- 20
n_curve_points <- 200
max_ratio <- 1e4 # a forest plot's axis ends here

fit_figure <- function(fit, which) {
  available <- c(
    survival = !is.null(fit[["risk_curves"]]), sources = NROW(fit[["source_report"]]) > 0,
    cv = !is.null(fit[["cv_results"]]), coefficients = any(fit[["coef"]] != 0),
    residuals = is.null(fit[["classes"]]) && !is.null(fit[["residuals"]]), forest = is_recommended(fit)
  )
  offered <- names(which(available))
  asked <- which %||% offered[1]
  which <- names(available)[pmatch(asked, names(available))]
  if (!isTRUE(which %in% offered)) {
    unsaved <- identical(which, "residuals") && !length(c(fit[["residuals"]], fit[["responses"]], fit[["classes"]]))
    abort("This fit has no plot of ", toString(asked), ".", if (unsaved) " Its file was saved without `rows = TRUE`.",
          if (length(offered)) paste0(" It has ", toString(dQuote(offered, FALSE)), "."))
  }
  figures <- c(survival = survival_figure, sources = sources_figure, cv = cv_figure, coefficients = effects_figure,
               residuals = residual_figure, forest = forest_figure)
  figures[[which]](fit)
}

survival_figure <- function(fit) {
  curves <- fit$risk_curves
  group <- sprintf("%s risk (%d)", curves$risk, curves$rows)
  steps <- split(data.frame(x = curves$time, y = curves$survival), factor(group, unique(group)))
  step_figure(steps, c(x = "Time", y = "Share without the event"))
}

forest_figure <- function(fit) {
  forest <- call_python("forest", list(model = fit$archive))
  is_ratio <- !is.null(forest$ratio)
  values <- forest$table[c("estimate", "low", "high")]
  if (is_ratio) values[] <- lapply(values, function(ratio) pmin(pmax(ratio, 1 / max_ratio), max_ratio))
  against <- if (has_many_classes(fit)) paste(", against", fit$classes[1])
  axis <- paste0("The ", forest$ratio %||% "effect", " per unit", against, ", with its 95% interval")
  figure <- dot_figure(estimate_labels(forest$table), values$estimate, axis, values$low, values$high,
                       line = if (is_ratio) 1 else 0)
  c(figure, list(log = is_ratio))
}

sources_figure <- function(fit) {
  report <- fit$source_summary %||% fit$source_report
  if (!is.null(report[["share"]])) {
    return(dot_figure(report$source, report$share, "The source's share of the model (filled: used)",
                      marked = report$used))
  }
  if (is.null(report[["loss_change"]]) || all(is.na(report$loss_change))) {
    measure <- if (is.null(report[["weight"]])) "rows" else "weight"
    return(dot_figure(report$source, report[[measure]], paste("The source's", measure, "(filled: used)"),
                      marked = report$used))
  }
  dot_figure(report$source, report$loss_change, "Change in held-out loss (filled: used)",
             report$loss_change - report$std_error, report$loss_change + report$std_error, report$used)
}

effects_figure <- function(fit) {
  effect <- fit$coef * drop(diff(fit$feature_range))
  if (is.matrix(effect)) {
    effect <- stats::setNames(c(effect), paste(colnames(effect)[col(effect)], rownames(effect), sep = ":"))
  }
  top <- utils::head(effect[order(-abs(effect))], min(n_effects, sum(effect != 0)))
  dot_figure(names(top), unname(top), "Effect across the feature's range")
}

cv_figure <- function(fit) {
  path <- fit$cv_results
  points <- data.frame(x = path$lambda, y = path$loss,
                       low = path$loss - path$std_error, high = path$loss + path$std_error)
  upright <- function(lambda) data.frame(x = lambda, y = range(points$low, points$high))
  curves <- list(minimum = upright(fit$lambda_min), "one standard error" = upright(fit$lambda_1se))
  xy_figure(points, curves, c(x = "Penalty", y = "Held-out loss"), "x")
}

residual_figure <- function(fit) {
  values <- fit$residuals[!is.na(fit$residuals)]
  bins <- graphics::hist(values, breaks = 2 * sqrt(length(values)), plot = FALSE)
  points <- data.frame(x = bins$mids, y = bins$density, low = bins$density, high = bins$density)[bins$density > 0, ]
  grid <- seq(min(values), max(values), length.out = n_curve_points)
  curves <- list(normal = stats::dnorm(grid, mean(values), stats::sd(values)))
  if (!is.null(fit[["df"]])) curves$t <- stats::dt(grid / fit$scale, fit$df) / fit$scale
  curves <- lapply(curves, function(y) data.frame(x = grid, y = y)[y > min(points$y) / 3, ])
  xy_figure(points, curves, c(x = "Residual", y = "Density"), "y")
}
