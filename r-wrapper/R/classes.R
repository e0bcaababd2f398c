# Class labels. Python sees their positions, so that the order of a factor's levels holds.

classes_of <- function(y) if (is.factor(y)) factor(levels(droplevels(y)), levels(droplevels(y))) else sort(unique(y))

class_codes <- function(y, classes) match(y, classes) - 1

has_many_classes <- function(fit) length(fit[["classes"]]) > 2

classes_note <- function(classes) {
  labels <- dQuote(classes, FALSE)
  if (length(labels) != 2) return(paste0("The classes are ", listing(labels, paragraph_width), "."))
  paste0("The modelled (positive) class is ", labels[2], ", against ", labels[1], ".")
}

# Evaluate a call to Python, whose errors about classes then use the labels in place of the codes.
naming_classes <- function(call, classes) {
  if (is.null(classes)) return(call)
  tryCatch(call, omicferry_error = function(error) {
    if (grepl("\\bclass(es|ification)?\\b", error$message)) {
      codes <- gregexpr("(?<=class |class, )[0-9]+(\\.0)?", error$message, perl = TRUE)
      labels <- classes[as.double(regmatches(error$message, codes)[[1]]) + 1]
      regmatches(error$message, codes) <- list(dQuote(labels, FALSE))
      error$message <- paste(trimws(error$message), classes_note(classes))
    }
    stop(error)
  })
}
