# Fits R peers at their defaults for peers.py. Each input line is "method family folder rows columns".
suppressMessages(library(glmnet))

cohort_of <- function(data, k) {
  list(x = data$x[data$cohort == k, , drop = FALSE], y = data$y[data$cohort == k])
}

lasso <- function(data, family, nfolds = 5) {
  as.numeric(coef(cv.glmnet(data$x, data$y, family = family, nfolds = nfolds), s = "lambda.min"))
}

peers <- list(
  cv.glmnet = lasso,
  glmtrans = function(data, family) {
    sources <- lapply(seq_len(max(data$cohort)), cohort_of, data = data)
    fit <- glmtrans::glmtrans(cohort_of(data, 0), sources, family = family, detection.info = FALSE)
    as.numeric(fit$beta)
  },
  # The 3(S + 1) + 2 ten-fold calls that glmtrans makes, for timing where it is not installed.
  glmtrans_calls = function(data, family) {
    part <- function(keep) list(x = data$x[keep, ], y = data$y[keep])
    target <- data$cohort == 0
    for (fold in 0:2) {
      train <- target & seq_along(target) %% 3 != fold
      for (k in 0:max(data$cohort)) lasso(part(train | (k > 0 & data$cohort == k)), family, 10)
    }
    lasso(data, family, 10)
    lasso(part(target), family, 10)
  },
  # As its authors use it: averaged over two thirds of the target held out for aggregation.
  trans_lasso = function(data, family) {
    sizes <- tabulate(data$cohort + 1)
    third <- seq_len(sizes[1] %/% 3)
    fit <- function(held) authors$Trans.lasso(data$x, data$y, sizes, I.til = held)$beta.hat
    c(0, (fit(third) + fit(sizes[1] + 1 - third)) / 2)
  }
)

authors <- new.env()
if (nzchar(Sys.getenv("TRANSLASSO_SCRIPT"))) sys.source(Sys.getenv("TRANSLASSO_SCRIPT"), authors)
installed <- c(TRUE, requireNamespace("glmtrans", quietly = TRUE), TRUE, length(authors) > 0)
cat(names(peers)[installed], "\n")

input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  request <- strsplit(line, "\t")[[1]]
  n <- as.integer(request[4])
  read <- function(name, size) readBin(file.path(request[3], name), "double", size)
  data <- list(x = matrix(read("x", n * as.numeric(request[5])), n), y = read("y", n), cohort = read("cohort", n))
  set.seed(1)
  invisible(gc())
  started <- Sys.time()
  estimate <- tryCatch( # a draw on which a peer fails is left out of its mean
    suppressWarnings(peers[[request[1]]](data, request[2])),
    error = function(error) rep(NA, ncol(data$x) + 1)
  )
  seconds <- as.numeric(Sys.time() - started, units = "secs")
  writeBin(as.numeric(estimate), file.path(request[3], "estimate"))
  cat(seconds, "\n")
  flush(stdout())
}
