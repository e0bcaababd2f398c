# The one way into Python, and the translation of names and conditions on the way.

r_names <- c(
  X = "x", alpha = "lambda", alphas = "lambdas", random_state = "seed", sample_domain = "domain",
  sample_weight = "weights"
)
progress_width <- 60
per_row <- c("scores", "y", "domain", "groups", "weights", "offset", "time", "event")
cohort_labels <- c("domain", "target", "reference", "sources", "groups")

# Arguments under their Python names. NULL ones are left to Python's defaults.
python_arguments <- function(arguments) {
  if ("seed" %in% names(arguments)) arguments$seed <- arguments$seed %||% new_seed()
  arguments <- Filter(Negate(is.null), arguments)
  if (any(vapply(arguments, inherits, NA, "Surv"))) {
    abort("For survival use transfer_survival(), or make classes with prognosis_labels().")
  }
  for (name in intersect(names(arguments), cohort_labels)) arguments[[name]] <- as.character(arguments[[name]])
  for (name in intersect(names(Filter(Negate(is.data.frame), arguments)), c(per_row, "lambdas", "times"))) {
    arguments[[name]] <- I(drop(arguments[[name]]))
  }
  if (!is.null(arguments[["x"]])) arguments$x <- feature_table(arguments$x)
  for (name in intersect(names(arguments), c("hidden_layer_sizes", "n_samples"))) {
    arguments[[name]] <- as.list(unname(arguments[[name]])) # each becomes a Python integer
  }
  if (is_folds(arguments[["cv"]])) arguments$cv <- fold_positions(arguments$cv)
  renamed <- names(r_names)[match(names(arguments), r_names)]
  stats::setNames(arguments, ifelse(is.na(renamed), names(arguments), renamed))
}

is_folds <- function(cv) length(cv) > 1 || is.list(cv)

# Folds as zero-based (train, test) pairs, from such a list or from glmnet's `foldid`.
fold_positions <- function(cv) {
  if (!is.list(cv)) cv <- lapply(sort(unique(cv)), function(k) list(which(cv != k), which(cv == k)))
  unname(lapply(cv, function(fold) {
    unname(lapply(fold, function(rows) structure(rows - 1, class = c("positions", "AsIs"))))
  }))
}

in_r_terms <- function(message) {
  for (name in names(r_names)) {
    message <- gsub(sprintf("`%s`", name), sprintf("`%s`", r_names[[name]]), message, fixed = TRUE)
  }
  message <- sub("use a sweep.", "use sweep_tasks().", message, fixed = TRUE)
  message <- sub(" Inside scikit-learn's tools.*", "", message)
  gsub("has NaN at", "has NA at", gsub("is NaN or", "is NA or", message, fixed = TRUE), fixed = TRUE)
}

# A progress line that is wiped at the end. It shows in interactive sessions, or when asked for.
progress_line <- function(wanted) {
  drawn <- FALSE
  list(
    show = function(title, done, total) {
      if (wanted %||% (interactive() || isatty(stderr()))) {
        message(sprintf("\r%s: %d of %d", title, done, total), appendLF = FALSE)
        drawn <<- TRUE
      }
      NULL
    },
    close = function() if (drawn) message("\r", strrep(" ", progress_width), "\r", appendLF = FALSE)
  )
}

call_python <- function(operation, arguments = list(), progress = arguments[["progress"]]) {
  request <- to_python(list(operation, stats::setNames(arguments, as.character(names(arguments)))))
  line <- progress_line(progress)
  on.exit(line$close())
  send <- function() {
    reply <- transport()(request, line$show)
    if (is.null(reply)) abort("Interrupted.", kind = "interrupt")
    from_python(reply)
  }
  reply <- send()
  if (!is.null(reply[["extra"]]) && provision_extra(reply$extra)) reply <- send()
  for (text in reply$warnings) warning(warningCondition(in_r_terms(text), class = "omicferry_warning"))
  if (!is.null(reply[["error"]])) {
    remedy <- if (!is.null(reply[["extra"]])) c(", or unset RETICULATE_PYTHON to have it provisioned.")
    abort(in_r_terms(reply$error), remedy, kind = reply$kind)
  }
  reply[["value"]]
}

# Call a Python function with the calling R function's own arguments.
forward <- function(operation, frame = parent.frame()) {
  as_result(call_python(operation, python_arguments(mget(names(formals(sys.function(sys.parent()))), frame))))
}
