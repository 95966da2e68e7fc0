"""The slider positions at which an offline file holds values."""

from collections.abc import Iterator

import numpy as np

from gatviz.state.state import MAX_HEADS, State

Stops = dict[str, list]

SMALL_CELLS, LARGE_CELLS = 3_000, 100_000
MOST_MEMBERS = 24
# From fine to coarse: temperatures per factor of ten, and the step in σ.
SPACINGS = ((8, 0.1), (8, 0.2), (6, 0.2), (5, 0.2), (4, 0.2), (3, 0.4), (2, 0.5), (1, 0.5), (1, 1))


def candidates(cells: int, members: int) -> Iterator[Stops]:
    """Ever fewer stops, down to none but those that the file opens with."""
    # Each number of heads is a network to train, which on a large graph takes minutes.
    heads = list(range(1, MAX_HEADS + 1)) if cells <= SMALL_CELLS else [1, 2, 4, 8]
    shared = {
        "heads": heads if cells <= LARGE_CELLS else [],
        "member": list(range(min(members, MOST_MEMBERS))),
    }
    low, high = State.param.temperature.bounds
    loudest = State.param.noise.bounds[1]
    for per_decade, step in SPACINGS:
        powers = np.arange(np.log10(low), np.log10(high) - 0.1, 1 / per_decade)
        temperatures = [*np.round(10**powers, 2).tolist(), high]
        noises = np.round(np.arange(0, loudest + step / 2, step), 2).tolist()
        yield shared | {"temperature": temperatures, "noise": noises}
    yield shared | {"temperature": [0.1, 1, 10], "noise": [0, 1]}
    for temperatures in ([0.1, 1, 10], []):
        yield {"heads": [], "member": [], "temperature": temperatures, "noise": []}
