# Lint all R code. The package is loaded first, so that lintr knows its internal functions.
pkgload::load_all("r-wrapper", helpers = FALSE, quiet = TRUE)
files <- list.files(c("r-wrapper/R", "r-wrapper/tests", "shared_tests", "python/benchmarks", "tools", "vignettes"),
                    "\\.(R|Rmd)$", recursive = TRUE, full.names = TRUE)
found <- Filter(length, lapply(files, lintr::lint))
for (lints in found) print(lints)
quit(status = as.integer(length(found) > 0))
