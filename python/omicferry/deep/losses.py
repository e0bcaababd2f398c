"""The three training losses, as TensorFlow graphs of one batch."""

from typing import Any, NamedTuple

from omicferry.deep.backend import tensorflow
from omicferry.deep.network import TINY, paired

tf = tensorflow()
Tensor = Any

HASH_BITS, FRACTION_BITS = 32, 24  # single precision holds so many bits of a hash
STREAM_LENGTH = 2**25  # of the positions that one layer hashes
GOLDEN_RATIO = 0x9E3779B1  # spreads neighbouring positions over all hashes
MURMUR_ROUNDS = ((16, 0x85EBCA6B), (13, 0xC2B2AE35))  # the shifts and multipliers of MurmurHash3's finaliser


class Knobs(NamedTuple):
    """Settings that reach the compiled loop as values, so that changing them does not recompile it."""

    momentum: Tensor
    dropout: Tensor
    l1: Tensor
    l2: Tensor
    gamma: Tensor
    margin: Tensor
    batch_size: Tensor  # later rows of a batch are padding


def _drop(values: Tensor, rate: Tensor, key: Tensor, layer: int) -> Tensor:
    """Zero a random share of the values. A hash of each position costs far less than a generator."""
    rows, columns = values.shape
    start = layer * STREAM_LENGTH
    positions = tf.reshape(tf.range(start, start + rows * columns), values.shape)
    bits = tf.cast(positions, tf.uint32) * GOLDEN_RATIO + key
    for shift, multiplier in MURMUR_ROUNDS:
        bits = tf.bitwise.bitwise_xor(bits, tf.bitwise.right_shift(bits, shift)) * multiplier
    leading = tf.cast(tf.bitwise.right_shift(bits, HASH_BITS - FRACTION_BITS), tf.int32)
    uniform = tf.cast(leading, tf.float32) / 2**FRACTION_BITS
    return tf.where(uniform >= rate, values, 0.0)


def _classify(layers: list[Tensor], x: Tensor, y: Tensor, knobs: Knobs, key: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's cross-entropy, and the last hidden layer before dropout."""
    *hidden, (output_weights, output_bias) = paired(layers)
    for layer, (weights, bias) in enumerate(hidden):
        embedding = tf.nn.relu(x @ weights + bias)
        x = _drop(embedding, knobs.dropout, key, layer)
    first_weights, second_weights = tf.unstack(output_weights, axis=1)
    first_bias, second_bias = tf.unstack(output_bias)
    log_odds = tf.reduce_sum(x * (second_weights - first_weights), 1) + second_bias - first_bias
    return tf.nn.softplus(log_odds) - y * log_odds, embedding


def cross_entropy(layers: list[Tensor], x: Tensor, y: Tensor, knobs: Knobs, key: Tensor) -> Tensor:
    entropies, _ = _classify(layers, x, y, knobs, key)
    is_real = tf.range(x.shape[0], dtype=tf.float32) < knobs.batch_size
    return tf.reduce_sum(tf.where(is_real, entropies, 0.0)) / knobs.batch_size


def denoising(layers: list[Tensor], x: Tensor, y: Tensor, knobs: Knobs, key: Tensor) -> Tensor:
    """Mean squared error of reconstructing rows from copies with a share of their features zeroed."""
    code = _drop(x, knobs.dropout, key, 0)
    *hidden, (output_weights, output_bias) = paired(layers)
    for weights, bias in hidden:
        code = tf.nn.relu(code @ weights + bias)
    return tf.reduce_mean(tf.square(code @ output_weights + output_bias - x))


def ccsa(layers: list[Tensor], x: Tensor, y: Tensor, knobs: Knobs, key: Tensor) -> Tensor:
    """The source's cross-entropy plus alignment. The batch's halves pair source rows with target rows."""
    entropies, embedding = _classify(layers, x, y, knobs, key)
    source_entropies, _ = tf.split(entropies, 2)  # the few target rows would be memorised
    classification = tf.reduce_mean(source_entropies)
    source_embedding, target_embedding = tf.split(embedding, 2)
    source_y, target_y = tf.split(y, 2)
    squared = tf.reduce_sum(tf.square(source_embedding - target_embedding), 1)
    shortfall = tf.nn.relu(knobs.margin - tf.sqrt(squared + TINY))
    contrast = 0.5 * tf.reduce_mean(tf.where(source_y == target_y, squared, tf.square(shortfall)))
    return (1 - knobs.gamma) * classification + knobs.gamma * contrast
