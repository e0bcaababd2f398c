"""Train layers on rows. This is the only door to TensorFlow."""

import math
import threading
from dataclasses import dataclass

import numpy as np

from omicferry.core.arrays import Floats, Ints
from omicferry.core.errors import DivergenceError
from omicferry.core.parallel import stop_if_interrupted
from omicferry.deep.backend import tensorflow
from omicferry.deep.network import Layers

# Steps, rows, features and batches are padded to a few sizes, so that other fits reuse the compiled loop.
STEPS_PER_CALL, MIN_ROWS, FEATURE_STEP, MIN_BATCH = 2048, 1024, 50, 20
N_KEYS = 2**32
DIVERGED_LOSS = 1e3  # the losses start near 1
_tracing = threading.Lock()


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    learning_rate: float
    momentum: float
    lr_decay: float = 0.0
    dropout: float = 0.0
    l1: float = 0.0
    l2: float = 0.0
    gamma: float = 0.0
    margin: float = 0.0


def shuffled_batches(rows: Ints, n_steps: int, batch_size: int, rng: np.random.Generator) -> Ints:
    """One shuffle of `rows` after another, cut into full batches that may straddle two epochs."""
    passes = np.tile(rows.astype(np.int32), (math.ceil(n_steps * batch_size / len(rows)), 1))
    return rng.permuted(passes, axis=1).ravel()[: n_steps * batch_size].reshape(n_steps, batch_size)


def _padded(values: np.ndarray, length: int, dtype: type) -> np.ndarray:
    padded: np.ndarray = np.zeros((length, *values.shape[1:]), dtype)
    padded[: len(values)] = values
    return padded


def train(
    loss: str,
    layers: Layers,
    X: Floats,
    y: Floats,
    recipe: Recipe,
    rng: np.random.Generator,
    n_partners: int = 0,
) -> Layers:
    """Minimise one of `losses`. With `n_partners`, that many last rows are paired with each batch."""
    n_rows = len(X) - n_partners
    n_steps = math.ceil(recipe.epochs * n_rows / recipe.batch_size)
    batches = shuffled_batches(np.arange(n_rows), n_steps, recipe.batch_size, rng)
    if n_partners:
        batches = np.hstack(
            [batches, shuffled_batches(np.arange(n_rows, len(X)), n_steps, recipe.batch_size, rng)]
        )
    epochs = np.arange(n_steps) * recipe.batch_size // n_rows
    rates = recipe.learning_rate / (1 + recipe.lr_decay * epochs)
    keys, n_features = rng.integers(N_KEYS, size=n_steps), X.shape[1]
    # Zero features with zero weights stay zero. An autoencoder would have to reconstruct them.
    extra = 0 if loss == "denoising" else -n_features % FEATURE_STEP
    layers, X = [np.pad(layers[0], ((0, extra), (0, 0))), *layers[1:]], np.pad(X, ((0, 0), (0, extra)))
    first, *others = take_steps(loss, layers, X, y, batches, rates, keys, recipe)
    return [first[:n_features], *others]


def take_steps(
    loss: str, layers: Layers, X: Floats, y: Floats, batches: Ints, rates: Floats, keys: Ints, recipe: Recipe
) -> Layers:
    """One step for each batch of row numbers, with its learning rate and its key for dropout."""
    capacity = max(MIN_ROWS, 2 ** math.ceil(math.log2(len(X))))
    if loss == "cross_entropy":
        batches = np.pad(batches, ((0, 0), (0, max(MIN_BATCH - batches.shape[1], 0))), "edge")
    with _tracing:
        tf = tensorflow()
        from omicferry.deep.loop import Knobs, Schedule, State, compiled_loop

        shapes = tuple(layer.shape for layer in layers)
        loop = compiled_loop(loss, shapes, capacity, STEPS_PER_CALL, batches.shape[1])
    with tf.device("CPU"):  # these small steps are faster there, and repeatable
        state = State(
            layers=[tf.constant(layer) for layer in layers],
            velocities=[tf.constant(np.zeros_like(layer)) for layer in layers],
            peak_loss=tf.constant(0.0),
        )
        X, y = (tf.constant(_padded(values, capacity, np.float32)) for values in (X, y))
        knobs = Knobs(*(tf.constant(np.float32(getattr(recipe, name))) for name in Knobs._fields))
        for start in range(0, len(batches), STEPS_PER_CALL):
            part = slice(start, start + STEPS_PER_CALL)
            schedule = Schedule(
                batches=tf.constant(_padded(batches[part], STEPS_PER_CALL, np.int32)),
                rates=tf.constant(_padded(rates[part], STEPS_PER_CALL, np.float32)),
                keys=tf.constant(_padded(keys[part], STEPS_PER_CALL, np.uint32)),
                n_steps=tf.constant(len(batches[part])),
            )
            state = loop(state, X, y, schedule, knobs)
            layers = [layer.numpy() for layer in state.layers]
            are_finite = all(np.isfinite(layer).all() for layer in layers)
            if not (state.peak_loss.numpy() < DIVERGED_LOSS and are_finite):
                raise DivergenceError(
                    "Training diverged. Lower `learning_rate`, or set `lr_decay` to 0.03 or so."
                )
            stop_if_interrupted()
    return layers
