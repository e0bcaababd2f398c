# Formulas. The numeric columns under `.` bypass terms(), which cannot hold thousands of genes.

from_formula <- function(arguments, taken) {
  data <- arguments[["data"]]
  if (!is.data.frame(data) || length(arguments$x) != 3) abort("A formula needs a response, and a data frame in `data`.")
  roles <- call_python("column_roles", list(names = as.list(setdiff(names(data), taken))))
  donors <- Filter(function(name) anyDuplicated(stats::na.omit(data[[name]])) > 0, roles$people)
  if (length(donors) && "groups" %in% names(arguments) && is.null(arguments$groups)) {
    message("Rows that share a ", donors[1], " stay in one fold.")
    donor <- as.character(data[[donors[1]]])
    arguments$groups <- ifelse(is.na(donor), paste("row", seq_along(donor)), donor) # an unknown one stands alone
  }
  design <- expand_dot(arguments$x, data, taken, setdiff(roles$aside, arguments[["allow"]]))
  frame <- stats::model.frame(design$terms, data, na.action = stats::na.pass, drop.unused.levels = TRUE)
  design$terms <- stats::delete.response(stats::terms(frame))
  design$levels <- stats::.getXlevels(design$terms, frame)
  environment(design$terms) <- topenv(environment(design$terms)) # so that a saved fit holds no data
  if (!attr(design$terms, "intercept") && "fit_intercept" %in% names(arguments)) arguments$fit_intercept <- FALSE
  if (!is.null(offset <- stats::model.offset(frame))) arguments$offset <- offset + (arguments[["offset"]] %||% 0)
  if ("allow" %in% names(arguments)) arguments["allow"] <- list(c(arguments$allow, all.vars(arguments$x[[3]])))
  arguments[c("x", "y", "design")] <- list(design_matrix(design, data, frame), stats::model.response(frame), design)
  arguments
}

# `.` is every column that has no other role and is neither an identifier nor a clinical outcome.
expand_dot <- function(formula, data, taken, aside) {
  if (!"." %in% all.vars(formula[[3]])) return(list(terms = stats::terms(formula), plain = character()))
  terms <- stats::terms(formula, allowDotAsName = TRUE)
  labels <- attr(terms, "term.labels")
  used <- unique(unlist(lapply(labels, function(label) all.vars(str2lang(label)))))
  dot <- setdiff(names(data), c(taken, all.vars(formula[[2]]), setdiff(all.vars(formula[[3]]), used)))
  ids <- vapply(data[dot], function(column) inherits(column, c("character", "factor")) && !anyDuplicated(column), NA)
  left_out <- setdiff(dot[ids | dot %in% aside], labels)
  if (length(left_out)) message("Left out of `.` as identifiers or outcomes: ", toString(left_out, 200), ".")
  dot <- setdiff(dot, left_out)
  in_interaction <- any(vapply(setdiff(labels, "."), function(label) "." %in% all.vars(str2lang(label)), NA))
  plain <- if (in_interaction) character() else dot[vapply(data[dot], is_number, NA)]
  add <- function(sum, name) call("+", sum, as.name(name))
  rest <- Reduce(add, setdiff(dot, plain), as.double(attr(terms, "intercept")))
  formula[[3]] <- do.call(substitute, list(formula[[3]], list(. = call("(", rest))))
  simplified <- stats::formula(stats::terms(formula, simplify = TRUE)) # forgets the columns taken away
  list(terms = stats::terms(simplified), plain = plain)
}

design_frame <- function(design, data) {
  absent <- setdiff(design$plain, names(data))
  if (length(absent)) abort("The data lack features of the model: ", toString(absent, 80), ".")
  stats::model.frame(design$terms, data, na.action = stats::na.pass, xlev = design$levels)
}

design_matrix <- function(design, data, frame) {
  built <- stats::model.matrix(design$terms, frame)
  colnames(built) <- gsub("`", "", colnames(built), fixed = TRUE)
  rownames(built) <- NULL
  cbind(table_matrix(data[design$plain]), built[, !colnames(built) %in% c("(Intercept)", design$plain), drop = FALSE])
}
