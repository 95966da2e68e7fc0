"""Beside a layer that is read, other weights on neighbours are named, and nothing else is."""

import pytest

import gatviz

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from pyg_models import module, ring  # noqa: E402
from torch_geometric import nn  # noqa: E402
from torch_geometric.utils import scatter, softmax  # noqa: E402

N = 12
TABLE = (torch.arange(N)[:, None] + torch.tensor([1, 2, 5])) % N


def beside_a_gat(own):
    torch.manual_seed(0)
    if not isinstance(own, torch.nn.Module):
        function = own
        own = module(lambda self, h, edges: function(h, *edges, self.lin), lin=nn.Linear(4, 4))
    forward = lambda self, x, edge_index: self.own(self.gat(x, edge_index), edge_index)  # noqa: E731
    return module(forward, gat=nn.GATConv(5, 4), own=own)


def score(h, j, i):
    return (h[j] * h[i]).sum(-1, keepdim=True)


def total(messages, i):
    return scatter(messages, i, 0, N)


def divided_late(h, j, i, _):
    weights = score(h, j, i).exp()
    return total(weights * h[j], i) / total(weights, i)


def over_sources(h, j, i, _):
    weights = score(h, j, i).exp()
    return total(weights / total(weights, j)[j] * h[j], i)


def table(h, *_):
    alpha = (h[TABLE] * h[:, None]).sum(-1).softmax(1)
    return (alpha[..., None] * h[TABLE]).sum(1)


def flat_table(h, *_):
    near = h[TABLE.flatten()].view(N, 3, 4)
    alpha = torch.softmax(torch.einsum("nd,nkd->nk", h, near), dim=-1)
    return torch.einsum("nk,nkd->nd", alpha, near)


def masked_by_hand(h, j, i, _):
    weights = score(h, j, i).exp() * torch.ones(len(i), 1)
    return total(weights / total(weights, i)[i] * h[j], i)


def swish(h, j, i, lin):
    hidden = lin(h[j])
    return total(hidden * hidden.sigmoid(), i)


def experts(h, j, i, lin):
    h = total(h[j], i)
    return (lin(h)[:, :2].softmax(1)[..., None] * torch.stack([h, -h], 1)).sum(1)


@pytest.mark.parametrize(
    ("own", "word"),
    [
        (divided_late, "exp"),
        (over_sources, "exp"),
        (table, "table"),
        (flat_table, "table"),
        (lambda h, j, i, _: total(score(h, j, i).sigmoid() * h[j], i), "sigmoid"),
        (lambda h, j, i, _: h.index_add(0, i, torch.tanh(score(h, j, i)) * h[j]), "tanh"),
        (nn.ResGatedGraphConv(4, 4), "sigmoid"),
        (nn.CGConv(4), "sigmoid"),
        (nn.FAConv(4), None),
    ],
)
def test_other_weights_are_named_once_and_stop_the_verdict(own, word):
    if word is None:
        own = module(lambda self, h, edges: self.fa(h, h, edges), fa=own)
    model, data = beside_a_gat(own), ring(N, y=torch.arange(N) % 4)
    trace = gatviz.trace(data, model)
    (sentence,) = trace.left_out
    assert trace.is_partial
    assert sentence.startswith("Attention in own")
    assert (word or "no softmax") in sentence
    assert sentence in str(gatviz.assess(data, model, baselines=False))


@pytest.mark.parametrize(
    "own",
    [
        masked_by_hand,
        swish,
        experts,
        lambda h, j, i, _: total(softmax(score(h, j, i).sigmoid(), i) * h[j], i),
        lambda h, j, i, lin: total(lin(lin(h[j]).sigmoid()) * h[i], i),
        lambda h, j, i, lin: total(lin(h[j]).tanh() * torch.ones(len(i), 1), i),
        lambda h, j, i, lin: total((h * lin(h).sigmoid())[j], i),
        lambda h, j, i, _: score(h, j, i).sigmoid(),
        nn.GCNConv(4, 4),
        nn.GatedGraphConv(4, 2),
        nn.TransformerConv(4, 4, beta=True),
    ],
)
def test_activations_and_weights_that_are_read_are_not_named(own):
    assert gatviz.trace(ring(N), beside_a_gat(own)).left_out == ()


@pytest.mark.parametrize("norm", [nn.GraphNorm(4), torch.nn.Identity()])
@pytest.mark.parametrize("is_gated", [True, False])
def test_a_readouts_sigmoid_is_named_but_a_skip_paths_is_not(norm, is_gated):
    def forward(self, x, edge_index, batch):
        h = self.mix(self.norm(self.gat(x, edge_index)), edge_index)
        return nn.global_add_pool(h * self.gate(h).sigmoid() if is_gated else h, batch)

    parts = {"gat": nn.GATConv(5, 4), "mix": nn.TransformerConv(4, 4, beta=True)}
    model = module(forward, norm=norm, gate=nn.Linear(4, 1), **parts)
    assert gatviz.trace(ring(N, y=torch.tensor([3])), model).is_partial == is_gated
