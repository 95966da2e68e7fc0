"""The state's fields as plain, immutable values."""

from typing import NamedTuple

MEAN = -1  # in place of a head: the mean of the layer's heads
SLIDERS = ("temperature", "noise")  # these change the numbers, and not the graph or the network

Pairs = tuple[tuple[int, int], ...]


class Edit(NamedTuple):
    """("mute", layer, head) or ("cut", node, node)."""

    action: str
    a: int
    b: int


class Settings(NamedTuple):
    """The fields of State, which describes them."""

    graph: str
    seed: int
    mixing: float
    member: int
    split: int | None
    kind: str
    heads: int
    skip: bool
    temperature: float
    noise: float
    layer: int
    head: int
    focus: int | str | None
    edits: tuple[Edit, ...]
    heard: bool
    near: bool | None
    scale: str
    colour: str
    readout: int
    relation: int | None
    springs: bool
    panel: str
