"""Whether recorded weights sum to 1 over each target's sources, and if not, the likely cause."""

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError

TOLERANCE = 0.01  # enough for bfloat16


def sums_to_one(target: Array, alpha: Array) -> bool:
    return not _sums(target, alpha, _rounding(alpha))[1].any()


def check_sums(where: str, edge_index: Array, alpha: Array) -> None:
    source, target = edge_index
    rounding = _rounding(alpha)
    sums, wrong = _sums(target, alpha, rounding)
    if alpha.min(initial=0) < 0:
        raise InputError(
            f"{where}: some weights are negative, so they look like raw scores or logarithms; "
            "record α after the softmax"
        )
    if not wrong.any():
        return
    if not _sums(source, alpha, rounding)[1].any():
        raise InputError(
            f"{where}: α sums to 1 over each source, not over each target, so sources and targets "
            "are probably swapped; the target attends, and belongs in edge_index[1]"
        )
    raise InputError(
        f"{where}: α sums to 1 over neither targets nor sources (one target's sum is "
        f"{sums[wrong][0]:.3g}); {_likely_cause(edge_index, alpha, sums, wrong)}"
    )


def _rounding(alpha: Array) -> float:
    """How far each weight may be off, if all were written with only a few decimals."""
    for scale in (1e2, 1e3, 1e4, 1e5):
        if (np.abs(alpha - np.round(alpha * scale) / scale) <= 1e-6 * alpha).all():
            return 0.5 / scale
    return 0.0


def _sums(nodes: Array, alpha: Array, rounding: float) -> tuple[Array, Array]:
    """(nodes, heads) sums for the nodes that have an edge, and which are not 1."""
    degree = np.bincount(nodes)
    sums = np.stack([np.bincount(nodes, head) for head in alpha.T], axis=1)[degree > 0]
    return sums, np.abs(sums - 1) > TOLERANCE + rounding * degree[degree > 0, None]


def _likely_cause(edge_index: Array, alpha: Array, sums: Array, wrong: Array) -> str:
    if (alpha == 0).mean() > 0.02 and sums.mean() < 3:
        return "many weights are 0, as from dropout in training mode: record in evaluation mode"
    if (sums[wrong] < 1).all():
        if (edge_index[0] != edge_index[1]).all():
            return "the self-loops are probably missing: use the edges that the layer returns"
        return "some edges are probably missing: keep all of them, however small their weight"
    if np.ptp(sums) < 0.02 * sums.max():
        return "heads were probably added up, or α is scaled: give each head its own fractions"
    if abs(sums.mean() - 1) < TOLERANCE:
        return "α is probably in another order than the edges: use those that the layer returns"
    return "these may be raw scores from before the softmax, or dropout was on in training mode"
