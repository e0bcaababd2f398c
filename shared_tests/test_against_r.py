"""The solver against glmnet, and the counts against MASS."""

import numpy as np
import omicferry as of
from scipy import stats

PENALTIES = (0.2, 0.05, 0.02)


def test_paths_match_glmnet(rscript, tmp_path):
    rng = np.random.default_rng(0)
    X, weight, offset = rng.normal(1, 2, (90, 120)), rng.uniform(0.5, 2, 90), rng.normal(0, 0.3, 90)
    y = rng.normal(0.4 * (X[:, 0] - X[:, 1]) + offset)
    np.savetxt(tmp_path / "data.txt", np.c_[y, weight, offset, X])
    printed = rscript(f"""
    d <- as.matrix(read.table("{tmp_path}/data.txt"))
    fit <- glmnet::glmnet(d[, -(1:3)], d[, 1], weights = d[, 2], offset = d[, 3],
                          lambda = c{PENALTIES}, thresh = 1e-16, maxit = 1e7)
    cat(sprintf("%.12g", as.matrix(coef(fit))))""")
    for alpha, theirs in zip(PENALTIES, np.array(printed.split(), float).reshape(3, -1), strict=True):
        model = of.PNLR(alpha).fit(X, y, weight, offset=offset)
        np.testing.assert_allclose([model.intercept_, *model.coef_], theirs, atol=1e-5)


def test_counts_match_rnegbin(rscript):
    theirs = np.array(rscript("set.seed(1); cat(MASS::rnegbin(40000, 4, 1 / 1.242))").split(), int)
    ours = of.simulate.counts(200, 100, pi0=1, mean=4, dispersion=1.242, random_state=0).counts.ravel()
    assert (
        stats.chi2_contingency([np.bincount(np.minimum(counts, 25)) for counts in (ours, theirs)]).pvalue
        > 0.01
    )
