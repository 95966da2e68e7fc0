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


def linear_attention(h, j, i, lin):
    q, k = torch.nn.functional.elu(lin(h)) + 1, h.exp()
    return q @ (k.T @ h) / (q @ k.sum(0))[:, None]


def linear_attention_in_a_batch(h, j, i, lin):
    batch = torch.zeros(N, dtype=torch.long)
    summary = scatter(lin(h).relu()[:, :, None] * h[:, None], batch)
    return torch.einsum("nd,nde->ne", h.relu(), summary[batch])


def into_a_matrix(h, j, i, lin):
    matrix = torch.zeros(N, N)
    matrix[i, j] = score(h, j, i)[:, 0]
    return matrix @ lin(h)


def adjacency(h, j, i):
    matrix = h.new_zeros(N, N).index_put((i, j), torch.ones(len(i))).type_as(h)
    return matrix / matrix.sum(1, keepdim=True)


def graph_norm(h, j, i, lin):
    h, batch = h * lin(h).sigmoid(), torch.zeros(N, dtype=torch.long)
    h = h - scatter(h, batch, reduce="mean")[batch]
    return h * scatter(h * h, batch, reduce="mean").mean(1, keepdim=True).rsqrt()[batch]


def top_k(h, j, i, lin):
    scores, kept = lin(h)[:, 0].topk(5)
    return h + (h[kept] * scores.tanh()[:, None]).sum(0)


def clusters(h, j, i, lin):
    s = lin(h)[:, :3].softmax(1)
    return h + ((s.T @ adjacency(h, j, i) @ s) @ (s.T @ h)).mean(0)


def around(part, call):
    return module(lambda self, h, edges: call(self.part, h, edges), part=part)


@pytest.mark.parametrize(
    "own",
    [
        divided_late,
        over_sources,
        table,
        flat_table,
        linear_attention,
        linear_attention_in_a_batch,
        into_a_matrix,
        lambda h, j, i, _: total(score(h, j, i).sigmoid() * h[j], i),
        lambda h, j, i, _: total(score(h, j, i).relu() * h[j], i),
        lambda h, j, i, _: total(h[j] / (1 + (h[j] - h[i]).norm(dim=1, keepdim=True)), i),
        lambda h, j, i, lin: total(lin(h)[:, :1].sigmoid()[j] * h[j], i),
        lambda h, j, i, _: total(softmax(score(h, j, i), i) * score(h, j, i).tanh() * h[j], i),
        lambda h, j, i, _: h.index_add(0, i, torch.tanh(score(h, j, i)) * h[j]),
        lambda h, j, i, _: (h @ h.T).sigmoid() @ h,
        lambda h, j, i, _: h @ (h.T @ h),
        lambda h, j, i, lin: ((lin(h) @ h.T).tanh() * adjacency(h, j, i)) @ h,
        lambda h, j, i, lin: torch.einsum("ij,jd->id", (-torch.cdist(h, h)).exp(), lin(h)),
        lambda h, j, i, lin: ((h[:, None] + lin(h)).sigmoid() * h).sum(1),
        lambda h, j, i, lin: torch.einsum("nd,md,me->ne", lin(h), h, h),
        nn.ResGatedGraphConv(4, 4),
        nn.CGConv(4),
        around(nn.FAConv(4), lambda conv, h, edges: conv(h, h, edges)),
        around(nn.attention.PerformerAttention(4, 1, 4), lambda part, h, _: part(h[None])[0]),
    ],
)
def test_other_weights_are_named_once(own):
    model, data = beside_a_gat(own), ring(N, y=torch.arange(N) % 4)
    trace = gatviz.trace(data, model)
    (sentence,) = trace.left_out
    assert trace.is_partial
    assert sentence.startswith("Attention in own")


def test_weights_that_are_not_read_stop_the_verdict():
    data, model = ring(N, y=torch.arange(N) % 4), beside_a_gat(linear_attention)
    verdict = str(gatviz.assess(data, model, baselines=False))
    assert "no verdict on attention" in verdict
    assert "Attention in own" in verdict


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
        lambda h, j, i, lin: adjacency(h, j, i) @ (h * lin(h).sigmoid()),
        lambda h, j, i, lin: (lin(h) @ h.T).sigmoid(),
        lambda h, j, i, lin: h * lin(h.mean(0)).sigmoid(),
        graph_norm,
        top_k,
        clusters,
        nn.GCNConv(4, 4),
        nn.SAGEConv(4, 4, aggr=["mean", "max", "std"]),
        nn.GINConv(nn.MLP([4, N, 4])),
        nn.FiLMConv(4, 4),
        nn.EdgeConv(nn.MLP([8, 4, 4])),
        around(nn.DenseGCNConv(4, N), lambda conv, h, edges: conv(h, adjacency(h, *edges))),
        around(nn.TopKPooling(4, 1.0), lambda pool, h, edges: pool(h, edges)[0].sum(0)),
        around(nn.SAGPooling(4), lambda pool, h, edges: pool(h, edges)[0].sum(0)),
        around(nn.Linear(4, N), lambda s, h, e: nn.dense_diff_pool(h, adjacency(h, *e), s(h))[0]),
        *(
            around(norm, lambda norm, h, _: norm(h).sum(0))
            for norm in (nn.GraphNorm(4), nn.LayerNorm(4), nn.InstanceNorm(4), nn.PairNorm())
        ),
        nn.GatedGraphConv(4, 2),
        nn.TransformerConv(4, 4, beta=True),
    ],
)
def test_activations_and_weights_that_are_read_are_not_named(own):
    assert gatviz.trace(ring(N), beside_a_gat(own), output="none").left_out == ()


@pytest.mark.parametrize("norm", [nn.GraphNorm(4), torch.nn.Identity()])
@pytest.mark.parametrize("is_gated", [True, False])
def test_a_readouts_sigmoid_is_named_but_a_skip_paths_is_not(norm, is_gated):
    def forward(self, x, edge_index, batch):
        h = self.mix(self.norm(self.gat(x, edge_index)), edge_index)
        return nn.global_add_pool(h * self.gate(h).sigmoid() if is_gated else h, batch)

    parts = {"gat": nn.GATConv(5, 4), "mix": nn.TransformerConv(4, 4, beta=True)}
    model = module(forward, norm=norm, gate=nn.Linear(4, 1), **parts)
    assert gatviz.trace(ring(N, y=torch.tensor([3])), model).is_partial == is_gated
