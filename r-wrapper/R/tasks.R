#' Prognosis labels and tasks
#'
#' `prognosis_labels()` gives 1 for a patient who is event-free for `years`, 0 if the event came sooner, and `NA` if
#' that is unknown. `assemble_tasks()` counts those labels over cancers, endpoints, years and groups.
#'
#' @param time,event Time to the event or last follow-up, and whether the event was seen; or one `Surv` object.
#' @param years The threshold. A year is 365 days.
#' @param time_unit `"days"`, `"months"` or `"years"`. By default as the name of `time` says, as in `d$OS_MONTHS`, or
#'   else days.
#' @param table A data frame with columns such as `OS` and `OS_time` for each endpoint.
#' @param domain,cancer The names of its columns of groups and cancer types.
#' @param targets,reference The minority groups, and the group that each is compared with.
#' @param cancers Cancer types, TCGA groupings such as `"KIPAN"`, or a named list of groupings. By default all.
#' @param endpoints By default those of OS, DSS, PFI and DFI that the table has.
#' @param min_cases A task is `eligible` with this many rows in each class of both groups.
#' @return A numeric vector, or a tibble with a row per task.
#' @examples
#' prognosis_labels(c(200, 200, 2000), c(1, 0, 0), years = 3)
#' @export
prognosis_labels <- function(time, event, years = 3, time_unit = NULL) {
  time_name <- surv_names(substitute(time))[[1]]
  if (inherits(time, "Surv")) {
    if (attr(time, "type") != "right" || !missing(event)) abort("A `Surv` must be right-censored, with no `event`.")
    event <- unclass(time)[, "status"]
    time <- unclass(time)[, "time"]
  }
  arguments <- list(time = time, event = event, years = years, time_unit = time_unit, time_name = time_name)
  call_python("prognosis_labels", python_arguments(arguments))
}

#' @rdname prognosis_labels
#' @export
assemble_tasks <- function(table, domain = "ancestry", targets = "AA", reference = "EA", cancer = "cancer",
                           cancers = NULL, endpoints = NULL, years = 1:5, min_cases = 5) {
  call_python("assemble_tasks", as.list(environment()))
}

#' Many regressions or audits
#'
#' `sweep_tasks()` runs many tasks, stores each as it finishes, and resumes after an interruption.
#' `summarise_audits()` gives Gao & Cui's summary and tests across audits.
#'
#' @param data A data frame, files that [read_omics()] reads, or a TOML plan.
#' @param ... The plan. All sweeps: `analysis` (`"compare"`, `"fit"` or `"audit"`), and the columns or labels
#'   `domain`, `targets`, `groups`, `id`, `features`, `exclude`; `transform` and `folds`. Regressions: `responses`,
#'   `sources`, `methods`. Audits: the arguments of [assemble_tasks()], and `estimator`, `experiments`, `repeats`,
#'   `n_features`, `select`, `strata` (a column), `censoring` and `min_baseline`.
#' @param out A folder that stores the tasks. [load_model()] opens it.
#' @param samples Sample sheets.
#' @param seed By default it is drawn from R's stream; with `out` it is the plan's or 0, so that a rerun resumes.
#' @param n_jobs,scheduler Local worker processes, or the address of a Dask scheduler.
#' @param overwrite Start again if `out` holds a sweep.
#' @param progress Show progress.
#' @param aurocs A list of audits, or a data frame with a row per task and a column per experiment.
#' @param min_baseline Keep the tasks whose mixture0 AUROC is above this.
#' @return A list with `summary` and `tests`; a sweep also has the tidy `table`, `failures` and `warnings`.
#' @examples
#' cars <- transform(mtcars, am = c("automatic", "manual")[am + 1])
#' sweep_tasks(cars, responses = c("mpg", "hp"), domain = "am", targets = "manual", seed = 1)
#' @export
sweep_tasks <- function(data, ..., out = NULL, samples = NULL, seed = NULL, n_jobs = NULL, scheduler = NULL,
                        overwrite = FALSE, progress = NULL) {
  if (is.null(out)) seed <- seed %||% new_seed()
  as_result(call_python("sweep", list(
    data = data_sources(data), ..., out = out, samples = data_sources(samples), random_state = seed, n_jobs = n_jobs,
    scheduler = scheduler, overwrite = overwrite, progress = progress
  )))
}

#' @rdname sweep_tasks
#' @export
summarise_audits <- function(aurocs, min_baseline = 0.65) {
  if (!is.data.frame(aurocs)) {
    by_target <- function(table) unname(split(table, if (is.null(table[["target"]])) 1 else table$target))
    tasks <- do.call(c, lapply(aurocs, function(audit) by_target(audit$summary)))
    rows <- lapply(tasks, function(task) stats::setNames(task$auroc, task$experiment))
    experiments <- stats::setNames(nm = unique(unlist(lapply(rows, names))))
    aurocs <- data.frame(lapply(experiments, function(name) unname(vapply(rows, `[`, 0, name))))
  }
  forward("summarise_audits")
}
