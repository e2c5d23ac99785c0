from dataclasses import replace

import numpy as np
import pytest
from scipy.special import log_softmax

from core.arrays import Coded
from core.ranking.net import loops
from core.ranking.net.heads import MOST_CLASSES, Head, task_heads
from core.ranking.net.product import multiply
from core.ranking.net.trainer import Recipe, Trainer, best_on_halt_set

ROWS = 23
SLOW = {"relu": lambda x: np.maximum(x, 0), "tanh": np.tanh, "linear": lambda x: x}


def problem():
    random = np.random.default_rng(0)

    def masked(targets):
        return np.where(random.random(ROWS) < 0.25, np.nan, targets)

    heads = [
        Head("binary", masked(random.random(ROWS) < 0.4), 0.7, event_weight=3.0),
        Head("number", masked(random.normal(size=ROWS)), 0.2),
        Head("category", masked(random.integers(-1, 4, ROWS)), 1.5, levels=4),
        Head("binary", masked(random.random(ROWS))),
    ]
    return random.normal(size=(ROWS, 5)).astype(np.float32), heads


def slow_outputs(layers, activations, features, gates):
    units = features.astype(np.float64)
    for layer, activation, gate in zip(layers, activations, gates, strict=True):
        units = SLOW[activation]((units * gate) @ layer[:-1] + layer[-1])
    return units


def slow_loss(outputs, heads):
    total, start = 0.0, 0
    for head in heads:
        own, targets = outputs[:, start : start + head.levels], head.targets
        start += head.levels
        if head.kind == "number":
            losses = (own[:, 0] - targets) ** 2 / 2
        elif head.kind == "binary":
            losses = np.logaddexp(0, own[:, 0]) - targets * own[:, 0]
            losses *= np.where(targets == 1, head.event_weight, 1)
        else:
            known = np.flatnonzero(targets >= 0)
            losses = -log_softmax(own, axis=1)[known, targets[known].astype(int)]
        total += head.weight * np.nansum(losses)
    return total / len(outputs)


@pytest.mark.parametrize(("rows", "depth", "width"), [(1, 1, 16), (7, 30, 48), (13, 5, 32)])
@pytest.mark.parametrize("order", "CF")
def test_the_product_matches_numpy(rows, depth, width, order):
    random = np.random.default_rng(rows)
    left = np.asarray(random.normal(size=(rows, depth)), np.float32, order)
    right = random.normal(size=(depth, width)).astype(np.float32)
    out = np.full((rows + 1, width), 7, np.float32)
    multiply(left, right, out)
    np.testing.assert_allclose(out[:-1], left @ right, atol=1e-5)
    assert (out[-1] == 7).all()


def test_fast_exp_matches_numpy():
    x = np.linspace(-39, 39, 2001, dtype=np.float32)
    np.testing.assert_allclose([loops.fast_exp(v) for v in x], np.exp(x), rtol=1e-5)


@pytest.mark.parametrize("dropout", [0.0, 0.3])
@pytest.mark.parametrize(
    "hidden", [((6, "relu"),), ((18, "tanh"), (3, "linear")), ((5, "relu"), (2, "tanh"))]
)
def test_the_gradient_matches_finite_differences(hidden, dropout):
    features, heads = problem()
    trainer = Trainer(features, heads, Recipe(hidden, ROWS, dropout=dropout), seed=1)
    trainer.epoch()
    net, rows = trainer.workspace, np.arange(ROWS)
    loops.forward(net, features, rows, rows * 31)
    loops.compare(net, trainer.objective, rows)
    loops.backward(net, ROWS)

    network = trainer.network()
    gates = [1.0] + [gate.reshape(ROWS, -1) for gate in np.split(net.gates, net.unit_starts)[2:-1]]
    assert (gates[1] == 0).mean() == pytest.approx(dropout, abs=0.1)
    layers = [layer.astype(np.float64) for layer in network.layers]
    numerical = []
    for layer in layers:
        for place in np.ndindex(layer.shape):
            losses = []
            for step in (1e-6, -2e-6):
                layer[place] += step
                outputs = slow_outputs(layers, network.activations, features, gates)
                losses.append(slow_loss(outputs, heads))
            layer[place] += 1e-6
            numerical.append((losses[0] - losses[1]) / 2e-6)
    assert np.abs(numerical).max() > 0.01
    np.testing.assert_allclose(net.gradient, numerical, atol=2e-5)


