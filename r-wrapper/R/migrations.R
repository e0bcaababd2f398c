# Bringing saved fits and results up to the schema. Every method starts with migrated().

migrated <- function(object) {
  format <- attr(object, "format") %||% 1L # the first format was unmarked
  if (format > current_format) {
    abort("This object has format ", format, ", and this omicferry reads up to ", current_format, ". Upgrade it.")
  }
  while (format < current_format) {
    object <- migrations[[format]](object)
    format <- format + 1L
  }
  structure(object, format = format)
}

# The family of each kind of fit that had no `family` argument.
format_1_families <- c(
  PNLR = "gaussian", TransPNLR = "gaussian", PtLR = "t", TransPtLR = "t",
  TransferClassifier = "binomial", DNNClassifier = "binomial", DeepTransferClassifier = "binomial"
)

# Format 1 recorded no call, model frame, row weights or `offset` argument. Its results need no change.
from_format_1 <- function(object) {
  if (!inherits(object, "omicferry_fit")) return(object)
  object$family <- object[["family"]] %||% format_1_families[[object$kind]]
  object[c("censored", "heavy_tailed")] <- list(FALSE, !is.null(object[["df"]]))
  if (!is.null(object[["in_target"]])) {
    object[c("rows", "n_rows")] <- list(which(object$in_target), length(object$in_target))
  }
  object[setdiff(c(model_fields, training_fields), names(object))] <- list(NULL)
  if (!is.null(design <- object$design)) {
    is_numeric <- attr(design$terms, "dataClasses") == "numeric"
    also_terms <- intersect(unquoted(attr(design$terms, "term.labels")), names(which(is_numeric)))
    object$design$plain <- stats::setNames(nm = setdiff(design$plain, also_terms))
    object$design$columns <- design$plain
  }
  object
}

# Step k takes format k to k + 1.
migrations <- list(from_format_1)
