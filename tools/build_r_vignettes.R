# Put the rendered R vignettes in inst/doc, so that vignette() finds them after a plain R CMD INSTALL,
# which builds none. R opens only HTML and PDF, so the Markdown that r-wrapper/vignettes links to cannot serve.
for (path in list.files("r-wrapper/vignettes", "\\.Rmd$", full.names = TRUE)) {
  file.copy(path, scratch <- tempfile(fileext = ".Rmd"))
  file.copy(sub("\\.Rmd$", "_figures", path), tempdir(), recursive = TRUE)
  page <- rmarkdown::render(scratch, quiet = TRUE)
  file.copy(page, file.path("r-wrapper/inst/doc", sub("Rmd$", "html", basename(path))), overwrite = TRUE)
}
