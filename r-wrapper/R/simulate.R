draws_per_gene <- 100 # of a `fold_change` function, which cannot cross to Python

with_r_names <- function(data) {
  renamed <- r_names[names(data)]
  stats::setNames(data, ifelse(is.na(renamed), names(data), renamed))
}

#' Simulate the design of Pan et al. (2025)
#'
#' @param n_transferable How many sources resemble the target.
#' @param h Heterogeneity: a source's coefficients move by `h / 100`.
#' @param errors `"normal"`, `"t"`, `"contaminated"`, `"skew_t"` or `"gross"`.
#' @param n_target,n_source Rows in the target and in each source.
#' @param n_sources,n_features,n_informative Counts of sources, features and the target's non-zero coefficients.
#' @param effect The size of those coefficients.
#' @param rho The correlation of neighbouring features.
#' @inheritParams pnlr
#' @return A list: `x`, `y`, `domain`, `target`, the true `coef` and `source_coef`, and the `transferable` labels.
#' @examples
#' str(simulate_regression(seed = 1))
#' @export
simulate_regression <- function(n_transferable = 5, h = 10, errors = "t", n_target = 150, n_source = 100,
                                n_sources = 10, n_features = 500, n_informative = 16, effect = 0.5, rho = 0.7,
                                seed = NULL) {
  data <- forward("simulate.regression")
  with_r_names(data)
}

#' Simulate the cohorts of Gao & Cui (2020)
#'
#' `estimate_cohort()` finds these parameters in real data, for `do.call(simulate_cohort, parameters)`.
#'
#' @param preset A row of the paper's Table 3, which fills in the parameters not given.
#' @param n1,n2 Rows of EA and of AA.
#' @param n_de Features whose mean differs between the groups.
#' @param n_neg_neg,n_neg_pos,n_pos_neg,n_pos_pos Features by the sign of their effect in EA, then in AA.
#' @param positive_share The share of positive labels in EA and AA.
#' @inheritParams audit
#' @return A list: `x`, `y`, `domain`, `coef` and `direction`; or a list of parameters.
#' @examples
#' d <- simulate_cohort(1, seed = 1)
#' str(estimate_cohort(d$x, d$y, d$domain, "AA", "EA", seed = 1))
#' @export
simulate_cohort <- function(preset = 1, n1 = NULL, n2 = NULL, n_de = NULL, n_neg_neg = NULL, n_neg_pos = NULL,
                            n_pos_neg = NULL, n_pos_pos = NULL, positive_share = NULL, seed = NULL) {
  data <- forward("simulate.cohort")
  with_r_names(data)
}

#' @rdname simulate_cohort
#' @export
estimate_cohort <- function(x = NULL, y = NULL, domain = NULL, target = NULL, reference = NULL, data = NULL,
                            seed = NULL, subset = NULL, na.action = NULL) { # nolint: object_name_linter.
  run_analysis("simulate.estimate_cohort")
}

#' Simulate negative-binomial counts
#'
#' @param n_genes,n_samples Genes, and samples in each of two groups (one number or two).
#' @param pi0 The share of genes that do not differ.
#' @param mean,dispersion Group 1's parameters. Vectors are a reference, from which each gene draws a pair.
#' @param fold_change A number, a vector to draw from, or a function of `n` that draws that many.
#' @param up The share of differing genes that are higher in group 2.
#' @param replace Draw from the reference with replacement.
#' @inheritParams pnlr
#' @return A list: `counts`, `group`, and by gene `mean`, `dispersion`, `direction` and `log2_fold_change`.
#' @examples
#' simulate_counts(5, 3, mean = 20, seed = 1)$counts
#' @export
simulate_counts <- function(n_genes = 200, n_samples = 100, pi0 = 0.9, mean = 0.1, dispersion = 1.242,
                            fold_change = 1.5, up = 0.5, replace = TRUE, seed = NULL) {
  if (is.function(fold_change)) fold_change <- fold_change(draws_per_gene * n_genes)
  forward("simulate.counts")
}
