"""Full-batch training: cross-entropy, Adam, and early stopping."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gatviz.core.adam import Adam
from gatviz.core.arrays import Array
from gatviz.core.budget import Budget, Shape
from gatviz.core.errors import InputError
from gatviz.core.functional import Dropout
from gatviz.core.graph import Graph
from gatviz.core.heads import cores_for
from gatviz.core.layer import Layer
from gatviz.core.loss import Examples, Fit, cross_entropy
from gatviz.core.network import Network
from gatviz.core.privacy import private_columns
from gatviz.core.scaling import Scaling
from gatviz.core.scorers import SCORERS
from gatviz.core.seen import Seen
from gatviz.core.split import Split, split_of
from gatviz.core.stopping import EarlyStopping

GIGABYTES = 2.0  # the memory that training may take, unless the recipe allows more
MAX_EPOCHS = 2_000
EPOCHS_WITHOUT_VALIDATION = 200
NOT_MEASURED = Fit(np.nan, np.nan)
# Thousands of words need heavy dropout. Dropping half of a few columns would ruin them.
FOR_WORDS = {"dropout": 0.5, "learning_rate": 0.01, "weight_decay": 1e-3, "patience": 100}
FOR_COLUMNS = {"dropout": 0.1, "learning_rate": 0.01, "weight_decay": 5e-4, "patience": 100}
# With this many training nodes the loss is smooth, so steps can be longer and patience shorter.
MANY_LABELS = 2_000
FOR_MANY_LABELS = FOR_COLUMNS | {"learning_rate": 0.04, "patience": 25}


@dataclass(frozen=True)
class Recipe:
    """What to train and how. Settings left at None follow the kind of features."""

    kind: str = "gat"
    layers: int = 2
    heads: int = 8
    hidden: int = 8
    epochs: int | None = None
    seed: int = 0
    dropout: float | None = None
    learning_rate: float | None = None
    weight_decay: float | None = None
    patience: int | None = None
    scale: bool = True
    skip: bool = False
    gigabytes: float = GIGABYTES

    def __post_init__(self) -> None:
        if self.kind not in SCORERS:
            raise InputError(f"kind must be one of {', '.join(SCORERS)}, not {self.kind!r}")
        if not isinstance(self.skip, bool | np.bool_):
            raise InputError(f"skip must be True or False, not {self.skip!r}")
        whole = {"layers": (1, 4), "heads": (1, 64), "hidden": (1, 1024), "epochs": (0, 10**6)}
        whole |= {"seed": (0, 2**63), "patience": (1, 10**6)}
        real = {"dropout": (0, 0.99), "learning_rate": (0, 10), "weight_decay": (0, 10)}
        for name, (low, high) in (whole | real | {"gigabytes": (0, np.inf)}).items():
            value = getattr(self, name)
            if value is None and name in ("epochs", "patience", *real):
                continue
            types = (int, np.integer) if name in whole else (int, float, np.number)
            if not (isinstance(value, types) and low <= value <= high):
                noun = "whole number" if name in whole else "number"
                raise InputError(f"{name} must be a {noun} from {low} to {high}, not {value!r}")


class Epoch(NamedTuple):
    """Both scores are this network's, without dropout."""

    number: int
    network: Network  # as it stands; in the last epoch, the one to keep
    train: Fit  # NOT_MEASURED unless the training is watched
    validation: Fit | None


def untrained(graph: Graph, recipe: Recipe) -> Network:
    """A network of the recipe's shape, with random weights."""
    rng = np.random.default_rng(recipe.seed)
    layers = tuple(_random_layer(shape, rng) for shape in _shapes(graph, recipe))
    scaling = Scaling.fit(graph.x) if recipe.scale else Scaling.none(graph.x.shape[1])
    names = tuple(graph.class_names), tuple(graph.feature_names or ())
    return Network(layers, scaling, recipe.layers == 1, *names)


def _shapes(graph: Graph, recipe: Recipe) -> list[Shape]:
    scorer, width, classes = SCORERS[recipe.kind], graph.x.shape[1], len(graph.class_names) or 2
    shapes = []
    for _ in range(max(recipe.layers - 1, 1)):
        shapes.append(Shape(scorer, width, recipe.heads, recipe.hidden, recipe.skip))
        width = recipe.heads * recipe.hidden
    if recipe.layers == 1:
        return [*shapes, Shape(SCORERS["features"], width, 1, classes, skip=False)]
    return [*shapes, Shape(scorer, width, 1, classes, recipe.skip)]


