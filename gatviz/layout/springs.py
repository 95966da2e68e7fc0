"""The spring embedding: linked nodes pull together, and all nodes push apart.

Lengths are such that a node has about one unit of area to itself.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from gatviz.core.arrays import Array
from gatviz.layout.adjacency import Adjacency
from gatviz.layout.mesh import Mesh
from gatviz.layout.points import coordinates, jitter, squared_length, upright

MOMENTUM = 0.8
STEP_SIZE = 0.6
SLACK_LENGTH = 2.5  # past this, a spring pulls no harder, so rare links do not merge communities
SMALL = 128  # in a component of up to this many nodes, repulsion is computed for every pair
EDGE_STEPS = 30_000_000  # a limit on edges × steps, so that a huge graph takes fewer steps


def relax(z: Array, links: Adjacency) -> Array:
    """Let the points (components, size) settle under the forces."""
    size = z.shape[1]
    reach = 0.66 * size**0.5
    springs, repulsion = _Springs(links), _repulsion(size, reach)
    steps = int(np.clip(EDGE_STEPS / len(springs.strength), 40, min(100 + size / 20, 200)))
    z = _standard(upright(_standard(z)) + 0.2 * jitter(size)).astype(np.complex64)
    velocity = np.zeros_like(z)
    for heat in np.linspace(1, 0, steps).tolist():
        (pull, stiffness), push = springs.pull(z), repulsion(z)
        force = pull + _balance(z, pull, push, stiffness) * push
        velocity = MOMENTUM * velocity + STEP_SIZE * force / stiffness
        speed_limit = (0.1 * size**0.5 + 0.3) * heat**2 + 0.02
        velocity *= speed_limit / np.maximum(abs(velocity), speed_limit)
        z = _standard(z + velocity)
        if size > SMALL:
            # Pull far nodes in, or one long chain would shrink the rest of the picture.
            xy = coordinates(z)
            xy /= (1 + np.square(xy / reach) ** 8) ** (1 / 16)
    return upright(z)


def _standard(z: Array) -> Array:
    """Centred, and with the spread of a disc that has unit area per point."""
    size = z.shape[1]
    z = z - z.sum(axis=1, keepdims=True) / size
    return z * (0.4 * size / (np.sqrt(np.vecdot(z, z).real[:, None]) + 1e-9))


def _balance(z: Array, pull: Array, push: Array, stiffness: Array) -> Array:
    """How strong repulsion must be for the graph neither to shrink nor to grow."""
    neutral = -np.vecdot(z, pull).real / np.vecdot(z, push).real
    # In paths and trees that comes out near 0, and nodes would clump, so it has a floor.
    least = 0.02 * z.shape[1] ** (1 / 3) * stiffness.mean(axis=1)
    return np.maximum(neutral, least)[:, None]


class _Springs:
    def __init__(self, links: Adjacency) -> None:
        ends = np.stack(sparse.triu(links).coords, axis=1)  # (edges, 2)
        signs = np.tile(np.array([1, -1], np.complex64), len(ends))
        rows, shape = np.arange(0, ends.size + 1, 2), (len(ends), links.shape[0])
        self.difference = sparse.csr_array((signs, ends.ravel(), rows), shape)
        self.signed_sum = self.difference.T
        self.plain_sum = abs(self.signed_sum)
        # A hub's springs are weakened, or they would pull all its neighbours into one spot.
        self.strength = links.sum(axis=1)[ends].prod(axis=1) ** -0.35

    def pull(self, z: Array) -> tuple[Array, Array]:
        """The force on each node, and the total stiffness of its springs."""
        gap = self.difference @ z.ravel()
        stiffness = self.strength / np.sqrt(SLACK_LENGTH**2 + squared_length(gap))
        force = -(self.signed_sum @ (stiffness * gap))
        return force.reshape(z.shape), (self.plain_sum @ stiffness).reshape(z.shape)


def _repulsion(size: int, reach: float) -> Callable[[Array], Array]:
    """A function from points to the total push on each."""
    if size <= SMALL:
        return lambda z: _push(z[:, :, None] - z[:, None], size, softness=0.2).sum(axis=2)
    mesh = Mesh(reach, 0.5, partial(_push, size=size, softness=0.6))
    return lambda z: np.stack([mesh.field(component) for component in z])


def _push(gap: Array, size: int, softness: float) -> Array:
    """A 1/d³ term spaces out near nodes, and a weak 1/d term separates communities."""
    nearness = 1 / (softness + squared_length(gap))
    return gap * (nearness * (nearness + 6 / (size + 50)))
