"""What a model predicts, beside the truth. There is one class for each kind of task."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.graph import UNLABELLED, Graph


@dataclass(frozen=True, eq=False)
class Prediction(ABC):
    """Every array has a row for each node or, if `per_graph`, for each graph of a batch."""

    graph: Graph
    output: Array  # (rows, columns); NaN in the rows that the model does not predict
    per_graph: bool = False

    task: ClassVar[str]

    @property
    @abstractmethod
    def predicted(self) -> Array:
        """In the same form as `truth`."""

    @property
    def truth(self) -> Array:
        targets = self.graph.targets
        classes = self.graph.graph_y if self.per_graph else self.graph.y
        if targets is None and classes is not None:
            # Whole numbers and one-hot rows load as classes, though a model may mean otherwise.
            column, width = classes[:, None], self.output.shape[1]
            as_numbers = column if width == 1 else column == np.arange(width)
            targets = np.where(column == UNLABELLED, np.nan, as_numbers)
        fits = targets is not None and targets.shape == self.output.shape
        return targets if fits and targets is not None else np.full(self.output.shape, np.nan)

    @cached_property
    def covered(self) -> Array:
        """The rows that have a prediction."""
        return ~np.isnan(self.output[:, 0])

    @cached_property
    def known(self) -> Array:
        """The rows that have both a prediction and a truth."""
        return self.covered & ~np.isnan(self.truth).all(axis=1)

    @cached_property
    def error(self) -> Array:
        """How far off each row is: 0 where it is right, or where the truth is not known."""
        return np.nansum(np.abs(self.predicted - self.truth), axis=1) * self.known

    def differs_from(self, other: Prediction) -> Array:
        """The rows in which the two predict something else."""
        differs = (self.predicted != other.predicted).reshape(len(self.output), -1)
        return differs.any(axis=1) & self.covered

    @abstractmethod
    def strength(self, before: Prediction) -> Array:
        """One number a row for how strongly this supports what `before` predicted.

        An edge's effect is the fall in this number when the edge is cut.
        """

    def measured(self, row: int) -> str | None:
        """The class or label whose log-odds are this row's strength; None for a value."""
        return None


class Classes(Prediction):
    """One class a row, from logits. A single logit stands for class 1 against class 0."""

    task = "classes"

    @cached_property
    def logits(self) -> Array:
        """A column for each class."""
        if self.output.shape[1] == 1 and len(self.graph.class_names) != 1:
            return np.hstack([np.zeros_like(self.output), self.output])
        return self.output

    @cached_property
    def predicted(self) -> Array:
        return np.where(self.covered, self.logits.argmax(axis=1), UNLABELLED)

    @property
    def truth(self) -> Array:
        labels = self.graph.graph_y if self.per_graph else self.graph.labels
        return np.full(len(self.output), UNLABELLED) if labels is None else labels

    @cached_property
    def known(self) -> Array:
        return self.covered & (self.truth != UNLABELLED)

    @cached_property
    def error(self) -> Array:
        return (self.known & (self.predicted != self.truth)).astype(float)

    @cached_property
    def probabilities(self) -> Array:
        weights = np.exp(self.logits - self.logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def strength(self, before: Prediction) -> Array:
        """The log-odds of the predicted class against all others."""
        others, rows = self.logits.astype(float), np.arange(len(self.output))
        own = others[rows, before.predicted]
        others[rows, before.predicted] = -np.inf
        with np.errstate(invalid="ignore"):  # rows with no prediction hold NaN
            return own - np.logaddexp.reduce(others, axis=1)

    def measured(self, row: int) -> str:
        return self.graph.class_name(self.predicted[row])


class Values(Prediction):
    """Regression: one or more quantities a row."""

    task = "values"

    @property
    def predicted(self) -> Array:
        return self.output

    def strength(self, before: Prediction) -> Array:
        """The predicted value; of several, the first."""
        return self.output[:, 0].astype(float)


class Labels(Prediction):
    """Multi-label: a logit for each label, any number of which may hold."""

    task = "labels"

    @cached_property
    def predicted(self) -> Array:
        return (self.output > 0).astype(float)

    @cached_property
    def probabilities(self) -> Array:
        return 0.5 + 0.5 * np.tanh(self.output / 2)  # the sigmoid, in a form that cannot overflow

    def strength(self, before: Prediction) -> Array:
        """The log-odds of the likeliest label."""
        return self.output[np.arange(len(self.output)), before.output.argmax(axis=1)].astype(float)

    def measured(self, row: int) -> str:
        return f"Label {self.output[row].argmax()}"


TASKS: dict[str, type[Prediction]] = {kind.task: kind for kind in (Classes, Values, Labels)}
