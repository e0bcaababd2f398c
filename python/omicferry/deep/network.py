"""A trained network as plain arrays. Predicting needs only NumPy."""

from itertools import pairwise
from typing import Any

import numpy as np

from omicferry.core.arrays import Floats

Layers = list[Floats]  # weights and biases in turn, from the input on
N_CLASSES = 2
TINY = 1e-12  # keeps a length of 0 from being divided by


def paired(layers: list[Any]) -> list[tuple[Any, Any]]:
    """Each layer's weights and bias."""
    return list(zip(layers[::2], layers[1::2], strict=True))


def new_layers(sizes: list[int], rng: np.random.Generator) -> Layers:
    """Glorot-uniform weights and zero biases."""
    layers: Layers = []
    for fan_in, fan_out in pairwise(sizes):
        limit = np.float32(np.sqrt(6 / (fan_in + fan_out)))
        layers += [(2 * rng.random((fan_in, fan_out), np.float32) - 1) * limit, np.zeros(fan_out, np.float32)]
    return layers


def with_output(hidden: Layers) -> Layers:
    """Add a two-unit softmax layer. Starting it at zero keeps small batches from diverging."""
    return [*hidden, np.zeros((len(hidden[-1]), N_CLASSES), np.float32), np.zeros(N_CLASSES, np.float32)]


def log_odds(layers: Layers, X: Floats, dropout: float) -> Floats:
    """The second class's log odds. Dropout is not inverted in training, so activations shrink here."""
    *hidden, (output_weights, output_bias) = paired(layers)
    for weights, bias in hidden:
        X = np.maximum(X @ weights + bias, 0) * (1 - dropout)
    first, second = (X @ output_weights + output_bias).T
    return second - first


def unit_rows(X: Floats) -> Floats:
    return X / np.maximum(np.linalg.norm(X, axis=1, keepdims=True), TINY)
