"""`gatviz.gat`: one head of the layer, on an adjacency matrix."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from gatviz.core.arrays import Array, dense, numbers
from gatviz.core.edges import Edges
from gatviz.core.errors import InputError
from gatviz.core.layer import Layer
from gatviz.core.scorers import GAT

MAX_NODES = 20_000  # alpha is dense: 3.2 GB at this size


@dataclass(frozen=True, eq=False, repr=False)
class GATResult:
    H: Array  # (n, f_out)
    alpha: Array  # (n, n): row i is what node i attends to
    estimate: float  # the mean of H
    n: int
    f_out: int
    method: str = "Graph attention layer"

    def __repr__(self) -> str:
        with np.printoptions(precision=7, threshold=100, edgeitems=3, linewidth=120):
            return (
                f"{self.method}\nn = {self.n}, f_out = {self.f_out}, "
                f"estimate = {self.estimate:.7g}\nH =\n{self.H}\nalpha =\n{self.alpha}"
            )


def gat(A: Any, X: Any, W: Any, a: Any, alpha_leaky: float = 0.2) -> GATResult:
    """One attention head, with no temperature and no ELU.

    A  (n, n): A[i, j] != 0 means that i attends to j. Every node also attends to itself.
       As in R, a vector links i to every node where A[i] != 0.
    X  (n, f_in), or a vector for one feature.
    W  (f_in, f_out), or a scalar for 1 × 1.
    a  Length 2 · f_out, i's half first.
    """
    A = numbers("A", A, "(n, n) or (n,)")
    if A.ndim not in (1, 2) or A.shape[0] != A.shape[-1] or A.shape[0] == 0:
        raise InputError(f"A has shape {A.shape}; expected (n, n) or (n,), with n at least 1")
    n, as_in_r = A.shape[0], A.ndim == 1
    if n > MAX_NODES:
        raise InputError(f"A has {n:,} nodes; gat takes {MAX_NODES:,}. Use gatviz.trace for more")

    X = numbers("X", X, f"({n}, f_in)")
    if X.ndim not in (1, 2) or X.shape[0] != n or 0 in X.shape:
        raise InputError(f"X has shape {X.shape}; expected ({n}, f_in), one row for each node")
    X = X.reshape(n, -1)
    f_in = X.shape[1]

    W = dense(numbers("W", W, f"({f_in}, f_out)"))
    if W.ndim < 2 and W.size == f_in:
        W = W.reshape(f_in, 1)
    if W.ndim != 2 or len(W) != f_in or W.size == 0:
        raise InputError(f"W has shape {W.shape}; expected ({f_in}, f_out), a row per column of X")
    f_out = W.shape[1]

    a = dense(numbers("a", a, f"({2 * f_out},)"))
    if a.squeeze().ndim != 1 or a.size < 2 * f_out or (a.size > 2 * f_out and not as_in_r):
        raise InputError(f"a has shape {a.shape}; expected ({2 * f_out},), which is 2 · f_out")
    if a.size > 2 * f_out:
        warnings.warn(f"a has {a.size} entries; those past {2 * f_out} are ignored", stacklevel=2)

    slope = numbers("alpha_leaky", alpha_leaky, "(), a single number")
    if slope.size != 1:
        raise InputError(f"alpha_leaky has shape {slope.shape}; expected a single number")

    links = np.broadcast_to(dense(A)[:, None], (n, n)) if as_in_r else A
    edges = Edges.with_self_loops(np.stack(links.nonzero()[::-1]).astype(np.int64), n)
    layer = Layer(
        GAT(slope.item()),
        W.astype(float).reshape(f_in, 1, 1, f_out),
        a.astype(float).ravel()[: 2 * f_out].reshape(1, 2, f_out),
        np.zeros((1, f_out)),
    )
    with np.errstate(all="ignore"):
        H, alpha, _ = layer.forward(edges, X.astype(float))
    if not np.isfinite(H).all():
        raise InputError("X, W and a are so large that their product overflows: scale them down")
    matrix = sparse.coo_array((alpha[0], (edges.target, edges.source)), (n, n)).toarray()
    return GATResult(H, matrix, float(H.mean()), n, f_out)