def _random_layer(shape: Shape, rng: np.random.Generator) -> Layer:
    """Glorot's initialisation, head by head."""
    scorer, f_in, heads, f, skip = shape

    def glorot(size: tuple[int, ...], fan: int) -> Array:
        return (rng.uniform(-1, 1, size) * np.sqrt(6 / fan)).astype(np.float32)

    W = glorot((f_in, len(scorer.matrices), heads, f), f_in + f)
    a = glorot((heads, len(scorer.vectors), f), f + 1)
    S = glorot((f_in, heads, f), f_in + f) if skip else None
    return Layer(scorer, W, a, np.zeros((heads, f), np.float32), S)


def training(
    graph: Graph, recipe: Recipe, split: Split | None = None, watched: bool = True
) -> Iterator[Epoch]:
    """Yield the untrained network as epoch 0, then the state after each step.

    `watched=False` saves the work of scoring the training nodes. The networks are the same.
    """
    split = split or split_of(graph)
    to_score = split.validation | (split.train & watched)
    _check_memory(Budget(graph, split.train, to_score, recipe.layers), recipe)
    seen = Seen.of(graph, split.train | split.validation)
    network = replace(untrained(graph, recipe), seen=seen, private_columns=private_columns(graph))
    given = {name: value for name, value in vars(recipe).items() if value is not None}
    for_columns = FOR_MANY_LABELS if split.train.sum() >= MANY_LABELS else FOR_COLUMNS
    settings = (FOR_WORDS if network.scaling.then == "shares" else for_columns) | given
    dropout = Dropout(settings["dropout"], np.random.default_rng([recipe.seed, 1]))
    adam = Adam(network, settings["learning_rate"], settings["weight_decay"])
    train = Examples.shared(graph, network, split.train)
    scored = Examples.shared(graph, network, to_score) if to_score.any() else None
    stopping = None
    if recipe.epochs is None and split.validation.any():
        stopping = EarlyStopping(graph.labels[split.validation], int(settings["patience"]))
    default_epochs = MAX_EPOCHS if stopping else EPOCHS_WITHOUT_VALIDATION
    last = default_epochs if recipe.epochs is None else recipe.epochs

    def measured(number: int, network: Network) -> Epoch:
        scores = scored.scores(network, split.train, split.validation) if scored else (None, None)
        return Epoch(number, network, scores[0] or NOT_MEASURED, scores[1])

    for number in range(last + 1):
        if number:
            network = adam.step(network, _gradients(network, train, dropout))
        epoch = measured(number, network)
        score = epoch.validation
        if stopping and score and (stopping.is_due(network, score) or number == last):
            yield measured(number, stopping.result(lambda mean: measured(0, mean).validation))
            return
        yield epoch


def _check_memory(budget: Budget, recipe: Recipe) -> None:
    """Refuse a recipe that would outgrow its memory, and name a smaller one that fits."""
    graph = budget.graph
    needed = budget.gigabytes(_shapes(graph, recipe))
    if needed <= recipe.gigabytes:
        return
    smaller = (
        replace(recipe, kind=kind, layers=layers, heads=heads)
        for kind in (recipe.kind, "gat" if recipe.kind == "gatv2" else recipe.kind)
        for layers in range(recipe.layers, 0, -1)
        for heads in range(recipe.heads, 0, -1)
    )
    fits = (r for r in smaller if budget.gigabytes(_shapes(graph, r)) <= recipe.gigabytes)
    if other := next(fits, None):
        changes = (f"{k}={v!r}" for k, v in vars(other).items() if v != getattr(recipe, k))
        advice = f"{', '.join(changes)} would fit"
    else:
        advice = f"about {int(100 * recipe.gigabytes / needed)}% of this graph would fit"
    raise InputError(
        f"Training would take {needed:.3g} GB of memory, and the limit is {recipe.gigabytes:g}: "
        f"{advice}. In Python, gatviz.train(gigabytes=…) raises the limit"
    )


def _gradients(network: Network, examples: Examples, dropout: Dropout) -> list[tuple[Array, ...]]:
    """The backward pass's large arrays end with this call, so a paused run holds none."""
    with cores_for(network.layers[0].heads, examples.edges):
        logits, backward = network.differentiate(examples.edges, examples.x, dropout)
        return backward(cross_entropy(logits, examples.y)[1])
