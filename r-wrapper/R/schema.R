# The fields of fits and results. Users keep these with saveRDS(), so a field that is renamed, removed or given a new
# meaning needs a new `current_format` and a step in migrations.R. A field that does not apply is NULL.

current_format <- 2L

# What describes a model. Python sends each under the same name, or under that in `python_fields`.
model_fields <- c(
  "family", "censored", "heavy_tailed", # the family's name, and what sets it apart
  "kind", "target", "features", "n_features_in", "has_names", "feature_range", "levels", "classes",
  "intercept", "coef", "selected_features", "unused_features", "scale", "df", "residuals", "weights",
  "lambda", "lambdas", "lambda_min", "lambda_1se", "coef_path", "cv_results", "n_iter",
  "sources", "source_report", "loss_change", "loss_change_error", "member_weights", "adaptation",
  "responses", "source_summary", # of a panel, whose `source_report` has each source once for each response
  "baseline", "coarse_baseline", "risk_curves",
  "archive" # the model as save_model() writes it, whose format Python versions and migrates
)
python_fields <- c(lambda = "alpha", lambdas = "alphas", lambda_min = "alpha_min", lambda_1se = "alpha_1se")

# What a fit knows of its training. A model from load_model() has none of it.
training_fields <- c(
  "call", "seed", "notes",
  "in_target", # for each row that was fitted, whether it is the target's
  "y", "fitted", "prior_weights", # of the target's rows
  "rows", "n_rows", # the positions of those rows in the data as given, and its length
  "na.action", # the rows that it left out, counted among the target's
  "offset_rule", # how to find the `offset` argument's values for new rows; see offset_rule()
  "design", "frame" # of a formula; see from_formula()
)

result_schemas <- list(
  Comparison = list(
    class = "omicferry_comparison",
    fields = c("verdict", "summary", "by_target", "tests", "sources", "calibration", "predictions", "family", "notes",
               "level", "findings", "archive")
  ),
  Audit = list(
    class = "omicferry_audit",
    fields = c("verdict", "measures", "summary", "contrasts", "scores", "predictions", "counts", "gap", "reduced_gap",
               "notes", "level", "findings", "archive")
  ),
  ScoreAudit = list(
    class = "omicferry_score_audit",
    fields = c("verdict", "measures", "counts", "notes", "level", "findings", "archive")
  ),
  Discrepancy = list(
    class = "omicferry_discrepancy",
    fields = c("features", "share_different", "n_discoveries", "correlation", "chance_correlation", "chance_low",
               "chance_high", "notes", "findings")
  ),
  Sweep = list(
    class = "omicferry_sweep",
    fields = c("table", "summary", "tests", "failures", "analysis", "n_tasks", "notes", "warnings", "findings",
               "archive")
  ),
  AuditSummary = list(
    class = "omicferry_tasks",
    fields = c("summary", "tests", "aurocs", "n_gaps", "share_reduced", "findings")
  )
)

recommended_kinds <- c("TransferRegressor", "TransferClassifier", "TransferSurvival")

new_object <- function(values, fields, class) {
  structure(stats::setNames(values[fields], fields), class = class, format = current_format)
}

# What Python returned: a result or a fit in its schema, and anything else as it is.
as_result <- function(value) {
  if (!is.list(value) || is.data.frame(value) || is.null(value[["kind"]])) return(value)
  schema <- result_schemas[[value$kind]]
  if (is.null(schema)) return(as_fit(value))
  by_target <- intersect(c("verdict", "gap", "reduced_gap"), names(value))
  value[by_target] <- lapply(value[by_target], unlist)
  new_object(value, c("kind", schema$fields), c(schema$class, "omicferry_result"))
}

# `known` holds the fields that R knows itself.
as_fit <- function(sent, known = list()) {
  sent[names(known)] <- known
  sent[names(python_fields)] <- sent[python_fields]
  if (is.character(sent[["classes"]]) && !length(known)) sent$classes <- factor(sent$classes, sent$classes)
  sent$notes <- c(model_notes(sent), sent[["notes"]])
  if (!is.null(sent[["cv_results"]])) names(sent$cv_results)[names(sent$cv_results) == "alpha"] <- "lambda"
  linear <- !is.null(sent[["coef"]])
  if (linear) {
    outputs <- as.character(sent[["responses"]] %||% sent[["classes"]])
    sent$coef <- named_rows(if (is.matrix(sent$coef)) t(sent$coef) else sent$coef, sent$features, outputs)
    if (is.matrix(sent$coef)) names(sent$intercept) <- outputs
  }
  new_object(sent, c(model_fields, training_fields), c(if (linear) "omicferry_linear", "omicferry_fit"))
}
