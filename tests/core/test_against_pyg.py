import numpy as np
import pytest
from samples import dense_alpha, in_float64, random_graph

from gatviz.core.adam import Adam
from gatviz.core.loss import cross_entropy
from gatviz.core.trace import LayerTrace

torch = pytest.importorskip("torch", reason="needs torch")
pytest.importorskip("torch_geometric", reason="needs PyTorch Geometric")
from pyg_twin import Twin, conv_of  # noqa: E402

pytestmark = [
    pytest.mark.parametrize("kind", ["gat", "gatv2"]),
    pytest.mark.parametrize("seed", range(2)),
    pytest.mark.parametrize("skip", [False, True]),
]


def both(kind, seed, skip):
    graph = random_graph(n=20, edges=70, seed=seed)
    network = in_float64(graph, kind=kind, layers=3, heads=3, hidden=4, seed=seed, skip=skip)
    return graph, network, Twin(network), (torch.tensor(graph.x), torch.tensor(graph.edge_index))


def gradients(network, graph):
    logits, backward = network.differentiate([graph.edges] * 3, graph.x)
    return backward(cross_entropy(logits, graph.y)[1])


def pyg_backward(twin, inputs, graph):
    twin.zero_grad()
    torch.nn.functional.cross_entropy(twin(*inputs)[0], torch.tensor(graph.y)).backward()
    for conv in twin.convs:
        for name, parameter in conv.named_parameters():
            if name.startswith("lin") and name.endswith("bias"):  # the paper has none
                parameter.grad = None


def test_values(kind, seed, skip):
    graph, network, twin, inputs = both(kind, seed, skip)
    trace, (logits, attention) = network.run(graph, x=graph.x), twin(*inputs)
    np.testing.assert_allclose(trace.logits, logits.detach(), atol=1e-10)
    for ours, (edges, alpha) in zip(trace.layers, attention, strict=True):
        theirs = LayerTrace(edges.numpy(), alpha.detach().numpy(), graph.n)
        assert ours.alpha.shape == theirs.alpha.shape
        np.testing.assert_allclose(dense_alpha(ours, 20), dense_alpha(theirs, 20), atol=1e-10)


def test_gradients(kind, seed, skip):
    graph, network, twin, inputs = both(kind, seed, skip)
    pyg_backward(twin, inputs, graph)
    for layer, ours, conv in zip(
        network.layers, gradients(network, graph), twin.convs, strict=True
    ):
        in_pyg_s_layout = conv_of(type(layer)(layer.scorer, *ours)).state_dict()
        for name, parameter in conv.named_parameters():
            if parameter.grad is not None:
                np.testing.assert_allclose(in_pyg_s_layout[name], parameter.grad, atol=1e-10)


def test_five_steps_of_adam(kind, seed, skip):
    graph, network, twin, inputs = both(kind, seed, skip)
    ours, theirs = (
        Adam(network, 0.01, 5e-4),
        torch.optim.Adam(twin.parameters(), 0.01, weight_decay=5e-4),
    )
    for _ in range(5):
        network = ours.step(network, gradients(network, graph))
        pyg_backward(twin, inputs, graph)
        theirs.step()
    logits = network.run(graph, x=graph.x).logits
    np.testing.assert_allclose(logits, twin(*inputs)[0].detach(), atol=1e-7)
