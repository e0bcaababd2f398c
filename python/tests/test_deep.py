"""The networks, against plain NumPy with numerical gradients."""

import os
import subprocess
import sys

import numpy as np
import omicferry as of
import pytest
from omicferry.deep.network import new_layers
from omicferry.deep.training import Recipe, shuffled_batches, take_steps
from omicferry.deep.transfer import METHODS
from scipy.special import log_softmax
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

pytestmark = pytest.mark.xdist_group("tensorflow")
RECIPE = Recipe(1, 6, 0.1, 0.9, l1=0.01, l2=0.02, gamma=0.3, margin=3.0)
QUICK = {"epochs": 30, "autoencoder_epochs": 30, "n_networks": 2, "random_state": 0}


def plain_loss(name, layers, X, y):
    hidden = X
    for weights, bias in zip(layers[:-2:2], layers[1:-2:2], strict=True):
        hidden = np.maximum(hidden @ weights + bias, 0)
    output = hidden @ layers[-2] + layers[-1]
    penalty = sum(RECIPE.l1 * np.abs(W).sum() + RECIPE.l2 * (W**2).sum() for W in layers[::2])
    if name == "denoising":
        return np.mean((output - X) ** 2) + penalty
    entropy = -log_softmax(output, axis=1)[np.arange(len(y)), y]
    if name == "cross_entropy":
        return entropy.mean() + penalty
    distance = np.linalg.norm(hidden[:3] - hidden[3:], axis=1)
    contrast = 0.5 * np.where(y[:3] == y[3:], distance**2, np.maximum(RECIPE.margin - distance, 0) ** 2)
    return (1 - RECIPE.gamma) * entropy[:3].mean() + RECIPE.gamma * contrast.mean() + penalty


def numerical_gradient(loss, values):
    gradient = np.zeros(values.shape)
    for index in np.ndindex(values.shape):
        for sign in (1, -1):
            values[index] += sign * 1e-6
            gradient[index] += sign * loss() / 2e-6
            values[index] -= sign * 1e-6
    return gradient


@pytest.mark.parametrize(
    ("name", "sizes"), [("cross_entropy", [5, 4, 3, 2]), ("denoising", [5, 4, 3, 4, 5]), ("ccsa", [5, 4, 2])]
)
def test_training_steps_match_numpy(name, sizes):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((12, 5)), np.array([0, 1, 1, 0, 0, 1] * 2)
    start = [layer + np.float32(0.1) for layer in new_layers(sizes, rng)]
    batches, rates = np.array([range(6), range(6, 12), range(3, 9)]), np.array([0.1, 0.05, 0.02])
    ours = take_steps(name, start, X, y, batches, rates, np.arange(3), RECIPE)

    layers, velocities = [layer.astype(float) for layer in start], [0.0] * len(start)
    for rows, rate in zip(batches, rates, strict=True):
        gradients = [
            numerical_gradient(lambda r=rows: plain_loss(name, layers, X[r], y[r]), layer) for layer in layers
        ]
        for k, gradient in enumerate(gradients):
            velocities[k] = RECIPE.momentum * velocities[k] - rate * gradient
            layers[k] += RECIPE.momentum * velocities[k] - rate * gradient
    for found, expected in zip(ours, layers, strict=True):
        np.testing.assert_allclose(found, expected, atol=2e-6)


def test_dropout_masks_are_fair_and_unrelated():
    from omicferry.deep.losses import _drop, tf

    masks = np.array(
        [
            _drop(tf.ones((50, 200)), 0.3, tf.constant(key, tf.uint32), layer).numpy().ravel()
            for key in (1, 2)
            for layer in (0, 2)
        ]
    )
    np.testing.assert_allclose(masks.mean(axis=1), 0.7, atol=0.02)
    np.testing.assert_allclose(np.corrcoef([*masks, np.roll(masks[0], 1)]), np.eye(5), atol=0.04)


def test_every_epoch_uses_every_row_once():
    order = shuffled_batches(np.arange(7), 7, 3, np.random.default_rng(0)).reshape(3, 7)
    assert (np.sort(order) == np.arange(7)).all()
    assert len({tuple(epoch) for epoch in order}) == 3


@parametrize_with_checks([of.DNNClassifier((8,), epochs=30)])
def test_estimator_checks(estimator, check):
    check(estimator)


