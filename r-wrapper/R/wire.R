# Values as they cross to and from Python: nested lists of text and arrays of doubles.
# Each node is a list that starts with its kind. The other half is omicferry/rbridge/wire.py.

bytes_per_double <- 8

doubles <- function(x) if (is.double(x) && is.array(x)) unclass(x) else array(as.double(x), dim(x) %||% length(x))

# One value becomes a Python scalar, unless it is marked with I().
to_python <- function(x) {
  if (is.null(x)) return(list("null"))
  if (is.raw(x)) return(list("archive", doubles(readBin(x, "double", length(x) / bytes_per_double))))
  if (inherits(x, "labelled_features")) return(labelled_node(x))
  if (is.data.frame(x)) return(list("table", vector_node(names(x)), c("list", unname(lapply(x, vector_node)))))
  if (is.list(x)) {
    items <- c(list("list"), unname(lapply(x, to_python)))
    return(if (is.null(names(x))) items else list("dict", vector_node(names(x)), items))
  }
  if (is.matrix(x)) return(matrix_node(x))
  if (length(x) == 1 && !inherits(x, "AsIs")) list("scalar", vector_node(x)) else vector_node(x)
}

matrix_node <- function(x) {
  values <- list("number", doubles(x))
  if (is.null(colnames(x))) return(values)
  list("matrix", values, to_python(if (!is.null(rownames(x))) I(rownames(x))), vector_node(colnames(x)))
}

# Features with columns of labels. The numbers cross as one matrix, which is quick however many they are.
labelled_node <- function(table) {
  labelled <- vapply(table, is_labels, NA)
  labels <- lapply(table[labelled], function(column) {
    if (!is.factor(column)) return(vector_node(column))
    column <- factor(column) # NA is not a level
    list("factor", vector_node(as.integer(column)), vector_node(levels(column)))
  })
  table[labelled] <- NA
  by_name <- list("dict", vector_node(names(labels)), c("list", unname(labels)))
  list("labelled", matrix_node(table_matrix(table)), by_name)
}

vector_node <- function(x) {
  if (is.logical(x)) return(list("flag", doubles(x)))
  if (is.numeric(x)) return(list(if (inherits(x, "positions")) "whole" else "number", doubles(x)))
  x <- as.character(x)
  list("text", enc2utf8(replace(x, is.na(x), "")), doubles(is.na(x)))
}

from_python <- function(node) {
  numbers <- function() if (length(dim(node[[2]])) > 1) node[[2]] else as.vector(node[[2]])
  named <- function() stats::setNames(from_python(node[[3]]), from_python(node[[2]]))
  switch(node[[1]],
    null = NULL,
    archive = writeBin(numbers(), raw()),
    number = replace(numbers(), is.nan(numbers()), NA),
    whole = if (all(abs(numbers()) <= .Machine$integer.max)) `storage.mode<-`(numbers(), "integer") else numbers(),
    flag = numbers() == 1,
    text = replace(as.character(node[[2]]), node[[3]] == 1, NA),
    list = lapply(node[-1], from_python),
    dict = named(),
    table = tibble::new_tibble(named())
  )
}
