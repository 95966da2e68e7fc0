"""Training against PyG: the same epochs and settings, validating after each."""

import warnings

import torch
from pyg_twin import conv_of
from torch.nn import functional

import gatviz
from benchmarks.graphs import communities
from benchmarks.timing import heading, interleaved, ms, row, times
from gatviz.core.arrays import dense
from gatviz.core.split import split_of
from gatviz.core.training import FOR_COLUMNS, FOR_WORDS

warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")

# Each graph with its epochs. On all but the first, training reads nearly every edge.
GRAPHS = {
    "Cora": (lambda: gatviz.load("cora"), 60),
    "Minesweeper": (lambda: gatviz.load("minesweeper"), 25),
    "400 nodes of degree 6, 64 features": (lambda: communities(400, 6), 100),
    "2,500 nodes of degree 12, 64 features": (lambda: communities(2_500, 12), 40),
    "7,000 nodes of degree 24, 64 features": (lambda: communities(7_000, 24), 12),
}


def train_in_pyg(graph, start, x, epochs):
    settings = FOR_WORDS if start.scaling.then == "shares" else FOR_COLUMNS
    rate = settings["dropout"]
    torch.manual_seed(0)
    convs = torch.nn.ModuleList(conv_of(layer, rate) for layer in start.layers)
    adam = torch.optim.Adam(
        convs.parameters(), settings["learning_rate"], weight_decay=settings["weight_decay"]
    )
    edges, y, train, validation = map(
        torch.tensor, (graph.edge_index, graph.y, *split_of(graph)[:2])
    )

    def logits():
        h = functional.dropout(x.values() if x.is_sparse_csr else x, rate, convs.training)
        if x.is_sparse_csr:
            h = torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), h, x.shape)
        h = functional.elu(convs[0](h, edges))
        return convs[1](functional.dropout(h, rate, convs.training), edges)

    for _ in range(epochs):
        convs.train()
        adam.zero_grad()
        functional.cross_entropy(logits()[train], y[train]).backward()
        adam.step()
        convs.eval()
        with torch.inference_mode():
            score = (logits()[validation].argmax(1) == y[validation]).float().mean().item()
    return score


def train_in_gatviz(graph, epochs):
    validation = split_of(graph).validation
    predicted = gatviz.train(graph, epochs=epochs).run(graph).predicted
    return (predicted == graph.y)[validation].mean()


def compare(title, graph, epochs):
    start = gatviz.train(graph, epochs=0)
    x = torch.tensor(dense(start.inputs(graph)))
    sides = {
        "gatviz": lambda: train_in_gatviz(graph, epochs),
        "PyG, dense features": lambda: train_in_pyg(graph, start, x, epochs),
    }
    if start.scaling.then == "shares":
        sparse_x = x.to_sparse_csr()
        sides["PyG, sparse features"] = lambda: train_in_pyg(graph, start, sparse_x, epochs)
    # Dropout draws differ, so the runs agree only roughly; the tests check exact steps without it.
    scores = {name: train() for name, train in sides.items()}
    assert max(scores.values()) - min(scores.values()) < 0.03, scores
    took = interleaved(sides, rounds=3, warm=False)
    heading(f"{title}: {epochs} epochs", "Per epoch", "Ratio", "Validation accuracy")
    for name, seconds in took.items():
        row(name, ms(seconds / epochs), times(seconds, took["gatviz"]), f"{scores[name]:.1%}")


if __name__ == "__main__":
    for title, (make, epochs) in GRAPHS.items():
        compare(title, make(), epochs)
