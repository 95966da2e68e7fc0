"""See what a graph attention network attends to, and whether it matters."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gatviz.api import assess as assess
    from gatviz.api import explain as explain
    from gatviz.api import trace as trace
    from gatviz.api import train as train
    from gatviz.core.errors import InputError as InputError
    from gatviz.core.graph import Graph as Graph
    from gatviz.core.single_head import gat as gat
    from gatviz.data.load import load as load
    from gatviz.figures.graph import plot_graph as plot_graph
    from gatviz.figures.matrix import plot_matrix as plot_matrix
    from gatviz.hosts.offline.export import export as export
    from gatviz.hosts.server.explorer import explore as explore
    from gatviz.models.recorded.recording import recorded as recorded
    from gatviz.models.resolve import load_network as load_network

# Each name's module is imported on first use, so that `import gatviz` loads nothing heavy.
_HOMES = {
    "Graph": "core.graph",
    "InputError": "core.errors",
    "assess": "api",
    "explain": "api",
    "explore": "hosts.server.explorer",
    "export": "hosts.offline.export",
    "gat": "core.single_head",
    "load": "data.load",
    "load_network": "models.resolve",
    "plot_graph": "figures.graph",
    "plot_matrix": "figures.matrix",
    "recorded": "models.recorded.recording",
    "trace": "api",
    "train": "api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gatviz' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"gatviz.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
