# The response of a fit: numbers, classes, follow-up or a panel, and the estimator that each calls for.

family_estimators <- c(binomial = "TransferClassifier", multinomial = "TransferClassifier", cox = "TransferSurvival",
                       survival = "TransferSurvival")
classifier_kinds <- c("TransferClassifier", "DNNClassifier", "DeepTransferClassifier")

family_notes <- c(
  t = "Family: t (linear regression that resists outliers).",
  gaussian = "Family: gaussian (linear regression).",
  poisson = "Family: poisson (coefficients are log rate ratios).",
  binomial = "Family: binomial (coefficients are log odds ratios).",
  multinomial = "Family: multinomial (a column of logits for each class).",
  cox = "Family: cox (coefficients are log hazard ratios)."
)

# What a printout says of the model before its figures.
model_notes <- function(fit) {
  c(if (is_recommended(fit)) family_notes[[fit$family]],
    if (!is.null(fit[["classes"]])) classes_note(fit$classes),
    if (is_recommended(fit)) "Selected features are strong or unpenalised. The others keep small coefficients.")
}

# The family that only R can see: that of a Surv object or of labels.
implied_family <- function(y) {
  if (inherits(y, "Surv")) return("cox")
  if (holds_classes(y)) "binomial"
}

estimator_for <- function(family) {
  if (isTRUE(family %in% names(family_estimators))) family_estimators[[family]] else "TransferRegressor"
}

# Numbers that were read as text, perhaps because of a stray "n/a", are not classes.
holds_classes <- function(y) {
  y <- single_column(y)
  if (!is_labels(y)) return(FALSE)
  if (is.factor(y)) return(TRUE)
  is_text <- is.na(suppressWarnings(as.double(y[!is.na(y)])))
  sum(is_text) > sum(!is_text)
}

single_column <- function(y) {
  if (NCOL(y) != 1 || is.null(dim(y))) return(y)
  if (is.data.frame(y)) y[[1]] else drop(y)
}

# `y` for Python, with any `classes`. Those are `coded` too if `y` has their positions in place of labels.
read_response <- function(y, estimator) {
  if (estimator == "TransferSurvival") {
    if (NCOL(y) < 2) abort("The response must be a `Surv` object, or two columns of time and event.")
    return(list(y = follow_up_table(y)))
  }
  y <- single_column(y)
  if (!is.null(dim(y))) return(list(y = if (estimator == "TransferRegressor" && is_panel(y)) panel_matrix(y) else y))
  if (estimator %in% classifier_kinds) {
    classes <- classes_of(y)
    if (!is_labels(y)) return(list(y = y, classes = classes))
    if (length(classes) > 2 && any(is_blank(classes))) {
      abort("The response is blank in some rows. Make those NA, as `read.csv(na.strings = \"\")` does.")
    }
    return(list(y = class_codes(y, classes), classes = classes, coded = classes))
  }
  if (is.factor(y)) {
    abort("The response is a factor, with levels ", listing(levels(y)), ". For classes use transfer_classifier().")
  }
  list(y = y)
}

# cbind() leaves a column such as log(a) without a name.
panel_matrix <- function(y) {
  y <- as.matrix(y)
  if (!is.numeric(y) && !is.logical(y)) abort("Several responses must all be numbers.")
  names <- colnames(y) %||% character(ncol(y))
  dimnames(y) <- list(NULL, ifelse(nzchar(names), names, paste0("y", seq_along(names))))
  y
}

# The schema's `y`: the target's responses as numbers, with classes counted from 0.
recorded_response <- function(response, sent) {
  own <- sent$in_target
  if (!is.null(sent[["follow_up"]])) return(named_rows(sent$follow_up[own, , drop = FALSE], NULL, c("time", "status")))
  if (is.matrix(response$y)) return(response$y[own, , drop = FALSE])
  has_values <- is.null(response[["classes"]]) || !is.null(response[["coded"]])
  as.double(if (has_values) response$y else class_codes(response$y, response$classes))[own]
}
