"""`gatviz.trace`."""

from collections.abc import Callable
from typing import Any

from gatviz.core.trace import Conditions, Trace
from gatviz.data.load import load
from gatviz.models.resolve import as_model


def trace(
    graph: Any,
    network: Any,
    temperature: float = 1.0,
    *,
    call: Callable[..., Any] | None = None,
    output: str | None = None,
) -> Trace:
    """Run `network` on `graph`, and record each layer's attention.

    network  From `train`, a saved network's path, a PyG module, or recorded attention.
    call     `call(module, data)`, for a module whose forward takes something unusual.
    output   What the module returns, where its values and the labels leave that open: "logits",
             "probabilities", "values" (regression), "labels" (multi-label) or "none".
    """
    model = as_model(network, call, output)
    return model.run(model.matched(load(graph)), Conditions(temperature))
