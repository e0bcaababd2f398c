# Finding a Python. The core is bundled with this package, so only its dependencies are ever requested.

session <- new.env()

bundled <- function(...) system.file("python", ..., package = "omicferry", mustWork = TRUE)

# The requirements listed under `key` in the core's pyproject.toml.
requirements <- function(key = "dependencies") {
  text <- paste(readLines(bundled("pyproject.toml")), collapse = "\n")
  entry <- regmatches(text, regexpr(sprintf("(?s)\n%s = \\[.*?\\]\n", key), text, perl = TRUE))
  gsub("\"", "", regmatches(entry, gregexpr("\"[^\"]+\"", entry))[[1]])
}

inside_rpy2 <- function() identical(commandArgs()[1], "rpy2")

# reticulate is loaded only here: inside rpy2 it would hang the process at exit.
transport <- function() {
  if (!is.null(getOption("omicferry.bridge"))) return(getOption("omicferry.bridge"))
  if (inside_rpy2()) {
    abort("This R runs inside Python. First run, in Python: omicferry.rbridge.use_in_r()", kind = "setup")
  }
  if (is.null(session$call)) session$call <- tryCatch(start_python(), error = explain_start_failure)
  session$call
}

start_python <- function() {
  if (!reticulate::py_available()) {
    if (!nzchar(Sys.getenv("RETICULATE_PYTHON")) && has_dependencies(Sys.which("python3"))) {
      # A warning means that the user has required another, and an error that reticulate cannot embed this one.
      tryCatch(reticulate::use_python(Sys.which("python3"), required = TRUE), warning = identity, error = identity)
    }
    if (!nzchar(Sys.getenv("RETICULATE_USE_MANAGED_VENV"))) { # or a stray ./.venv or r-reticulate would come next
      Sys.setenv(RETICULATE_USE_MANAGED_VENV = "yes")
      on.exit(Sys.unsetenv("RETICULATE_USE_MANAGED_VENV"))
    }
    reticulate::py_require(requirements(), python_version = ">=3.11")
  }
  paths <- reticulate::import("sys", convert = FALSE)$path
  paths$insert(0L, bundled())
  call <- reticulate::import("omicferry.rbridge")$call
  last_request <- to_python(list("stop_workers", rlang::set_names(list())))
  reg.finalizer(session, function(ended) call(last_request, NULL), onexit = TRUE)
  call
}

has_dependencies <- function(python) {
  code <- paste(
    "import importlib.metadata as m, re, sys, tomllib",
    "release = lambda version: [int(part) for part in re.findall('[0-9]+', version)[:3]]",
    "pairs = [requirement.split('>=') for requirement in sys.argv[1:]]",
    "sys.exit(any(release(m.version(name)) < release(oldest) for name, oldest in pairs))",
    sep = "; "
  )
  nzchar(python) && system2(python, shQuote(c("-c", code, requirements())), stdout = FALSE, stderr = FALSE) == 0
}

explain_start_failure <- function(error) {
  python <- if (reticulate::py_available()) reticulate::py_exe() else Sys.getenv("RETICULATE_PYTHON", "(none found)")
  abort(
    "omicferry could not start in the Python interpreter ", python, ":\n", conditionMessage(error), "\n",
    "Set RETICULATE_PYTHON to a Python 3.11 or later that has its dependencies, or unset it to have one ",
    "provisioned; then restart R. To install them: python -m pip install ",
    paste(shQuote(requirements()), collapse = " "),
    kind = "setup"
  )
}

# Add an extra, such as TensorFlow, if the Python is one that reticulate provisioned.
provision_extra <- function(extra) {
  managed <- is.null(getOption("omicferry.bridge")) && isTRUE(reticulate::py_config()$ephemeral)
  if (managed) reticulate::py_require(requirements(extra))
  managed
}

#' Report on the set-up
#'
#' Says which Python is in use and which optional parts it has, or what to do if there is none.
#'
#' @return Invisibly, a list of what was found; `ok` says whether the package can run.
#' @examples
#' omicferry_sitrep()
#' @export
omicferry_sitrep <- function() {
  cat("omicferry", format(utils::packageVersion("omicferry")), "on", R.version.string, "\n")
  found <- tryCatch(c(call_python("about"), ok = TRUE), omicferry_error = function(error) {
    cat(conditionMessage(error), "\n")
    list(ok = FALSE)
  })
  if (found$ok) {
    route <- if (is.null(getOption("omicferry.bridge"))) "reticulate" else "rpy2"
    cat(sprintf("Python %s at %s, through %s; core %s\n", found$python_version, found$python, route, found$core))
    uses <- c(deep = "Training networks", formats = "xlsx, Parquet and AnnData files", cluster = "Dask sweeps")
    for (extra in names(uses)) {
      missing <- paste("not yet. A provisioned Python adds it on first use; in your own, pip install")
      state <- if (found$extras[[extra]]) "ready" else paste(c(missing, shQuote(requirements(extra))), collapse = " ")
      cat(uses[[extra]], ": ", state, "\n", sep = "")
    }
  }
  invisible(found)
}
