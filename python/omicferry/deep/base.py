"""What the two network classifiers share."""

from dataclasses import replace
from typing import Any

import numpy as np

from omicferry.core.arrays import Floats, Ints
from omicferry.core.checks import check_range
from omicferry.core.errors import DivergenceError
from omicferry.data.estimator import Classifier, Estimator
from omicferry.deep.network import Layers, log_odds, new_layers, with_output
from omicferry.deep.training import Recipe, train

# The penalty is added to a mean over rows, whose pull on weights near 0 fades as rows are added. At full
# strength it then takes every weight to 0, from where layers cannot recover. So, like a prior, it yields to data.
FULL_PENALTY_ROWS = 400
MIN_SPREAD = 1e-6  # of the log odds
ROUNDING = 1e-14  # a feature whose range is a smaller share of its mean is constant
MAX_RATE = 0.999  # of dropout and momentum


def train_classifier(X: Floats, y: Floats, hidden: list[int], recipe: Recipe, seed: list[int]) -> Layers:
    rng, strength = np.random.default_rng(seed), min(1.0, FULL_PENALTY_ROWS / len(X))
    recipe = replace(recipe, l1=strength * recipe.l1, l2=strength * recipe.l2)
    layers = train("cross_entropy", with_output(new_layers([X.shape[1], *hidden], rng)), X, y, recipe, rng)
    refuse_constant(log_odds(layers, X, recipe.dropout))
    return layers


def refuse_constant(scores: Floats) -> None:
    """The order of such scores is rounding error."""
    if scores.std() < MIN_SPREAD:
        raise DivergenceError(
            "Training left the network constant: it gives every row the same score. "
            "Check that the features vary, or lower `l1`, `l2` or `learning_rate`."
        )


class NetworkClassifier(Classifier, Estimator):
    layers_: Layers

    def __sklearn_is_fitted__(self) -> bool:
        return "layers_" in vars(self)

    def _hidden_sizes(self) -> list[int]:
        sizes = np.atleast_1d(self.hidden_layer_sizes).tolist() or [None]
        for size in sizes:
            check_range(1, hidden_layer_sizes=size, whole=True)
        return sizes

    def _recipe(self) -> Recipe:
        check_range(1, epochs=self.epochs, batch_size=self.batch_size, whole=True)
        check_range(0, learning_rate=self.learning_rate, lr_decay=self.lr_decay, l1=self.l1, l2=self.l2)
        check_range(0, MAX_RATE, dropout=self.dropout, momentum=self.momentum)
        names = ("epochs", "batch_size", "learning_rate", "momentum", "lr_decay", "dropout", "l1", "l2")
        return Recipe(**{name: getattr(self, name) for name in names})

    def _learn_scaling(self, X: Floats, rows: Ints) -> Floats:
        """Learn the standardisation from `rows`, and return all of `X` standardised."""
        self.center_, self.factor_ = np.zeros(X.shape[1]), np.ones(X.shape[1])
        if self.standardize:
            learnt = X[rows]
            self.center_, spread = learnt.mean(axis=0), learnt.std(axis=0)
            varies = np.ptp(learnt, axis=0) > ROUNDING * np.abs(self.center_)
            self.factor_ = np.divide(1.0, spread, out=np.zeros(len(spread)), where=varies)
        self.feature_range_ = np.array([X.min(axis=0), X.max(axis=0)])
        return (X - self.center_) * self.factor_

    def _log_odds(self, standardised: Floats) -> Floats:
        return log_odds(self.layers_, standardised, self.dropout)

    def decision_function(self, X: Any) -> Floats:
        """The log odds of the second class."""
        X = self._match_features(X)
        return self._log_odds((self._limited(X, np.arange(X.shape[1])) - self.center_) * self.factor_)
