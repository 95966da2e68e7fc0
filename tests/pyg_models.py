"""Small torch models and data, and a reading of their attention that does not use the tap."""

import copy
import sys
from contextlib import ExitStack
from unittest import mock

import numpy as np
import torch
from torch_geometric.data import Data, HeteroData
from torch_geometric.utils import softmax

from gatviz.core.trace import Conditions
from gatviz.data.pyg_data import convert
from gatviz.models.pyg.model import TorchModel

SEVEN = [[0, 1, 1, 2, 2, 3, 0], [1, 0, 2, 1, 3, 2, 3]]


def make(edges=SEVEN, n=4, **more):
    edge_index = torch.tensor(edges, dtype=torch.long).reshape(2, -1)
    return Data(**{"x": torch.randn(n, 5), "edge_index": edge_index, **more})


def ring(n, **more):
    nodes = list(range(n))
    after = [*nodes[1:], 0]
    return make([nodes + after, after + nodes], n, **more)


def films():
    """Two relations join the same actors and films, and the types differ in width."""
    data = HeteroData()
    data["actor"].x, data["film"].x = torch.randn(5, 3), torch.randn(4, 6)
    data["film"].y, data["film"].title = torch.tensor([0, 1, 2, 1]), list("WXYZ")
    acts = torch.tensor([[0, 1, 2, 3, 4, 4], [0, 0, 1, 1, 1, 3]])
    data["actor", "acts in", "film"].edge_index = acts
    data["film", "casts", "actor"].edge_index = acts.flip(0)
    data["actor", "directs", "film"].edge_index = torch.tensor([[0, 1, 4], [0, 0, 2]])
    data["film", "follows", "film"].edge_index = torch.tensor([[0, 1, 3], [2, 2, 0]])
    return data


def module(forward, **parts):
    model = type("Net", (torch.nn.Module,), {"forward": forward})()
    for name, part in parts.items():
        setattr(model, name, part)
    return model


def run(model, data, call=None, output=None, **conditions):
    return TorchModel(model, call, output).run(convert(data), Conditions(**conditions))


def spied(model, *args, scale=1.0, mute=None):
    """The output, and (targets, α) of each PyG softmax, found by patching the name `softmax`.

    The scores are multiplied by `scale`, and `mute` is a head that is zeroed throughout.
    """
    seen = []

    def spy(src, index=None, *rest, **named):
        alpha = softmax(src * scale, index, *rest, **named)
        seen.append((index.numpy(), (alpha[:, None] if alpha.dim() == 1 else alpha).numpy().copy()))
        if mute is not None:
            alpha.view(len(alpha), -1)[:, mute] = 0
        return alpha

    with ExitStack() as stack, torch.no_grad():
        for name, owner in list(sys.modules.items()):
            if name.startswith("torch_geometric.nn") and vars(owner).get("softmax") is softmax:
                stack.enter_context(mock.patch.object(owner, "softmax", spy))
        return copy.deepcopy(model).eval()(*args), seen


def matrix(layer):
    """(heads, targets, sources)."""
    dense = np.zeros((layer.nodes, layer.nodes, layer.alpha.shape[1]))
    np.add.at(dense, tuple(layer.edge_index[::-1]), layer.alpha)
    return dense.transpose(2, 0, 1)
