"""The version of everything that computes a sweep's numbers.

Raise one whenever the same data, settings and seed would give other numbers or columns. A stored sweep that
used the earlier version still opens, but does not resume.
"""

FIRST_VERSION = 1  # of whatever a stored sweep does not list
VERSIONS = {
    # the analyses
    "fit": 1,
    "compare": 2,
    "audit": 2,
    # the regression methods; an audit of a linear model uses `transfer` too
    "pnlr": 1,
    "ptlr": 1,
    "naive-trans-pnlr": 3,
    "naive-trans-ptlr": 3,
    "trans-pnlr": 3,
    "trans-ptlr": 3,
    "transfer": 3,
    "target-only": 1,
    "sources-only": 1,
    "pooled": 1,
    # the audited models
    "linear": 2,
    "network": 2,
    # a regression's transforms
    "log2": 1,
    "log-cpm": 2,
}
