"""Tracing a user's model against that model's own forward pass."""

import numpy as np
import torch
from torch_geometric import nn
from torch_geometric.data import Batch, Data, HeteroData

import gatviz
from benchmarks.graphs import communities
from benchmarks.timing import heading, interleaved, ms, row
from gatviz.models.resolve import as_model

WIDTH, HEADS = 64, 4


class Stack(torch.nn.Module):
    def __init__(self, make):
        super().__init__()
        self.first, self.second = make(), make()

    def forward(self, x, edge_index):
        return self.second(self.first(x, edge_index), edge_index)


class Transformer(Stack):
    def forward(self, x, edge_index, batch):
        return self.second(self.first(x, edge_index, batch), edge_index, batch)


def plain(nodes):
    graph = communities(nodes)
    return Data(torch.randn(nodes, WIDTH), torch.tensor(graph.edge_index))


def typed(nodes):
    data = HeteroData()
    data["a"].x, data["b"].x = torch.randn(2, nodes // 2, WIDTH)
    for key in (("a", "r", "b"), ("b", "s", "a"), ("a", "t", "a")):
        data[key].edge_index = torch.randint(nodes // 2, (2, nodes * 10 // 3))
    return data


def small_graphs(count, nodes):
    edges = torch.randint(nodes, (count, 2, 2 * nodes))
    graphs = [Data(torch.randn(nodes, WIDTH), e, torch.randn(2 * nodes, 4)) for e in edges]
    return Batch.from_data_list(graphs)


def cases():
    """Each name, model, data and the model's own arguments."""
    data, each = plain(50_000), WIDTH // HEADS
    for conv in (nn.GATConv, nn.GATv2Conv, nn.TransformerConv):
        model = Stack(lambda conv=conv: conv(WIDTH, each, HEADS))
        yield f"{conv.__name__}, 50,000 nodes", model, data, (data.x, data.edge_index)

    data = typed(50_000)
    inputs, types = (data.x_dict, data.edge_index_dict), data.metadata()
    for conv in (nn.HGTConv, nn.HANConv):
        model = Stack(lambda conv=conv: conv(WIDTH, WIDTH, types, HEADS))
        yield f"{conv.__name__}, 50,000 nodes", model, data, inputs
    model = Stack(lambda: nn.GATConv(WIDTH, each, HEADS, add_self_loops=False))
    yield "to_hetero, 50,000 nodes", nn.to_hetero(model, types), data, inputs

    def gps():
        return Transformer(lambda: nn.GPSConv(WIDTH, nn.GCNConv(WIDTH, WIDTH), HEADS))

    data = small_graphs(1_000, 30)
    model = nn.AttentiveFP(WIDTH, WIDTH, 1, 4, num_layers=2, num_timesteps=2)
    yield (
        "AttentiveFP, 1,000 graphs of 30",
        model,
        data,
        (data.x, data.edge_index, data.edge_attr, data.batch),
    )
    yield "GPSConv, 1,000 graphs of 30", gps(), data, (data.x, data.edge_index, data.batch)
    data = small_graphs(1, 2_000)
    yield "GPSConv, one graph of 2,000", gps(), data, (data.x, data.edge_index, data.batch)


def sides(model, data, inputs):
    graph, ours = gatviz.load(data), as_model(model.eval(), output="none")
    assert all(np.isfinite(layer.alpha).all() for layer in ours.run(graph).layers)
    return {
        "own": torch.no_grad()(lambda: model(*inputs)),
        "trace": lambda: gatviz.trace(graph, model),
        "again": lambda: ours.run(graph),
    }


if __name__ == "__main__":
    torch.manual_seed(0)
    heading("Two layers", "Its own pass", "`gatviz.trace`", "Ratio", "A rerun on the page", "Ratio")
    for name, *case in cases():
        own, *traced = interleaved(sides(*case), rounds=3, warm=False).values()
        row(name, ms(own), *(cell for t in traced for cell in (ms(t), f"**{t / own:.2f}×**")))
