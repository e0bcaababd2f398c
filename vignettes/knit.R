# Knit an R Markdown file into the working folder. render.py gives the file, and a folder for its figures.
source_file <- commandArgs(TRUE)[1]
name <- tools::file_path_sans_ext(basename(source_file))
options(knitr.kable.NA = "", width = 110)
knitr::opts_chunk$set(
  error = FALSE, warning = FALSE, message = FALSE, collapse = TRUE, comment = "#>", dpi = 100, fig.cap = "",
  fig.path = file.path(commandArgs(TRUE)[2], ""), cache.path = file.path(dirname(source_file), ".cache", name, "")
)
invisible(knitr::knit(source_file, quiet = TRUE, envir = new.env()))
