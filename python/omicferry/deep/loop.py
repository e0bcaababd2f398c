"""The one compiled training loop: Nesterov momentum over a given list of batches."""

from functools import lru_cache
from typing import Any, NamedTuple

from omicferry.deep import losses
from omicferry.deep.losses import Knobs, Tensor, tf

LOOPS_KEPT = 32


class State(NamedTuple):
    layers: list[Tensor]
    velocities: list[Tensor]
    peak_loss: Tensor


class Schedule(NamedTuple):
    """For each step: its rows, its learning rate and its key for dropout. Later entries are padding."""

    batches: Tensor
    rates: Tensor
    keys: Tensor
    n_steps: Tensor


@lru_cache(maxsize=LOOPS_KEPT)
def compiled_loop(
    loss_name: str, shapes: tuple[tuple[int, ...], ...], n_rows: int, max_steps: int, batch_size: int
) -> Any:
    """A function that follows a `Schedule`, compiled for one loss and one set of shapes."""
    loss_of = getattr(losses, loss_name)

    def run(start: State, X: Tensor, y: Tensor, schedule: Schedule, knobs: Knobs) -> State:
        def step(k: Tensor, state: State) -> tuple[Tensor, State]:
            rows, rate, key = schedule.batches[k], schedule.rates[k], schedule.keys[k]
            with tf.GradientTape() as tape:
                tape.watch(state.layers)
                loss = loss_of(state.layers, tf.gather(X, rows), tf.gather(y, rows), knobs, key)
            layers, velocities, gradients = [], [], tape.gradient(loss, state.layers)
            for value, velocity, gradient in zip(state.layers, state.velocities, gradients, strict=True):
                if value.shape.rank > 1:  # biases have no penalty
                    gradient += knobs.l1 * tf.sign(value) + 2 * knobs.l2 * value
                velocity = knobs.momentum * velocity - rate * gradient
                layers.append(value + knobs.momentum * velocity - rate * gradient)
                velocities.append(velocity)
            return k + 1, State(layers, velocities, tf.maximum(state.peak_loss, loss))

        _, end = tf.while_loop(lambda k, _: k < schedule.n_steps, step, (0, start))
        return end

    spec, (n_features, _) = tf.TensorSpec, shapes[0]
    layers, number = [spec(shape) for shape in shapes], spec(())
    return tf.function(run, jit_compile=True, autograph=False).get_concrete_function(
        start=State(layers, layers, number),
        X=spec((n_rows, n_features)),
        y=spec((n_rows,)),
        schedule=Schedule(
            batches=spec((max_steps, batch_size), tf.int32),
            rates=spec((max_steps,)),
            keys=spec((max_steps,), tf.uint32),
            n_steps=spec((), tf.int32),
        ),
        knobs=Knobs(*[number] * len(Knobs._fields)),
    )
