# Sources that lend only coefficients, in the forms that Python reads.

python_lenders <- function(external, features) {
  if (!length(external)) return(NULL)
  labels <- names(external)
  if (!rlang::is_bare_list(external) || !rlang::is_named(external) || anyDuplicated(labels)) {
    abort("`external` must be a list that gives each lender its own name, as in `list(biobank = fit)`.")
  }
  Map(python_lender, external, labels, list(features))
}

python_lender <- function(lent, label, features) {
  where <- paste0("In `external`, '", label, "'")
  check_reference_levels(lent, where, features)
  if (inherits(lent, "omicferry_fit")) return(archive_of(lent))
  if (inherits(lent, c("glmnet", "cv.glmnet"))) return(glmnet_coefficients(lent, where, features))
  if (inherits(lent, c("lm", "coxph"))) return(model_coefficients(stats::coef(lent), modelled_levels(lent)))
  if (is.character(lent)) abort(where, " is text. Open a file first, with load_model() or read.csv().")
  if (inherits(lent, "Matrix") || is.numeric(lent)) lent <- as.data.frame(as.matrix(lent))
  if (!is.data.frame(lent)) {
    abort(where, " is a ", class(lent)[1], ". Lend a fit of omicferry, glmnet, lm(), glm() or coxph(), or ",
          "coefficients as a named vector or a table.")
  }
  names <- given_row_names(lent)
  if (is.null(names) || any(vapply(lent, is_labels, NA))) lent else cbind(feature = unquoted(names), lent)
}

# Against another reference, a level's coefficient has the same name but another meaning.
check_reference_levels <- function(lent, where, features) {
  levels <- NULL
  if (inherits(lent, "omicferry_fit")) levels <- lent[["design"]][["levels"]] %||% lent[["levels"]]
  if (inherits(lent, c("lm", "coxph"))) levels <- lent[["xlevels"]]
  for (name in names(levels)) {
    reference <- levels[[name]][1]
    if (paste0(name, reference) %in% features) {
      abort(where, " sets `", name, "` against the level \"", reference, "\", and these data against another. ",
            "Give them the same reference with relevel().")
    }
  }
}

# An aliased term has no estimate, and so lends nothing.
model_coefficients <- function(values, classes) {
  values <- as.matrix(values)
  is_lent <- stats::complete.cases(values)
  is_lent[rownames(values) %in% c("(Intercept)", "")] <- FALSE
  list(values = unname(values[is_lent, , drop = FALSE]), features = I(unquoted(rownames(values)[is_lent])),
       classes = if (length(classes)) I(as.character(classes)))
}

# They tell Python which way the log odds point.
modelled_levels <- function(model) {
  levels <- if (inherits(model, "glm")) levels(stats::model.response(stats::model.frame(model)))
  if (length(levels) == 2) levels
}

# Python judges how far to trust a lender, so it gets the most that the lender knows.
glmnet_coefficients <- function(fit, where, features) {
  rlang::check_installed("glmnet")
  is_tuned <- inherits(fit, "cv.glmnet")
  path <- if (is_tuned) fit$glmnet.fit else fit
  if (!is_tuned && length(path$lambda) > 1) {
    message(where, " lends the fit at its smallest lambda. For another, give `coef(fit, s =)`.")
  }
  coef <- stats::coef(path, s = if (is_tuned) fit$lambda.min else min(path$lambda))
  lent <- if (is.list(coef)) {
    model_coefficients(do.call(cbind, lapply(coef, as.matrix)), names(coef))
  } else {
    model_coefficients(coef, path$classnames)
  }
  made_up <- all(lent$features == paste0("V", seq_along(lent$features))) # glmnet's names for a matrix without any
  if (made_up && is.null(features)) lent["features"] <- list(NULL)
  lent
}
