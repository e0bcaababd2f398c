# Fitting any estimator.

glmnet_names <- c(alpha = "l1_ratio", nfolds = "cv", foldid = "cv", intercept = "fit_intercept", cores = "n_jobs",
                  penalty.factor = "penalty_factor")

fit_estimator <- function(estimator, ...) {
  definition <- sys.function(sys.parent())
  call <- match.call(definition, sys.call(sys.parent()), envir = parent.frame(2))
  formal_names <- names(formals(definition))
  check_extra_names(...names() %||% character(...length()), formal_names, names(call))
  overrides <- stats::setNames(list(...), glmnet_names[...names()])
  recommended <- estimator %in% recommended_kinds
  na_action <- if (recommended) na_action_sparing_features else usual_na_action
  gathered <- gather_arguments(parent.frame(), formal_names, na_action, overrides, missing_cells = recommended)
  arguments <- gathered$arguments
  training <- gathered$training
  intercept <- overrides[["fit_intercept"]] %||% if ("fit_intercept" %in% names(call)) parent.frame()$fit_intercept
  if (isTRUE(intercept) && !arguments$fit_intercept) abort("The formula removes the intercept that is asked for.")
  if (!is.null(training[["design"]])) names(call)[names(call) == "y"] <- "data" # so that update() can replace it

  if (estimator == "TransferRegressor") {
    arguments$family <- family_name(arguments$family)
    stated <- if ("family" %in% names(call)) arguments$family
    estimator <- estimator_for(stated %||% implied_family(arguments$y))
    if (estimator != "TransferRegressor") arguments$family <- NULL
    if (estimator == "TransferSurvival") arguments$fit_intercept <- NULL # the baseline hazard stands for it
  }
  if (!recommended) arguments$x <- feature_matrix(arguments$x)
  response <- read_response(arguments$y, estimator)
  arguments$y <- response$y
  arguments$penalty_factor <- python_penalties(arguments[["penalty_factor"]])
  arguments$external <- python_lenders(arguments[["external"]], colnames(arguments$x))

  given <- python_arguments(arguments)
  is_data <- names(given) %in% c("X", "y", "sample_domain", "groups", "sample_weight", "offset")
  request <- list(
    estimator = estimator, settings = given[!is_data], data = given[is_data],
    levels = if (recommended && length(gathered[["levels"]])) gathered$levels,
    classes = if (!is.null(response[["classes"]])) I(as.vector(response$classes))
  )
  sent <- naming_classes(call_python("fit", request, arguments[["progress"]]), response[["coded"]])
  own <- sent$in_target
  training[c("call", "seed", "classes", "rows", "y", "prior_weights")] <- list(
    call, given[["random_state"]], response[["classes"]], training$rows[own], recorded_response(response, sent),
    as.double(arguments[["weights"]] %||% rep(1, length(own)))[own]
  )
  fit <- as_fit(sent, training)
  fit$fitted <- named_rows(fit$fitted, given_row_names(given$X)[own], colnames(fit$coef))
  fit
}

# Values with a row per sample: a vector, or an array whose further dimensions are named by `...`.
named_rows <- function(values, row_names, ...) {
  if (is.null(dim(values))) stats::setNames(values, row_names) else `dimnames<-`(values, list(row_names, ...))
}

check_extra_names <- function(names, formal_names, given_names) {
  meant <- glmnet_names[names]
  unknown <- names[!meant %in% formal_names]
  if (length(unknown)) abort("Unknown argument `", unknown[1], "`.")
  twice <- names[duplicated(meant) | meant %in% given_names]
  if (length(twice)) abort("`", twice[1], "` sets `", glmnet_names[[twice[1]]], "`, which is already given.")
}

family_name <- function(family) {
  if (is.function(family)) family <- family()
  if (!inherits(family, "family")) return(family)
  if (!family$link %in% c(gaussian = "identity", binomial = "logit", poisson = "log")[family$family]) {
    abort("The families are t, gaussian, poisson, binomial, multinomial and cox, each with its usual link.")
  }
  family$family
}

python_penalties <- function(penalties) {
  if (is.null(penalties)) return(NULL)
  if (is.null(names(penalties))) I(penalties) else as.list(penalties)
}