def cohort(n_opposed, seed=0):
    counts = {"n_neg_neg": 20 - n_opposed, "n_neg_pos": n_opposed, "n_pos_neg": 0, "n_pos_pos": 0}
    return of.simulate.cohort(3, n1=300, n2=400, n_de=0, random_state=seed, **counts)


def fitted(method, data, **settings):
    labels = np.where(data.y, "well", "ill")
    model = of.DeepTransferClassifier("AA", method, **QUICK | settings)
    return model.fit(data.X[:400], labels[:400], sample_domain=data.sample_domain[:400])


def held_out_auroc(model, data):
    return roc_auc_score(data.y[400:], model.predict_proba(data.X[400:])[:, 1])


@pytest.mark.parametrize("method", METHODS)
def test_each_method_learns_repeats_and_reloads(method, tmp_path):
    data = cohort(0)
    model = fitted(method, data)
    assert held_out_auroc(model, data) > 0.85
    assert set(model.predict(data.X)) == {"well", "ill"}
    of.save(fitted(method, data), tmp_path / "again.npz")
    np.testing.assert_array_equal(
        of.load(tmp_path / "again.npz").predict_proba(data.X), model.predict_proba(data.X)
    )


def test_auto_adapts_only_when_the_groups_differ():
    alike, opposed = cohort(0), cohort(10)
    assert fitted("auto", alike).adaptation_ < 0.5 < fitted("auto", opposed).adaptation_
    assert (
        held_out_auroc(fitted("auto", opposed), opposed)
        > 0.9
        > held_out_auroc(fitted("source_only", opposed), opposed)
    )


def test_divergence_is_reported():
    with pytest.raises(of.DivergenceError, match="learning_rate"):
        fitted("source_only", cohort(0), learning_rate=50)


@pytest.mark.parametrize("n_rows", [200, 5000])
def test_a_weak_signal_is_learnt_from_few_rows_and_from_many(n_rows):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows + 3000, 200))
    y = X.sum(axis=1) / np.sqrt(n_rows) + rng.standard_normal(len(X)) > 0
    model = of.DNNClassifier(random_state=0).fit(X[:n_rows], y[:n_rows])
    assert np.corrcoef(model.decision_function(X[n_rows:]), X[n_rows:].sum(axis=1))[0, 1] > 0.25


def test_a_constant_network_is_reported():
    with pytest.raises(of.DivergenceError, match="constant"):
        fitted("source_only", cohort(0), l2=1.0)


def test_the_controls_average_the_networks_that_the_method_does():
    data = cohort(0)
    method, control = fitted("auto", data), fitted("source_only", data)
    adapted = method.network_weight_ * control.decision_function(data.X[:400]) + method.shift_
    adapted += (data.X[:400] - method.center_) * method.factor_ @ method.correction_
    np.testing.assert_allclose(method.decision_function(data.X[:400]), adapted)
    assert len(of.DeepTransferClassifier(**QUICK).fit(data.X, data.y).other_networks_) == 1


WITHOUT_TENSORFLOW = """
import sys, numpy as np
sys.modules["tensorflow"] = None
import omicferry as of
print(of.load(sys.argv[1]).predict(np.zeros((1, 20)))[0])
of.DNNClassifier().fit(np.eye(2), [0, 1])
"""


def test_prediction_needs_no_tensorflow_and_training_names_the_extra(tmp_path):
    of.save(fitted("auto", cohort(0)), tmp_path / "model.npz")
    run = subprocess.run(
        [sys.executable, "-c", WITHOUT_TENSORFLOW, tmp_path / "model.npz"], capture_output=True, text=True
    )
    assert run.stdout.strip() in ("well", "ill")
    assert "[deep]" in run.stderr


def test_training_prints_nothing():
    code = "import omicferry as of; of.DNNClassifier((2,), epochs=1).fit([[0], [1]], [0, 1])"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=environment)
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")


KERAS_AFTER_TRAINING = """
import sys, omicferry as of
of.DNNClassifier((2,), epochs=1).fit([[0], [1]], [0, 1])
print(sorted({"keras", "matplotlib", "numba"} & set(sys.modules)))
import tensorflow as tf
print(tf.keras.optimizers.SGD.__name__)
"""


def test_training_loads_no_keras_and_leaves_it_usable():
    run = subprocess.run([sys.executable, "-c", KERAS_AFTER_TRAINING], capture_output=True, text=True)
    assert run.stdout.split() == ["[]", "SGD"], run.stderr
