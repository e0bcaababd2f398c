"""Every public feature as a call in Python, in R and on the command line, for `interfaces.py`.

The calls of a list run in order, in a folder that holds data.csv, genes.txt and plan.toml, after its `SETUP`.
"""

from typing import NamedTuple

N_GENES = 10  # in a panel or a sweep


class Feature(NamedTuple):
    name: str
    python: str
    r: str
    command: str | None = None


# Run once before the timings, to load the solver or TensorFlow.
LOAD_SOLVER = Feature("solver", "of.PtLR().fit(X0, X0.sum(axis=1))", "ptlr(x0, rowSums(x0))")
LOAD_NETWORKS = Feature(
    "networks", "of.DNNClassifier(epochs=1).fit(X, y)", "dnn_classifier(x, y, epochs = 1)"
)
SETUP = {
    "python": f"""
import omicferry as of, pandas as pd
data = of.read_table("data.csv")
X, y, domain = data.loc[:, data.columns[data.columns.get_loc("y") + 1] :].copy(), data.y, data.cohort
X0, y0 = X[domain == "target"].copy(), y[domain == "target"]
genes, others = X.iloc[:, :{N_GENES}], X.iloc[:, {N_GENES}:]
cohorts = dict(sample_domain=domain)
two = dict(cohorts, target="target", reference="EA")
""",
    "r": f"""
library(omicferry)
data <- suppressMessages(read_omics("data.csv"))
x <- as.matrix(data[-seq_len(match("y", names(data)))]); y <- data$y; domain <- data$cohort
x0 <- x[domain == "target", ]; y0 <- y[domain == "target"]
genes <- x[, 1:{N_GENES}]; others <- x[, -(1:{N_GENES})]
""",
}
_COHORTS = "--domain cohort --target target --out out --overwrite"
_COLUMNS = f"data.csv --response y {_COHORTS}"
# Unless it has --scores, this command runs `discrepancy` too.
_AUDIT = f"audit {_COLUMNS} --reference EA --strata none"


def _alone(method, estimator):
    python, r = f"of.{estimator}(random_state=0).fit(X0, y0)", f"{method}(x0, y0, seed = 0)"
    return Feature(estimator, python, r, f"fit {_COLUMNS} --method {method}")


def _borrowing(estimator, function, options=None):
    return Feature(
        estimator,
        f"model = of.{estimator}('target', random_state=0).fit(X, y, **cohorts)",
        f"model <- {function}(x, y, domain, 'target', seed = 0)",
        options and f"fit {_COLUMNS} {options}",
    )


REGRESSION = [
    Feature("read_table", "of.read_table('data.csv')", "suppressMessages(read_omics('data.csv'))"),
    _alone("pnlr", "PNLR"),
    _alone("ptlr", "PtLR"),
    _borrowing("TransPNLR", "trans_pnlr", "--method trans-pnlr"),
    _borrowing("TransPtLR", "trans_ptlr", "--method trans-ptlr"),
    _borrowing("TransferRegressor", "transfer_regression", "--method transfer"),
    Feature(
        "predict",
        "model.predict(X)",
        "predict(model, x)",
        "predict out/model.npz data.csv --out p.csv --overwrite",
    ),
    Feature("summary", "model.summary()", "summary(model)"),
    Feature(
        "save", "of.save(model, 'm.npz', overwrite=True)", "save_model(model, 'm.npz', overwrite = TRUE)"
    ),
    Feature("load", "of.load('m.npz')", "load_model('m.npz')"),
    Feature("plots", "of.plots.sources(model).savefig('f.pdf')", "{ pdf('f.pdf'); plot(model); dev.off() }"),
    Feature(
        "write_report",
        "of.write_report(model, 'r.html', overwrite=True)",
        "write_report(model, 'r.html', overwrite = TRUE)",
    ),
    Feature(
        "metrics",
        "of.metrics.precision(model.coef_, model.coef_)",
        "selection_precision(model$coef, model$coef)",
    ),
    Feature(
        "TargetKFold",
        "list(of.TargetKFold(5, 'target').split(X, **cohorts))",
        "target_kfold(domain, 'target')",
    ),
    Feature(
        "compare, PtLR",
        "of.compare(X, y, **cohorts, target='target', methods='ptlr', random_state=0)",
        "compare_methods(x, y, domain, 'target', methods = 'ptlr', seed = 0)",
        f"compare {_COLUMNS} --method ptlr",
    ),
    Feature(
        f"sweep, {N_GENES} PtLR fits",
        "of.sweep('plan.toml')",
        "sweep_tasks('plan.toml', seed = 0)",
        "sweep plan.toml --out s --overwrite",
    ),
    Feature(
        "simulate.regression",
        "of.simulate.regression(n_source=len(X) // 10, n_features=X.shape[1])",
        "simulate_regression(n_source = nrow(x) %/% 10, n_features = ncol(x))",
        "simulate regression --n-source {tenth} --n-features {features} --out made.parquet --overwrite",
    ),
    Feature(
        "simulate.counts",
        "of.simulate.counts(X.shape[1], len(X) // 10)",
        "simulate_counts(ncol(x), nrow(x) %/% 10)",
        "simulate counts --n-samples {tenth} --n-genes {features} --out made.csv --overwrite",
    ),
]

