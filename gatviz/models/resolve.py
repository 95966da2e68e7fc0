"""From whatever a user passes as a network to a Model. torch is imported only if it is met."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gatviz.core.errors import InputError
from gatviz.core.trace import Model
from gatviz.data.load import PathLike, comes_from
from gatviz.models import network_file
from gatviz.models.portable import PortableNetwork

TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".gz")


def load_network(path: PathLike) -> PortableNetwork:
    """Read a file that `gatviz train` or `network.save` wrote."""
    return PortableNetwork.of(network_file.read(path))


def as_model(
    network: Any, call: Callable[..., Any] | None = None, output: str | None = None
) -> Model:
    """`call` and `output` are those of `gatviz.trace`."""
    if comes_from("torch", network):
        from gatviz.models.pyg.model import TorchModel

        return TorchModel(network, call, output)
    if call is not None:
        raise InputError("call= applies to a torch module only")
    if output is not None:
        raise InputError("output= applies to a torch module, or goes in gatviz.recorded")
    if isinstance(network, Model):
        return network
    is_path = isinstance(network, str | os.PathLike)
    if is_path and (
        Path(network).suffix.lower() not in TABLES or network_file.holds_network(network)
    ):
        return load_network(network)
    if is_path or isinstance(network, list | tuple) or comes_from("pandas", network):
        from gatviz.models.recorded.recording import recorded

        return recorded(network)
    raise InputError(
        f"Cannot use {type(network).__name__} as a network: pass the result of gatviz.train, "
        "a saved network's path, a torch module or recorded attention"
    )
