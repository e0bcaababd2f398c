#' Read omics data
#'
#' Reads CSV, TSV, their gzip forms, xlsx, Parquet, AnnData, GCT, cBioPortal, Xena, GEO series matrix, featureCounts,
#' `.rds` and `.RData` tables, and says what it read, joined and left out.
#'
#' For a SummarizedExperiment, use `data.frame(colData(se), t(assay(se)), check.names = FALSE)` instead.
#'
#' @param path A file, or one file per cohort; their names then go in a column `cohort`.
#' @param samples Sample sheets to join: files or a data frame.
#' @param id The data's column of sample ids, if it is not recognised.
#' @return A tibble with a row per sample.
#' @examples
#' writeLines(c("gene;s1;s2", "TP53;1,5;2", "HLA-A;3;4,25"), path <- tempfile(fileext = ".csv"))
#' read_omics(path)
#' @export
read_omics <- function(path, samples = NULL, id = NULL) {
  read <- call_python("read_table", list(path = data_sources(path), samples = data_sources(samples), id = id))
  message(paste(read$notes, collapse = "\n"))
  read$table
}

# R reads its own files, so that Python never has to start a second R.
data_sources <- function(sources) {
  if (is.matrix(sources)) sources <- as.data.frame(sources)
  if (is.data.frame(sources) && is.character(attr(sources, "row.names"))) {
    return(cbind("Unnamed: 0" = rownames(sources), sources))
  }
  if (!is.character(sources)) return(sources)
  opened <- lapply(sources, function(path) {
    if (!grepl("\\.(rds|rda|rdata)$", path, ignore.case = TRUE)) return(path)
    found <- new.env()
    objects <- if (is_rds_name(path)) list(readRDS(path)) else mget(load(path, found), found)
    tables <- Filter(function(x) is.data.frame(x) || is.matrix(x), objects)
    if (length(tables) != 1) abort(path, " must hold one data frame or matrix, but holds ", length(tables), ".")
    data_sources(tables[[1]])
  })
  if (length(opened) == 1) opened[[1]] else unname(opened)
}

#' Save models and reports
#'
#' A saved model opens in R, in Python and on the command line. By default it says nothing of single samples, so it can
#' be handed to others; it still predicts, with intervals, and prints, plots and summarises. An R fit, like
#' [stats::lm()]'s, holds its data, and so does a file from [saveRDS()].
#'
#' The file keeps the labels of the classes and, for [transfer_regression()] and its kin, the levels of unordered
#' factors. It keeps no formula: a transform, an interaction or other contrasts must be given to a loaded model as
#' columns of [stats::model.matrix()], and an offset as `predict(offset =)`.
#'
#' @param model A fit.
#' @param result A linear fit, or the result of [compare_methods()], [audit()], [audit_scores()] or [sweep_tasks()].
#' @param path The file. `load_model()` also opens a sweep's folder.
#' @param overwrite Replace an existing file.
#' @param rows Also store what describes single samples: the target's features, residuals and event times. A loaded
#'   model needs these for `vcov()` and the plot of residuals. Without them, survival curves follow a coarse grid.
#'   A fit of several responses cannot store them.
#' @return `load_model()` gives the fit; the others give `path` invisibly.
#' @examples
#' save_model(pnlr(mpg ~ ., data = mtcars), path <- tempfile(fileext = ".npz"))
#' predict(load_model(path), mtcars[1:2, ])
#' @export
save_model <- function(model, path, overwrite = FALSE, rows = FALSE) {
  if (!rlang::is_bool(rows)) abort("`rows` must be TRUE or FALSE.")
  archive <- archive_of(model)
  if (rows && !is.null(model[["responses"]])) abort("A fit of several responses is saved without its `rows`.")
  call_python("save", list(model = archive, path = path, overwrite = overwrite, rows = rows))
  if (is_rds_name(path)) warning("Despite its name, ", path, " opens with load_model(), not readRDS().", call. = FALSE)
  invisible(path)
}

#' @rdname save_model
#' @export
load_model <- function(path) {
  tryCatch(as_result(call_python("load", list(path = path))), omicferry_error = function(error) {
    if (is_rds_name(path)) error$message <- paste(error$message, "Open a file from saveRDS() with readRDS().")
    stop(error)
  })
}

is_rds_name <- function(path) isTRUE(grepl("\\.rds$", path, ignore.case = TRUE))

#' @rdname save_model
#' @export
write_report <- function(result, path, overwrite = FALSE) {
  call_python("write_report", list(result = archive_of(result), path = path, overwrite = overwrite))
  invisible(path)
}

archive_of <- function(object) {
  archive <- if (inherits(object, c("omicferry_fit", "omicferry_result"))) migrated(object)[["archive"]]
  archive %||% abort("This is not a fit or result of omicferry that can be written.")
}
