"""The net's compiled loops: forward, the outputs' errors, backward, and Adam."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats32, Ints
from core.compiled import VECTORISE, compiled
from core.ranking.net.product import multiply

f32 = np.float32

LINEAR, RELU, TANH = range(3)  # activations
IDENTITY, LOGISTIC, SOFTMAX = range(3)  # links from an output to its prediction

MOMENTUM = 0.9
SQUARE_MOMENTUM = 0.99
GATE_RUNS = 8191  # runs of random gates to draw from; a prime, so that layers draw apart


class Workspace(NamedTuple):
    """A net in training. Layers lie end to end in flat arrays, so one compilation serves all."""

    widths: Ints  # of the inputs, then of each layer, padded
    sizes: Ints  # per layer: its units without the padding
    activations: Ints  # per layer
    weight_starts: Ints  # per layer; its matrix is (inputs + 1, units), with the biases last
    unit_starts: Ints  # per entry of `widths`; its matrix is (batch, width)
    weights: Floats32
    gradient: Floats32
    moments: Floats32  # (2, weights): Adam's running means of the gradient and of its square
    decays: Floats32  # per weight
    transposed: Floats32  # room for one layer's weights
    units: Floats32  # each layer's values on the batch
    gates: Floats32  # 0 where a unit was dropped, otherwise what makes up for those that were
    errors: Floats32  # the loss's gradient with respect to each unit
    gains: Floats32  # what each feature is multiplied by
    gate_pool: Floats32  # (2, many): random gates for inputs and hidden units, to cut runs from


class Objective(NamedTuple):
    """What the outputs should be, and how much each matters."""

    targets: Floats32  # (rows, outputs), NaN where masked
    links: NDArray[np.int32]
    weights: Floats32
    event_boosts: Floats32  # added to the weight where the target is 1
    softmaxes: Ints  # (heads, 2): the first output of each, and the one after its last


@compiled()
def fast_exp(x: np.float32) -> np.float32:
    """exp to float32's precision, in arithmetic that vectorises as libm's does not."""
    x = min(max(x, f32(-40)), f32(40))
    power = np.floor(x * f32(1.442695041) + f32(0.5))
    r = x - power * f32(0.693147181)
    tail = f32(0.166665053) + r * (f32(0.0419175072) + r * f32(0.00836914849))
    series = f32(1) + r * (f32(1) + r * (f32(0.499988694) + r * tail))
    return f32(series * np.int32((power + f32(127)) * f32(2**23)).view(f32))


@compiled()
def apply_layer(inputs: Floats32, layer: Floats32, activation: int, units: Floats32) -> None:
    multiply(inputs, layer, units)
    last = len(layer) - 1
    for i in range(len(units)):
        if activation == TANH:
            for j in range(units.shape[1]):
                units[i, j] = f32(1) - f32(2) / (
                    fast_exp(f32(2) * (units[i, j] + layer[last, j])) + f32(1)
                )
        else:
            floor = f32(0) if activation == RELU else f32(-np.inf)
            for j in range(units.shape[1]):
                value = units[i, j] + layer[last, j]
                units[i, j] = value if value > floor else floor


@compiled()
def _matrix(flat: Floats32, start: int, rows: int, columns: int) -> Floats32:
    return flat[start : start + rows * columns].reshape(rows, columns)


@compiled(fastmath=VECTORISE)
def forward(net: Workspace, features: Floats32, rows: Ints, draws: Ints) -> Floats32:
    """The outputs for `rows`, with the units dropped that each row's random draw picks."""
    count, depth = len(rows), len(net.activations)
    below = _matrix(net.units, 0, count, net.widths[0])
    gains, pool = net.gains, net.gate_pool
    for i in range(count):
        row, run = rows[i], np.uint64(draws[i])
        for j in range(np.uint64(below.shape[1])):
            below[i, j] = features[row, j] * pool[0, run + j] * gains[j]
    for k in range(depth):
        width, start = net.widths[k + 1], net.unit_starts[k + 1]
        layer = _matrix(net.weights, net.weight_starts[k], net.widths[k] + 1, width)
        units = _matrix(net.units, start, count, width)
        apply_layer(below, layer, net.activations[k], units)
        if k < depth - 1:
            gates = _matrix(net.gates, start, count, width)
            for i in range(count):
                run = np.uint64(draws[i] * (2 * k + 3) % GATE_RUNS)
                for j in range(np.uint64(width)):
                    gates[i, j] = pool[1, run + j]
                    units[i, j] *= gates[i, j]
        below = units
    return below


