d <- simulate_regression(2, n_target = 60, n_source = 80, n_sources = 3, n_features = 30, n_informative = 6, seed = 3)
colnames(d$x) <- c("HLA-A", "1-Mar", "\u03b2-actin", paste0("g", 4:30))
samples <- tibble::tibble(sample = paste0("s", 1:300), tissue = d$domain, y = d$y, tibble::as_tibble(d$x))

fit_matrix <- function(x = d$x, y = d$y, domain = d$domain, target = "target", ...) {
  trans_ptlr(x, y, domain, target, seed = 1, ...)
}

in_new_r <- function(code, env = character()) {
  writeLines(c("library(omicferry)", code), script <- tempfile(fileext = ".R"))
  env <- c(paste0("R_LIBS=", shQuote(paste(.libPaths(), collapse = .Platform$path.sep))), "R_TESTS=", env)
  paste(system2(file.path(R.home("bin"), "Rscript"), script, stdout = TRUE, stderr = TRUE, env = env), collapse = "\n")
}

# The registered methods of fits and results, without those of the tables that they give.
object_methods <- function() {
  methods <- getNamespaceInfo("omicferry", "S3methods")
  methods[methods[, 2] != "omicferry_estimates", ]
}
