# What each figure shows. plot.R draws these descriptions with base graphics or with ggplot2.

chance_auroc <- 0.5
discovery_rate <- 0.05

# A row per label, with a point, an optional interval and an optional cloud of repeats behind it.
dot_figure <- function(label, value, axis, low = value, high = value, marked = TRUE, line = 0, cloud = NULL) {
  label <- as.character(label)
  rows <- data.frame(label = factor(label, rev(label)), value, low, high, marked = rep_len(marked, length(label)))
  list(rows = rows, axis = axis, line = line, cloud = cloud)
}

# Points with optional error bars, and named curves.
xy_figure <- function(points, curves, axes, log) list(points = points, curves = curves, axes = axes, log = log)

# Named curves of shares, which change in steps.
step_figure <- function(steps, axes) list(steps = steps, axes = axes)

as_cloud <- function(wide) data.frame(label = rep(names(wide), each = nrow(wide)), value = unlist(wide))

# An audit's `counts` list the targets, and then the reference.
audited_groups <- function(result) {
  groups <- result$counts$group
  list(target = utils::head(groups, -1), reference = utils::tail(groups, 1))
}

# AUROCs by experiment, under Python's plain names for them. `groups` name the target and the reference.
aurocs_figure <- function(experiments, aurocs, cloud, ..., groups = list()) {
  labels <- call_python("plain_names", c(list(names = I(experiments)), groups))
  cloud$label <- labels[match(cloud$label, experiments)]
  dot_figure(labels, aurocs, "AUROC", ..., line = chance_auroc, cloud = stats::na.omit(cloud))
}

experiments_figure <- function(result) {
  table <- result$summary
  repeats <- as_cloud(result$scores[intersect(table$experiment, names(result$scores))])
  aurocs_figure(table$experiment, table$auroc, repeats, low = table$low, high = table$high,
                groups = audited_groups(result))
}

# One model's AUROC in each target, and in the reference at that target's mix of strata.
groups_figure <- function(result) {
  aurocs <- result$measures[result$measures$measure == "auroc", ]
  if (!nrow(aurocs)) abort("This audit did not run the shared model, so it has no figure.")
  groups <- audited_groups(result)
  targets <- groups$target
  reference <- paste0(groups$reference, if (length(targets) > 1) paste(", beside", targets))
  both <- function(part) c(rbind(aurocs[[paste0("target_", part)]], aurocs[[paste0("reference_", part)]]))
  dot_figure(c(rbind(targets, reference)), both("estimate"), "AUROC", both("low"), both("high"),
             marked = c(TRUE, FALSE), line = chance_auroc)
}

discrepancy_figure <- function(features) {
  top <- utils::head(features[order(-abs(features$t)), ], n_effects)
  axis <- sprintf("t, target minus reference (filled: q < %g)", discovery_rate)
  dot_figure(top$feature, top$t, axis, marked = top$q_value < discovery_rate)
}

result_figure <- function(result) {
  table <- result[["summary"]]
  switch(paste(c(result$kind, result[["analysis"]]), collapse = " "),
    Comparison = comparison_figure(table),
    Audit = if (is.null(table[["target"]])) experiments_figure(result) else groups_figure(result),
    ScoreAudit = groups_figure(result),
    AuditSummary = aurocs_figure(table$experiment, table$median, as_cloud(result$aurocs[table$experiment])),
    "Sweep audit" = aurocs_figure(table$experiment, table$median,
                                  data.frame(label = result$table$experiment, value = result$table$auroc)),
    "Sweep compare" = comparisons_figure(table, result$table),
    Discrepancy = discrepancy_figure(result$features),
    abort("A sweep of fits has no figure.")
  )
}
