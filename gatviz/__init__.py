"""See what a graph attention network attends to, and whether it matters."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gatviz.api.questions import assess, explain
    from gatviz.api.tracing import trace
    from gatviz.api.training import train
    from gatviz.core.errors import InputError
    from gatviz.core.graph import Graph
    from gatviz.core.single_head import gat
    from gatviz.data.load import load
    from gatviz.figures.graph import plot_graph
    from gatviz.figures.matrix import plot_matrix
    from gatviz.hosts.offline.export import export
    from gatviz.hosts.server.explorer import explore
    from gatviz.models.recorded.recording import recorded
    from gatviz.models.resolve import load_network

# Each name's module is imported on first use, so that `import gatviz` loads nothing heavy.
_HOMES = {
    "Graph": "core.graph",
    "InputError": "core.errors",
    "assess": "api.questions",
    "explain": "api.questions",
    "explore": "hosts.server.explorer",
    "export": "hosts.offline.export",
    "gat": "core.single_head",
    "load": "data.load",
    "load_network": "models.resolve",
    "plot_graph": "figures.graph",
    "plot_matrix": "figures.matrix",
    "recorded": "models.recorded.recording",
    "trace": "api.tracing",
    "train": "api.training",
}
__all__ = [
    "Graph",
    "InputError",
    "assess",
    "explain",
    "explore",
    "export",
    "gat",
    "load",
    "load_network",
    "plot_graph",
    "plot_matrix",
    "recorded",
    "trace",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gatviz' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"gatviz.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
