import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from pyg_models import make, matrix, module, ring, run  # noqa: E402
from torch_geometric import nn, utils  # noqa: E402
from torch_geometric.data import Batch  # noqa: E402
from torch_geometric.transforms import ToDense  # noqa: E402

from gatviz.data.pyg_data import convert  # noqa: E402
from gatviz.models.pyg import on_pairs  # noqa: E402
from gatviz.models.pyg.model import TorchModel  # noqa: E402


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def with_queries_scaled(model, factor):
    model = copy.deepcopy(model).eval()
    for part in model.modules():
        if isinstance(part, torch.nn.MultiheadAttention):
            part.in_proj_weight.data[: part.embed_dim] *= factor
            part.in_proj_bias.data[: part.embed_dim] *= factor
    return model


@pytest.mark.parametrize("sizes", [(6,), (3, 5, 2), (2, 2)])
@pytest.mark.parametrize(
    ("conditions", "factor"), [({}, 1), ({"temperature": 0.5}, 2), ({"uniform": True}, 0)]
)
def test_gps(sizes, conditions, factor):
    conv = nn.GPSConv(4, nn.GCNConv(4, 4), heads=2)
    batch = Batch.from_data_list([ring(n, x=torch.randn(n, 4)) for n in sizes])
    trace, theirs = run(conv, batch, **conditions), with_queries_scaled(conv, factor)
    [layer] = trace.layers
    assert (layer.name, layer.dense, len(layer.alpha)) == ("attn", True, sum(n * n for n in sizes))
    assert_allclose(
        trace.output, theirs(batch.x, batch.edge_index, batch.batch).detach(), atol=1e-5
    )
    for start, end in zip(batch.ptr, batch.ptr[1:], strict=False):
        x = batch.x[start:end]
        _, own = theirs.attn(x, x, x, average_attn_weights=False)
        assert_allclose(matrix(layer)[:, start:end, start:end], own.detach(), atol=1e-6)


def test_muting_a_head_of_a_transformer_encoder():
    def forward(self, x, batch):
        padded, mask = utils.to_dense_batch(x, batch)
        return self.encoder(padded, src_key_padding_mask=~mask)[mask]

    block = torch.nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
    model = module(forward, encoder=torch.nn.TransformerEncoder(block, 2)).eval()
    batch = Batch.from_data_list([ring(n, x=torch.randn(n, 4)) for n in (3, 5)])
    trace = run(model, batch, muted=frozenset({(1, 1)}))
    assert trace.layers[1].name == "encoder.layers.1.self_attn"
    model.encoder.layers[1].self_attn.out_proj.weight.data[:, 2:] = 0
    assert_allclose(trace.output, model(batch.x, batch.batch).detach(), atol=1e-5)


@pytest.mark.parametrize("how", ["fused", "-inf", "-9e15", "module", "exp"])
def test_masked_attention_written_by_hand(how):
    def forward(self, x, adj):
        allowed = (adj.T + torch.eye(len(x))) > 0
        if how == "fused":
            return torch.nn.functional.scaled_dot_product_attention(x, x, x, allowed, scale=1.0)
        if how == "exp":
            weights = (x @ x.T).exp() * allowed
            return weights / weights.sum(1, keepdim=True) @ x
        scores = (x @ x.T).masked_fill(~allowed, -9e15 if how == "-9e15" else -torch.inf)
        return (self.softmax(scores) if how == "module" else torch.softmax(scores, 1)) @ x

    model, data = module(forward, softmax=torch.nn.Softmax(-1)), make()
    source, target = utils.add_self_loops(data.edge_index)[0]
    for conditions, factor in (({}, 1), ({"temperature": 1e3}, 1e-3), ({"uniform": True}, 0)):
        expected = np.zeros((4, 4))
        scores = (data.x[source] * data.x[target]).sum(1)
        expected[target, source] = utils.softmax(scores * factor, target)
        trace = run(model, data, **conditions)
        assert (len(trace.layers[0].alpha), trace.layers[0].dense) == (11, False)
        assert_allclose(matrix(trace.layers[0])[0], expected, atol=1e-6)
        assert_allclose(trace.output, expected @ data.x.numpy(), atol=1e-5)
    assert TorchModel(model).cannot(convert(data)) == {}


@pytest.mark.filterwarnings("ignore:Sparse invariant")  # from ToDense
@pytest.mark.parametrize("sizes", [(5,), (3,), (3, 4, 5)])
@pytest.mark.parametrize("conditions", [{}, {"temperature": 2}, {"muted": frozenset({(0, 2)})}])
def test_dense_gat_equals_the_sparse_one(sizes, conditions):
    dense, sparse = nn.DenseGATConv(5, 2, heads=3), nn.GATConv(5, 2, heads=3)
    for name, weight in dense.named_parameters():
        sparse.get_parameter(name).data.copy_(weight.view_as(sparse.get_parameter(name)))
    graphs = [ring(n) for n in sizes]
    ours, theirs = run(dense, graphs, **conditions), run(sparse, graphs, **conditions)
    assert_allclose(matrix(ours.layers[0]), matrix(theirs.layers[0]), atol=1e-6)
    assert_allclose(ours.output, theirs.output, atol=1e-5)
    padded = [ToDense(5)(graph) for graph in graphs]
    assert_array_equal(run(dense, padded, **conditions).output, ours.output)


def test_a_readout_written_by_hand():
    def forward(self, x, batch):
        padded, mask = utils.to_dense_batch(x, batch)
        return (padded[..., :1].masked_fill(~mask[..., None], -1e9).softmax(1) * padded).sum(1)

    batch = Batch.from_data_list([ring(3), ring(6)])
    [readout] = run(module(forward), batch, temperature=2).readouts
    assert_allclose(readout.alpha, utils.softmax(batch.x[:, :1] / 2, batch.batch), atol=1e-6)


def test_a_softmax_over_classes_is_not_attention_even_when_it_is_square():
    model = module(lambda self, x, e: self.conv(x, e).softmax(1), conv=nn.GATConv(5, 4))
    for data in (make(y=torch.arange(4)), make()):
        trace = run(model, data)
        assert (len(trace.layers), trace.left_out) == (1, ())


def test_what_cannot_be_placed_is_said(monkeypatch):
    def forward(self, x, edge_index):
        h = torch.cat([x.mean(0, keepdim=True), x]) if self.token else x
        return self.conv(self.attn(h, h, h)[0][-len(x) :], edge_index)

    model = module(forward, attn=torch.nn.MultiheadAttention(5, 1), conv=nn.GATConv(5, 3))
    monkeypatch.setattr(on_pairs, "MAX_PAIRS", 30)
    for model.token, n, why in ((True, 4, "cannot be matched"), (False, 6, "more than 30 pairs")):
        data = ring(n)
        trace = run(model, data)
        assert [layer.name for layer in trace.layers] == ["conv"]
        assert why in trace.left_out[0]
        assert_allclose(trace.output, model(data.x, data.edge_index).detach(), atol=1e-6)


def test_attention_on_shuffled_rows_is_left_out_until_they_are_put_back():
    order = torch.tensor([2, 0, 1, 4, 5, 3])

    def forward(self, x):
        h = x[order]
        h = self.shuffled(h, h, h)[0][order.argsort()]
        return self.restored(h, h, h)[0]

    parts = {name: torch.nn.MultiheadAttention(5, 1) for name in ("shuffled", "restored")}
    trace = run(module(forward, **parts), make(n=6), output="none")
    assert [layer.name for layer in trace.layers] == ["restored"]
    assert trace.left_out[0].startswith("Attention in shuffled")
