"""Deep transfer from source cohorts to a small target."""

from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from omicferry.core.arrays import Floats
from omicferry.core.checks import as_seed, check_choice, check_range, encode_cohorts, encode_groups
from omicferry.core.errors import InputError
from omicferry.core.parallel import blas_threads
from omicferry.core.sharing import shared
from omicferry.deep.adaptation import adapt, source_posterior
from omicferry.deep.base import NetworkClassifier, refuse_constant, train_classifier
from omicferry.deep.network import Layers, log_odds, new_layers, unit_rows, with_output
from omicferry.deep.training import Recipe, train

METHODS = ("auto", "fine_tune", "autoencoder", "ccsa", "source_only")
ENSEMBLES = ("auto", "source_only")  # a method and its control, which average the same networks
TARGET_STREAM = 1  # of random numbers; the source networks take the even ones


class Rows(NamedTuple):
    X: Floats
    y: Floats


def train_encoder(X: Floats, hidden: list[int], recipe: Recipe, seed: list[int]) -> Layers:
    """The encoding half of a stacked denoising autoencoder."""
    rng = np.random.default_rng(seed)
    *outer, middle = [X.shape[1], *hidden]
    layers = new_layers([*outer, middle, *reversed(outer)], rng)
    trained = train("denoising", layers, X, np.zeros(len(X)), recipe, rng)
    return trained[: len(trained) // 2]


def train_ensemble(source: Rows, hidden: list[int], recipe: Recipe, seed: int, size: int) -> list[Layers]:
    """The first network is the one that is fine-tuned."""
    return [shared(train_classifier, *source, hidden, recipe, [seed, 2 * k]) for k in range(size)]


class DeepTransferClassifier(NetworkClassifier):
    """A network for a small target cohort that first learns from the others (Gao & Cui 2020).

    All cohorts but the target form the source. Scaling and pretraining see the source's rows alone.

    Parameters
    ----------
    target : label, optional
        The value of `sample_domain` to build the model for. Without a source the networks train on the
        target as `DNNClassifier` does.
    method : {"auto", "fine_tune", "autoencoder", "ccsa", "source_only"}
        "auto" adapts the source model only as far as the target's rows support. The next three are the
        paper's. "source_only" is the control that never sees the target.
    n_networks : int
        The source networks that "auto" and "source_only" average.
    tune_learning_rate, tune_batch_size, tune_epochs
        Fine-tuning on the target, after the source network or the autoencoder. It has no penalty.
    corruption, autoencoder_batch_size, autoencoder_epochs
        The autoencoder's pretraining; `corruption` is the share of features zeroed.
    ccsa_units, gamma, margin
        CCSA's hidden layer, the weight of its contrastive loss, and the distance it wants between classes.
    ccsa_per_class : int, optional
        Pair with only this many target rows of each class. By default all are used. The other parameters
        are `DNNClassifier`'s.

    Attributes
    ----------
    classes_, layers_
        As in `DNNClassifier`.
    sources_ : list
        The labels of the source cohorts.
    adaptation_ : float
        For "auto": the probability that the target's effects differ from the source's.
    """

    __metadata_request__fit: ClassVar = {"sample_domain": True, "groups": True}

    def __init__(
        self,
        target: Any = None,
        method: str = "auto",
        *,
        hidden_layer_sizes: Any = (128, 64),
        dropout: float = 0.5,
        learning_rate: float = 0.01,
        lr_decay: float = 0.0,
        momentum: float = 0.9,
        batch_size: int = 20,
        epochs: int = 100,
        l1: float = 0.001,
        l2: float = 0.001,
        n_networks: int = 5,
        tune_learning_rate: float = 0.002,
        tune_batch_size: int = 10,
        tune_epochs: int = 100,
        corruption: float = 0.3,
        autoencoder_batch_size: int = 32,
        autoencoder_epochs: int = 500,
        ccsa_units: int = 100,
        gamma: float = 0.3,
        margin: float = 0.3,
        ccsa_per_class: int | None = None,
        standardize: bool = True,
        clip: bool = True,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any, *, sample_domain: Any = None, groups: Any = None) -> Self:
        """Train on stacked cohorts, labelled by `sample_domain`. No method needs `groups`."""
        self._check_settings()
        hidden, recipe, seed = self._hidden_sizes(), self._recipe(), as_seed(self.random_state)
        X = self._learn_features(X, y, sample_domain=sample_domain)
        y = self._read_response(y, len(X))
        encode_groups(groups, len(X))
        cohort, (_, *self.sources_) = encode_cohorts(sample_domain, self.target, len(X))
        in_source = cohort > 0 if self.sources_ else cohort == 0
        self.method_ = self.method if self.sources_ else "source_only"
        if self.method_ != "autoencoder" and np.ptp(y[in_source]) == 0:
            raise InputError("The source rows hold one class only, so there is nothing to learn from them.")
        X = self._learn_scaling(X, np.flatnonzero(in_source))
        source, target = Rows(X[in_source], y[in_source]), Rows(X[cohort == 0], y[cohort == 0])
        rng = np.random.default_rng([seed, TARGET_STREAM])

        if self.method_ == "ccsa":
            self.layers_ = self._align(source, target, recipe, rng)
        elif self.method_ == "autoencoder":
            settings = {"epochs": self.autoencoder_epochs, "batch_size": self.autoencoder_batch_size}
            pretraining = replace(recipe, dropout=self.corruption, l1=0.0, l2=0.0, **settings)
            encoder = shared(train_encoder, source.X, hidden, pretraining, [seed, 0])
            self.layers_ = self._fine_tune(with_output(encoder), target, recipe, rng)
        elif self.method_ == "fine_tune":
            layers = shared(train_classifier, *source, hidden, recipe, [seed, 0])
            self.layers_ = self._fine_tune(layers, target, recipe, rng)
        else:
            n_networks = self.n_networks if self.method in ENSEMBLES else 1  # the others, without a source
            self.layers_, *self.other_networks_ = shared(
                train_ensemble, source, hidden, recipe, seed, n_networks
            )

        if self.method_ not in ENSEMBLES:
            refuse_constant(self._network_log_odds(X))
        elif self.method_ == "auto":
            with blas_threads(1):
                found = adapt(shared(source_posterior, *source), *target, self._network_log_odds(target.X))
            self.network_weight_, self.correction_, self.shift_, self.adaptation_ = found
        return self

    def _check_settings(self) -> None:
        check_choice("method", self.method, METHODS)
        counts = (
            "tune_batch_size",
            "tune_epochs",
            "autoencoder_batch_size",
            "autoencoder_epochs",
            "ccsa_units",
        )
        check_range(
            1, whole=True, n_networks=self.n_networks, **{name: getattr(self, name) for name in counts}
        )
        check_range(0, tune_learning_rate=self.tune_learning_rate, margin=self.margin)
        check_range(0, 1, gamma=self.gamma, corruption=self.corruption)
        if self.ccsa_per_class is not None:
            check_range(1, ccsa_per_class=self.ccsa_per_class, whole=True)

    def _fine_tune(self, layers: Layers, target: Rows, recipe: Recipe, rng: Any) -> Layers:
        settings = {"epochs": self.tune_epochs, "batch_size": self.tune_batch_size}
        tuning = replace(recipe, learning_rate=self.tune_learning_rate, l1=0.0, l2=0.0, **settings)
        return train("cross_entropy", layers, *target, tuning, rng)

    def _align(self, source: Rows, target: Rows, recipe: Recipe, rng: Any) -> Layers:
        """CCSA: in every epoch, each source row meets a random target row."""
        by_class = [rng.permutation(np.flatnonzero(target.y == k))[: self.ccsa_per_class] for k in (0, 1)]
        partners = np.concatenate(by_class)
        X, y = np.concatenate([source.X, target.X[partners]]), np.concatenate([source.y, target.y[partners]])
        layers = with_output(new_layers([X.shape[1], self.ccsa_units], rng))
        aligning = replace(recipe, l1=0.0, l2=0.0, gamma=self.gamma, margin=self.margin)
        return train("ccsa", layers, unit_rows(X), y, aligning, rng, n_partners=len(partners))

    def _network_log_odds(self, standardised: Floats) -> Floats:
        X = unit_rows(standardised) if self.method_ == "ccsa" else standardised
        networks = [self.layers_, *self.other_networks_] if self.method_ in ENSEMBLES else [self.layers_]
        return np.mean([log_odds(layers, X, self.dropout) for layers in networks], axis=0)

    def _log_odds(self, standardised: Floats) -> Floats:
        scores = self._network_log_odds(standardised)
        if self.method_ != "auto":
            return scores
        return self.network_weight_ * scores + standardised @ self.correction_ + self.shift_
