"""Feature scaling: fitted on the training graph, and stored with the network."""

import weakref
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from gatviz.core.arrays import Array, Features, dense, frozen, stored
from gatviz.core.graph import Graph
from gatviz.core.privacy import CROWD, order_of_magnitude

SPARSE_BELOW = 0.25  # the share of non-zero values under which a sparse product is quicker
VOCABULARY, WORDS_PER_ROW = 32, 5  # fewer than these are not word counts
SAMPLE = 20_000  # rows that are enough to find quartiles
FAR_OUT = 1e30  # values are clipped here, so that float32 cannot overflow on a new graph
NORMAL_IQR = 1.349

# The last scaled form of each feature array, by its id. Copies of a graph share that array.
_last_scaled: dict[int, tuple[Scaling, Features]] = {}


@dataclass(frozen=True, eq=False)
class Scaling:
    """x ↦ x / scale − offset for each column, and then one more step.

    "shares" divides each row by its sum, and "asinh" pulls outliers in. Fitted scales and offsets
    are coarse on purpose: they are saved, and an exact median is some node's own value.
    """

    scale: Array
    offset: Array
    then: Literal["nothing", "shares", "asinh"] = "nothing"

    @classmethod
    def none(cls, features: int) -> Scaling:
        return cls(np.ones(features), np.zeros(features))

    @classmethod
    def fit(cls, x: Features) -> Scaling:
        """Word counts become word shares, as in the paper. Other columns are standardised."""
        n, features = x.shape
        filled = (x != 0).sum(axis=0) / n
        mostly_empty = filled.mean() < SPARSE_BELOW
        common = filled > 0.5 if mostly_empty else np.ones(features, bool)
        table = dense(x[:: 1 + n // SAMPLE][:, common])
        if mostly_empty and _are_words(x, table):
            return cls(np.ones(features), np.zeros(features), "shares")
        # Rare columns are not centred, which would fill in their zeros.
        scale = _typical_size(x) if mostly_empty else np.ones(features)
        offset = np.zeros(features)
        scale[common], offset[common] = _spread_and_offset(table)
        return cls(scale, offset, "asinh")

    def apply(self, graph: Graph) -> Features:
        """The graph's scaled features as float32. They are kept for the next forward pass."""
        key = id(graph.x)
        scaling, x = _last_scaled.get(key, (None, None))
        if scaling is None:
            weakref.finalize(graph.x, _last_scaled.pop, key, None)
        if scaling is not self:
            if scaling is None or not self._equals(scaling):
                x = frozen(self._scaled(graph.x))
            _last_scaled[key] = self, x
        return x

    def _equals(self, other: Scaling) -> bool:
        return (
            self.then == other.then
            and self.scale.tobytes() == other.scale.tobytes()
            and self.offset.tobytes() == other.offset.tobytes()
        )

    @np.errstate(over="ignore")
    def _scaled(self, x: Features) -> Features:
        n, features = x.shape
        filled = np.count_nonzero(stored(x)) + n * np.count_nonzero(self.offset)
        if filled > SPARSE_BELOW * n * features and self.then != "shares":
            x = dense(x) / self.scale
            x -= self.offset
        else:
            x = sparse.csr_array(x).astype(float)
            x.data /= self.scale[x.indices]
            x = x - sparse.csr_array(np.ones((n, 1))) @ sparse.csr_array(self.offset[None])
        if self.then == "shares":
            x.data /= abs(x).sum(axis=1).repeat(np.diff(x.indptr))
        stored(x).clip(-FAR_OUT, FAR_OUT, out=stored(x))
        x = x.astype(np.float32)
        if self.then == "asinh":
            np.arcsinh(stored(x), out=stored(x))
        return x


def _are_words(x: Features, common: Array) -> bool:
    """Many columns of counts, several to a row. `common` holds the columns that most rows fill."""
    values = stored(x)
    return bool(
        x.shape[1] >= VOCABULARY
        and np.median((x != 0).sum(axis=1)) >= WORDS_PER_ROW
        and values.min() >= 0
        and values.max() <= 1000 * np.median(values[values > 0])
        and (common == common.round()).all()
        and (common.min(axis=0) <= 1).all()
    )


def _spread_and_offset(table: Array) -> tuple[Array, Array]:
    """From quartiles, so that a stray 999999 does not flatten the rest of its column."""
    largest = np.abs(table).max(axis=0).astype(float)
    largest[largest == 0] = 1
    unit = table / largest  # within ±1, so that no difference or square overflows
    low, middle, high = np.quantile(unit, [0.25, 0.5, 0.75], axis=0)
    spread = np.where(high > low, (high - low) / NORMAL_IQR, unit.std(axis=0))
    centre, spread = middle * largest, np.minimum(spread, 1) * largest
    # In a column that is all but constant, the spread would tell the odd node's value.
    is_flat = (unit != middle).sum(axis=0) < CROWD
    scale = order_of_magnitude(np.where(is_flat, np.where(centre, abs(centre), 1), spread))
    return scale, (centre / scale * 2).round() / 2


def _typical_size(x: Features) -> Array:
    """Roughly the median size of each column's non-zero values, or 1 if it has too few."""
    columns = abs(sparse.csc_array(x))
    counts = np.diff(columns.indptr)
    ordered = columns.data[np.lexsort((columns.data, np.arange(len(counts)).repeat(counts)))]
    sizes = np.ones(len(counts))
    sizes[counts >= CROWD] = ordered[(columns.indptr[:-1] + (counts - 1) // 2)[counts >= CROWD]]
    return order_of_magnitude(sizes)
