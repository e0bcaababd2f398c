"""CPU seconds to train the paper's network, beside Keras. Each contender runs in its own process.

Usage: deep_speed.py [keras|workers|beside FOLDER], where FOLDER holds another release's `omicferry`.
"""

import json
import os
import subprocess
import sys
import time
from functools import partial
from timeit import timeit

import numpy as np
import omicferry as of
import pandas as pd
from tasks import show

SIZES = (200, 570)
N_FEATURES = 200
# The audit of synthetic set 1: all reference rows, and a fold's training rows of each group.
SOURCE_ROWS, REFERENCE_ROWS, TARGET_ROWS = 218, 145, 29
N_FOLDS, N_SOURCE_NETWORKS = 60, 5
N_ROUNDS = 3  # of two releases in turn


def cpu_seconds(work, repeats=1):
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def rows(n):
    X = np.random.default_rng(0).standard_normal((n, N_FEATURES), np.float32)
    return X, (X[:, :20].sum(axis=1) > 0).astype(np.int32)


def keras_model(
    hidden=(128, 64), outputs=2, loss="sparse_categorical_crossentropy", penalty=0.001, **compiling
):
    import keras

    layers = [keras.Input((N_FEATURES,))]
    regularizer = keras.regularizers.L1L2(penalty, penalty) if penalty else None
    for units in hidden:
        layers += [
            keras.layers.Dense(units, "relu", kernel_regularizer=regularizer),
            keras.layers.Dropout(0.5),
        ]
    model = keras.Sequential([*layers, keras.layers.Dense(outputs, "softmax" if outputs == 2 else None)])
    model.compile(keras.optimizers.SGD(0.01, 0.9, nesterov=True), loss, **compiling)
    return model


def plain_fit(n, batch_size=20, epochs=100, **model):
    X, y = rows(n)
    target = X if model.get("loss") == "mse" else y
    return cpu_seconds(lambda: keras_model(**model).fit(X, target, batch_size, epochs, verbose=0))


def ours():
    return [cpu_seconds(lambda n=n: of.DNNClassifier().fit(*rows(n)), 6) for n in SIZES]


def plain_keras():
    plain_fit(20, epochs=1)
    return [plain_fit(n) for n in SIZES]


def tuned_keras():
    """One thread, the compiled model reused, all epochs fed as one; the better of XLA on and off."""
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    found = []
    for jit in (False, True):
        model = keras_model(jit_compile=jit, steps_per_execution=1000)
        data = [(np.tile(X, (100, 1)), np.tile(y, 100)) for X, y in map(rows, SIZES)]
        found.append(
            [cpu_seconds(lambda m=model, d=d: m.fit(*d, 20, shuffle=False, verbose=0), 2) for d in data]
        )
    return np.min(found, axis=0).tolist()


def audit(**settings):
    data = of.simulate.cohort(1, random_state=0)
    groups = {"sample_domain": data.sample_domain, "target": "AA", "reference": "EA"}
    of.audit(data.X, data.y, **groups, random_state=0, **settings)


def our_audit():
    """CPU seconds from cold, with importing and compiling; then those of a second audit."""
    return [cpu_seconds(audit), cpu_seconds(audit)]


def two_workers():
    """Wall seconds with one worker and with two, after an audit that starts the workers and compiles."""
    found = {}
    for estimator, repeats in (("network", 20), ("linear", 60)):
        audit(estimator=estimator, n_jobs=2)
        found[f"{estimator}, {repeats} repeats"] = [
            timeit(partial(audit, estimator=estimator, repeats=repeats, n_jobs=n_jobs), number=1)
            for n_jobs in (1, 2)
        ]
    return found


def keras_audit():
    """One fit of each kind, times the paper's 60 folds. Pretraining on the source is counted once, as ours is."""
    plain_fit(20, epochs=1)
    tuning = plain_fit(TARGET_ROWS, batch_size=10, penalty=0)
    aligning = plain_fit(2 * SOURCE_ROWS, batch_size=40, hidden=(100,), penalty=0)  # each row has a partner
    own_models = plain_fit(REFERENCE_ROWS) + plain_fit(TARGET_ROWS, batch_size=4)
    each_fold = plain_fit(REFERENCE_ROWS + TARGET_ROWS) + own_models + 2 * tuning + aligning
    autoencoder = plain_fit(
        SOURCE_ROWS,
        batch_size=32,
        epochs=500,
        hidden=(128, 64, 128),
        outputs=N_FEATURES,
        loss="mse",
        penalty=0,
    )
    return N_FOLDS * each_fold + N_SOURCE_NETWORKS * plain_fit(SOURCE_ROWS) + autoencoder


def apart(contender, **environment):
    command = [sys.executable, __file__, "--contender", contender.__name__]
    return json.loads(
        subprocess.check_output(command, stderr=subprocess.DEVNULL, env=os.environ | environment)
    )


def beside_keras():
    table = pd.DataFrame({part.__name__: apart(part) for part in (ours, plain_keras, tuned_keras)}, SIZES)
    show(
        "CPU seconds by rows",
        table.join(table.drop(columns="ours").div(table.ours, axis=0), rsuffix=" / ours"),
    )
    (cold, _), theirs = apart(our_audit), apart(keras_audit)
    print(f"Audit of preset 1: {cold:.1f} CPU seconds, Keras {theirs:.0f}: {theirs / cold:.0f}x.")


def beside_release(folder):
    rounds = [(apart(our_audit), apart(our_audit, PYTHONPATH=folder)) for _ in range(N_ROUNDS)]
    table = pd.DataFrame(np.median(rounds, axis=0).T, ["first", "second"], ["ours", "other"])
    show(f"CPU seconds of an audit, median of {N_ROUNDS}", table.assign(gain=table.other / table.ours))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--contender", name]:
            print(json.dumps(globals()[name]()))
        case ["workers"]:
            table = pd.DataFrame(apart(two_workers), ["one", "two"]).T
            show("Wall seconds of an audit, by workers", table.assign(gain=table.one / table.two))
        case ["beside", folder]:
            beside_release(folder)
        case _:
            beside_keras()