PANELS = [
    Feature(
        f"a panel of {N_GENES}",
        "model = of.TransferRegressor('target', random_state=0).fit(others, genes, **cohorts)",
        "model <- transfer_regression(others, genes, domain, 'target', seed = 0)",
        f"fit data.csv --response genes.txt --exclude y {_COHORTS}",
    ),
    Feature(
        "its predict, with intervals",
        "model.predict_interval(others)",
        "predict(model, others, interval = 'prediction')",
        "predict out/model.npz data.csv --interval --out p.csv --overwrite",
    ),
]


def _comparison(family, python, r, columns):
    """`transfer` beside the reference, in two folds. The other arguments give the outcome."""
    return Feature(
        f"compare, {family}",
        f"of.compare(X, {python}, **cohorts, target='target', family='{family}', methods='transfer', cv=2, "
        "random_state=0)",
        f"compare_methods(x, {r}, domain, 'target', family = '{family}', methods = 'transfer', cv = 2, seed = 0)",
        f"compare data.csv {columns} --family {family} --method transfer --folds 2 --exclude y {_COHORTS}",
    )


_FOLLOW_UP = ("data[['OS_time', 'OS']]", "data[c('OS_time', 'OS')]", "--time OS_time --event OS")


def _column(name):
    return f"data.{name}", f"data${name}", f"--response {name}"


OUTCOMES = [
    Feature(
        "TransferSurvival",
        "model = of.TransferSurvival('target', random_state=0).fit(X, data[['OS_time', 'OS']], **cohorts)",
        "model <- transfer_survival(x, data[c('OS_time', 'OS')], domain, 'target', seed = 0)",
        f"fit data.csv --time OS_time --event OS --exclude y {_COHORTS}",
    ),
    Feature(
        "predict_survival",
        "model.predict_survival(X, [365, 1095])",
        "predict(model, x, times = c(365, 1095))",
        "predict out data.csv --times 365,1095 --out p.csv --overwrite",
    ),
    Feature(
        "a model lends",
        "of.TransferSurvival(external={'lent': model}, random_state=0).fit(X, data[['OS_time', 'OS']])",
        "transfer_survival(x, data[c('OS_time', 'OS')], external = list(lent = model), seed = 0)",
        "fit data.csv --time OS_time --event OS --exclude y --external out --out borrowed --overwrite",
    ),
    Feature(
        "TransferClassifier, three classes",
        "of.TransferClassifier('target', random_state=0).fit(X, data.third, **cohorts)",
        "transfer_classifier(x, data$third, domain, 'target', seed = 0)",
        f"fit data.csv --response third --exclude y {_COHORTS}",
    ),
    _comparison("t", *_column("OS_time")),
    _comparison("gaussian", *_column("OS_time")),
    _comparison("poisson", *_column("OS_years")),
    _comparison("binomial", *_column("OS")),
    _comparison("multinomial", *_column("third")),
    _comparison("cox", *_FOLLOW_UP),
]

CLASSIFICATION = [
    _borrowing("TransferClassifier", "transfer_classifier", "--family binomial"),
    Feature("DNNClassifier", "of.DNNClassifier(random_state=0).fit(X, y)", "dnn_classifier(x, y, seed = 0)"),
    _borrowing("DeepTransferClassifier", "deep_transfer", "--method deep"),
    Feature(
        "audit, linear, one repeat",
        "result = of.audit(X, y, **two, estimator='linear', repeats=1, cv=2, random_state=0)",
        "result <- audit(x, y, domain, 'target', 'EA', estimator = 'linear', repeats = 1, cv = 2, seed = 0)",
        f"{_AUDIT} --estimator linear --repeats 1 --folds 2",
    ),
    Feature(
        "audit, networks' mixture2",
        "of.audit(X, y, **two, experiments='mixture2', repeats=1, cv=2, random_state=0)",
        "audit(x, y, domain, 'target', 'EA', experiments = 'mixture2', repeats = 1, cv = 2, seed = 0)",
        f"{_AUDIT} --experiments mixture2 --repeats 1 --folds 2",
    ),
    Feature(
        "audit_scores",
        "of.audit_scores(X.X1433EPSILON, y, **two, random_state=0)",
        "audit_scores(x[, 'X1433EPSILON'], y, domain, 'target', 'EA', seed = 0)",
        f"{_AUDIT} --scores X1433EPSILON",
    ),
    Feature(
        "summarise_audits", "of.summarise_audits([result] * 50)", "summarise_audits(rep(list(result), 50))"
    ),
    Feature("discrepancy", "of.discrepancy(X, y, **two)", "discrepancy(x, y, domain, 'target', 'EA')"),
    Feature(
        "prognosis_labels",
        "of.prognosis_labels(data.OS_time, data.OS)",
        "prognosis_labels(data$OS_time, data$OS)",
    ),
    Feature(
        "assemble_tasks",
        "of.assemble_tasks(data, domain='cohort', targets='target')",
        "assemble_tasks(data, 'cohort', 'target')",
    ),
    Feature(
        "estimate_cohort",
        "of.simulate.estimate_cohort(X, y, **two)",
        "estimate_cohort(x, y, domain, 'target', 'EA')",
    ),
    Feature(
        "simulate.cohort",
        "of.simulate.cohort(n1=len(X))",
        "simulate_cohort(n1 = nrow(x))",
        "simulate cohort --n1 {rows} --out made.csv --overwrite",
    ),
]