@compiled(fastmath=VECTORISE)
def compare(net: Workspace, objective: Objective, rows: Ints) -> Floats32:
    """The gradient of the batch's mean loss with respect to the outputs.

    Half squared error and cross-entropy share the gradient: prediction - target.
    """
    count, width = len(rows), net.widths[-1]
    outputs = _matrix(net.units, net.unit_starts[-1], count, width)
    errors = _matrix(net.errors, net.unit_starts[-1], count, width)
    targets, links, weights, boosts, softmaxes = objective
    share = f32(1 / count)
    used = width if targets.shape[1] > 2 else targets.shape[1]  # padding makes a long loop quicker
    for i in range(count):
        for j in range(used):
            odds = fast_exp(outputs[i, j])
            predicted = odds / (odds + f32(1)) if links[j] == LOGISTIC else odds
            errors[i, j] = outputs[i, j] if links[j] == IDENTITY else predicted
        for head in range(len(softmaxes)):
            first, end = np.uint64(softmaxes[head, 0]), np.uint64(softmaxes[head, 1])
            total = f32(0)
            for j in range(first, end):
                total += errors[i, j]
            for j in range(first, end):
                errors[i, j] /= total
        row = rows[i]
        for j in range(targets.shape[1]):
            target = targets[row, j]
            error = (errors[i, j] - target) * (weights[j] + boosts[j] * target) * share
            errors[i, j] = error if target == target else f32(0)
        for j in range(np.uint64(targets.shape[1]), np.uint64(width)):
            errors[i, j] = 0
    return errors


@compiled(fastmath=VECTORISE)
def backward(net: Workspace, count: int) -> None:
    """Carry the outputs' errors back through the layers, filling `net.gradient`."""
    for k in range(len(net.activations) - 1, -1, -1):
        inputs, width, start = net.widths[k], net.widths[k + 1], net.unit_starts[k]
        errors = _matrix(net.errors, net.unit_starts[k + 1], count, width)
        below = _matrix(net.units, start, count, inputs)
        gradient = _matrix(net.gradient, net.weight_starts[k], inputs + 1, width)
        multiply(below.T, errors, gradient)
        for j in range(width):
            gradient[inputs, j] = 0
        for i in range(count):
            for j in range(width):
                gradient[inputs, j] += errors[i, j]
        if k == 0:
            break
        layer = _matrix(net.weights, net.weight_starts[k], inputs, width)
        transposed = _matrix(net.transposed, 0, net.sizes[k], inputs)
        for j in range(len(transposed)):
            for i in range(inputs):
                transposed[j, i] = layer[i, j]
        multiply(errors, transposed, _matrix(net.errors, start, count, inputs))
        end, activation = start + count * inputs, net.activations[k - 1]
        _gate(net.errors[start:end], net.units[start:end], net.gates[start:end], activation)


@compiled(fastmath=VECTORISE)
def _gate(errors: Floats32, units: Floats32, gates: Floats32, activation: int) -> None:
    """Multiply the errors by the slope of each unit, which is its activation times its gate."""
    for i in range(len(errors)):
        slope = gates[i]
        if activation == TANH:
            slope -= units[i] * units[i] / max(gates[i], f32(1))
        elif activation == RELU:
            slope = slope if units[i] > 0 else f32(0)
        errors[i] *= slope


@compiled(fastmath=VECTORISE)
def descend(net: Workspace, rate: float, step: int) -> None:
    """One step of Adam with decoupled weight decay. Steps count from 1."""
    correction = np.sqrt(1 - SQUARE_MOMENTUM ** float(step)) / (1 - MOMENTUM ** float(step))
    stride, shrink = f32(rate * correction), f32(rate)
    weights, gradient, decays = net.weights, net.gradient, net.decays
    means, squares = net.moments[0], net.moments[1]
    for i in range(len(weights)):
        slope = gradient[i]
        mean = f32(MOMENTUM) * means[i] + f32(1 - MOMENTUM) * slope
        square = f32(SQUARE_MOMENTUM) * squares[i] + f32(1 - SQUARE_MOMENTUM) * slope * slope
        square = square if square > f32(1e-14) else f32(1e-14)
        weight = weights[i] * (f32(1) - shrink * decays[i]) - stride * mean / np.sqrt(square)
        # What belongs to a dead unit would fade into subnormal numbers, which are very slow.
        means[i] = mean if abs(mean) > f32(1e-20) else f32(0)
        weights[i] = weight if abs(weight) > f32(1e-12) else f32(0)
        squares[i] = square


@compiled()
def run_batches(
    net: Workspace,
    objective: Objective,
    features: Floats32,
    order: Ints,
    draws: Ints,
    bounds: Ints,
    rate: float,
    step: int,
) -> None:
    for batch in range(len(bounds) - 1):
        rows = order[bounds[batch] : bounds[batch + 1]]
        forward(net, features, rows, draws[bounds[batch] : bounds[batch + 1]])
        compare(net, objective, rows)
        backward(net, len(rows))
        descend(net, rate, step + batch + 1)
