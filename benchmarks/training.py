"""Training on Cora against PyG: the same epochs and settings, validating after each."""

import warnings

import torch
from pyg_twin import conv_of
from torch.nn import functional

import gatviz
from benchmarks.timing import heading, interleaved, ms, row, times
from gatviz.analysis.measures import accuracy
from gatviz.core.training import FOR_WORDS

warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")
EPOCHS, RATE = 100, FOR_WORDS["dropout"]


def train_in_pyg(graph, start, x):
    torch.manual_seed(0)
    convs = torch.nn.ModuleList(conv_of(layer, RATE) for layer in start.layers)
    adam = torch.optim.Adam(
        convs.parameters(), FOR_WORDS["learning_rate"], weight_decay=FOR_WORDS["weight_decay"]
    )
    edges, y, train, validation = map(
        torch.tensor, (graph.edge_index, graph.y, graph.train_mask, graph.val_mask)
    )

    def logits():
        h = functional.dropout(x.values() if x.is_sparse_csr else x, RATE, convs.training)
        if x.is_sparse_csr:
            h = torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), h, x.shape)
        h = functional.elu(convs[0](h, edges))
        return convs[1](functional.dropout(h, RATE, convs.training), edges)

    for _ in range(EPOCHS):
        convs.train()
        adam.zero_grad()
        functional.cross_entropy(logits()[train], y[train]).backward()
        adam.step()
        convs.eval()
        with torch.inference_mode():
            score = (logits()[validation].argmax(1) == y[validation]).float().mean().item()
    return score


if __name__ == "__main__":
    graph = gatviz.load("cora")
    start = gatviz.train(graph, epochs=0)
    x = torch.tensor(start.inputs(graph).toarray())
    sparse_x = x.to_sparse_csr()
    sides = {
        "gatviz": lambda: (
            accuracy(gatviz.train(graph, epochs=EPOCHS).run(graph), graph.val_mask).value
        ),
        "PyG, dense features": lambda: train_in_pyg(graph, start, x),
        "PyG, sparse features": lambda: train_in_pyg(graph, start, sparse_x),
    }
    # Dropout draws differ, so the runs agree only roughly; the tests check exact steps without it.
    scores = {name: train() for name, train in sides.items()}
    assert max(scores.values()) - min(scores.values()) < 0.03, scores
    took = interleaved(sides, rounds=5, warm=False)
    heading(f"Cora, {EPOCHS} epochs", "Per epoch", "Ratio", "Validation accuracy")
    for name, seconds in took.items():
        row(name, ms(seconds / EPOCHS), times(seconds, took["gatviz"]), f"{scores[name]:.1%}")