def test_steps_are_adam_with_decay_on_weights_but_not_biases():
    features, heads = problem()
    trainer = Trainer(features, heads, Recipe(batch=ROWS, rate=0.01, decay=2.0), seed=0)
    net = trainer.workspace
    decays = np.concatenate(
        [np.r_[np.full(w[:-1].size, 2.0), np.zeros(w.shape[1])] for w in trainer.network().layers]
    )
    expected, mean, square = net.weights.astype(np.float64), 0.0, 0.0
    for step in (1, 2, 3):
        trainer.epoch()
        mean, square = 0.9 * mean + 0.1 * net.gradient, 0.99 * square + 0.01 * net.gradient**2
        direction = mean / (1 - 0.9**step) / np.sqrt(np.maximum(square, 1e-14) / (1 - 0.99**step))
        expected -= 0.01 * (decays * expected + direction)
    np.testing.assert_allclose(net.weights, expected, atol=1e-5)


def test_the_saved_net_computes_what_was_trained():
    features, heads = problem()
    recipe = Recipe(((20, "relu"), (3, "tanh")), batch=ROWS, rate=0.05)
    trainer = Trainer(features, heads, recipe, 0, gains=np.arange(1.0, 6))
    for _ in range(5):
        trainer.epoch()
    network, rows = trainer.network(), np.arange(ROWS)
    trained = loops.forward(trainer.workspace, features, rows, rows)[:, :7]
    slow = slow_outputs(network.layers, network.activations, features, [1] * 3)[:, :7]
    np.testing.assert_allclose(network.outputs(features), trained, atol=1e-5)
    np.testing.assert_allclose(network.outputs(features), slow, atol=1e-5)
    assert network.hidden(features).shape == (ROWS, 3)
    first = network.with_first_output().outputs(features)
    np.testing.assert_array_equal(first, network.outputs(features)[:, :1])
    with pytest.raises(ValueError, match="do not fit"):
        replace(network, layers=network.layers[::-1])


def test_a_loss_given_as_a_callback_trains_like_the_compiled_one():
    features, _ = problem()
    targets = features[:, 0].astype(np.float64)
    compiled, called = (
        Trainer(features, [Head("number", targets, weight)], Recipe(batch=8), 0)
        for weight in (1, 0)
    )
    for _ in range(3):
        compiled.epoch()
        called.epoch(extra=lambda rows, outputs: (outputs - targets[rows]) / len(rows))
    np.testing.assert_allclose(called.workspace.weights, compiled.workspace.weights, atol=1e-4)


def test_halting_keeps_the_best_point_of_the_whole_curve():
    errors = [0.4, 0.3, 0.35, 0.38, 0.39, 0.2, 0.25]
    assert best_on_halt_set(range(7), errors.__getitem__) == 5


def test_each_task_gets_the_head_that_suits_it():
    random = np.random.default_rng(0)
    skewed = np.exp(4 * random.normal(size=400))
    columns = [
        skewed,
        random.integers(2, size=400) * 5,
        random.integers(40, size=400),
        np.ones(400),
    ]
    values = np.column_stack(columns)
    values[:50] = np.nan
    number, binary, category = task_heads(Coded(values, (0, 0, 40, 0)), 0.5)
    assert (number.kind, binary.kind, category.kind) == ("number", "binary", "category")
    assert all(np.isnan(head.targets[:50]).all() for head in (number, binary, category))
    assert np.abs(number.targets[50:]).max() < 3.1
    np.testing.assert_array_equal(np.argsort(number.targets[50:]), np.argsort(skewed[50:]))
    assert set(binary.targets[50:]) == {0, 1}
    assert set(category.targets[50:]) == set(range(MOST_CLASSES))
