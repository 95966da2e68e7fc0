import copy
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gatviz.core import batches
from gatviz.core.errors import InputError

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from pyg_models import films, make, module, ring, run, spied  # noqa: E402
from torch_geometric import EdgeIndex, nn, utils  # noqa: E402
from torch_geometric.data import Batch  # noqa: E402

from gatviz.data.pyg_data import convert  # noqa: E402
from gatviz.models.pyg.model import TorchModel  # noqa: E402


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


CONTROLS = pytest.mark.parametrize(
    ("conditions", "spying"),
    [
        ({}, {}),
        ({"temperature": 0.25}, {"scale": 4}),
        ({"uniform": True}, {"scale": 0}),
        ({"muted": frozenset((k, 0) for k in range(-2, 3))}, {"mute": 0}),
    ],
    ids=["as trained", "temperature", "uniform", "muted"],
)
LAYERS = {
    "Transformer": (lambda: nn.TransformerConv(5, 3, 2, edge_dim=2), ["edge_attr"]),
    "AGNN": (nn.AGNNConv, []),
    "SuperGAT": (lambda: nn.SuperGATConv(5, 3, 2), []),
    "General": (lambda: nn.GeneralConv(5, 3, heads=2, attention=True), []),
    "GEN": (lambda: nn.GENConv(5, 5), []),
    "HEAT": (lambda: nn.HEATConv(5, 3, 1, 3, 2, 2, 2, 2), ["node_type", "edge_type", "edge_attr"]),
    "RGAT": (lambda: nn.RGATConv(5, 3, 3, heads=2), ["edge_type"]),
    "PointTransformer": (lambda: nn.PointTransformerConv(5, 3), []),
}


@CONTROLS
@pytest.mark.parametrize("name", LAYERS)
def test_alpha_and_output_equal_a_spys(name, conditions, spying):
    build, more = LAYERS[name]
    data = make(edge_attr=torch.randn(7, 2), edge_type=torch.arange(7) % 3, pos=torch.randn(4, 3))
    data.node_type = torch.zeros(4, dtype=torch.long)
    names = ["x", *["pos"] * (name == "PointTransformer"), "edge_index", *more]
    conv = build()
    if "edge_attr" not in more:
        del data.edge_attr
    if name == "RGAT":
        torch.nn.init.normal_(conv.weight)
    output, [(targets, alpha)] = spied(conv, *(data[key] for key in names), **spying)
    trace = run(conv, data, **conditions)
    [layer] = trace.layers
    assert_array_equal(layer.edge_index[:, :7], data.edge_index)
    assert_array_equal(layer.edge_index[1], targets)
    assert_allclose(layer.alpha, alpha, atol=1e-6)
    assert_allclose(trace.output, output, atol=1e-5)


def test_unlike_layers_are_all_shown_under_their_own_names():
    def forward(self, x, edge_index):
        return self.far(x, edge_index) + self.near[0](x, edge_index)

    near = torch.nn.ModuleList([nn.GATConv(5, 3)])
    model, data = module(forward, far=nn.TransformerConv(5, 3), near=near), make()
    trace = run(model, data, uniform=True)
    assert [layer.name for layer in trace.layers] == ["far", "near.0"]
    assert_allclose(trace.output, spied(model, data.x, data.edge_index, scale=0)[0], atol=1e-6)
    assert_array_equal(run(model, data).output, model(data.x, data.edge_index).detach())


def normalise(scores, targets):
    return utils.softmax(scores, targets)


def by_hand(scores, targets):
    weights = scores.exp()
    return weights / utils.scatter(weights, targets)[targets]


@pytest.mark.parametrize("weigh", [normalise, by_hand])
@pytest.mark.parametrize("where", ["message", "forward"])
def test_a_users_own_layer(weigh, where):
    class Own(nn.MessagePassing):
        def forward(self, x, edge_index):
            alpha = None
            if where == "forward":
                alpha = weigh(x[edge_index[0], :1], edge_index[1])
            return self.propagate(edge_index, x=x, alpha=alpha)

        def message(self, x_j, index, alpha):
            return x_j * (weigh(x_j[:, :1], index) if alpha is None else alpha)

    data = make()
    source, target = data.edge_index
    expected = utils.softmax(data.x[source, :1] / 3, target)
    trace = run(Own(), data, temperature=3)
    assert_array_equal(trace.layers[0].edge_index, data.edge_index)
    assert_allclose(trace.layers[0].alpha, expected, atol=1e-6)
    assert_allclose(trace.output, utils.scatter(expected * data.x[source], target), atol=1e-6)


def test_what_cannot_be_placed_is_said():
    def forward(self, x, edge_index):
        outgoing = utils.softmax(x[edge_index[1]], edge_index[0])
        return self.conv(self.linear(x[None])[0], edge_index) + outgoing.sum()

    model = module(forward, conv=nn.GATConv(5, 3), linear=nn.attention.PerformerAttention(5, 1))
    trace = run(model, make(edge_attr=torch.randn(7, 2)), output="none")
    assert len(trace.layers) == 1
    words = [
        "not over the edges into",
        "linear (PerformerAttention)",
        "ignores the data's edge_attr",
    ]
    assert all(word in line for word, line in zip(words, trace.left_out, strict=True))


def test_a_plain_module_whose_edges_have_any_name():
    data = make()
    trace = run(module(lambda self, x, e: normalise(x[e[0], 0], e[1])), data)
    assert_array_equal(trace.layers[0].edge_index, data.edge_index)


@pytest.mark.filterwarnings("ignore:Sparse invariant")
def test_scripted_and_sparse_attention_is_said_to_be_left_out():
    def forward(self, x, e):
        alpha = torch.sparse.softmax(torch.sparse_coo_tensor(e, x[e[0], 0], (4, 4)), 0)
        return self.conv(self.encoder(torch.sparse.mm(alpha, x)), e)

    encoder = torch.jit.script(torch.nn.TransformerEncoderLayer(5, 1, 4))
    model = module(forward, conv=nn.GATConv(5, 3), encoder=encoder)
    sparse, scripted = run(model, make(), output="none").left_out
    assert "cannot read sparse_softmax" in sparse
    assert "encoder is neither shown nor changed: TorchScript" in scripted


def test_one_softmax_over_all_edges_is_named_as_the_fault():
    class OverAll(nn.MessagePassing):  # PyG caches a layer's code by its name
        def forward(self, x, edge_index):
            return self.propagate(edge_index, x=x)

        def message(self, x_j):
            return x_j * x_j.softmax(0)

    with pytest.raises(InputError, match="one softmax over all edges"):
        run(OverAll(), make())


def test_a_sorted_edge_index():
    conv, data = nn.TransformerConv(5, 3), make()
    data.edge_index = utils.sort_edge_index(data.edge_index, sort_by_row=False)
    trace = run(conv, data, lambda conv, d: conv(d.x, EdgeIndex(d.edge_index, sort_order="col")))
    assert_allclose(trace.layers[0].alpha, run(conv, data).layers[0].alpha, atol=1e-6)


@CONTROLS
@pytest.mark.parametrize("sizes", [(4, 5), (1,)])
def test_attentive_fp(conditions, spying, sizes):
    model = nn.AttentiveFP(5, 6, 1, edge_dim=2, num_layers=2, num_timesteps=2)
    graphs = [ring(n, edge_attr=torch.randn(2 * n, 2), y=torch.randn(1, 1)) for n in sizes]
    batch = Batch.from_data_list(graphs)
    output, seen = spied(model, batch.x, batch.edge_index, batch.edge_attr, batch.batch, **spying)
    trace = run(model, graphs, **conditions)
    names = [part.name for part in (*trace.layers, *trace.readouts)]
    assert (names, trace.left_out) == (["gate_conv", "atom_convs.0", "mol_conv", "mol_conv"], ())
    for part, (_, alpha) in zip((*trace.layers, *trace.readouts), seen, strict=True):
        assert_allclose(part.alpha, alpha, atol=1e-6)
    assert (trace.task, trace.per_graph) == ("values", True)
    assert_allclose(trace.output, output, atol=1e-6)
    assert_allclose(trace.prediction.error, (output - batch.y).abs()[:, 0], atol=1e-6)


@CONTROLS
def test_attentional_aggregation(conditions, spying):
    def forward(self, x, edge_index, batch):
        return self.pool(self.conv(x, edge_index), batch)

    pool = nn.AttentionalAggregation(torch.nn.Linear(2, 1))
    model = module(forward, conv=nn.GCNConv(5, 2), pool=pool)
    batch = Batch.from_data_list([ring(3), ring(5)])
    output, [(_, alpha)] = spied(model, batch.x, batch.edge_index, batch.batch, **spying)
    trace = run(model, batch, **conditions)
    assert (trace.layers, len(trace.to_frame())) == ((), 0)
    assert_allclose(trace.readouts[0].alpha, alpha, atol=1e-6)
    assert_allclose(trace.output, output, atol=1e-6)


@pytest.mark.parametrize("style", ["trimmed", "bipartite"])
def test_a_sampled_mini_batch(style):
    def forward(self, x, edge_index):
        h = self.a(x, edge_index)
        return self.b(h[:4] if style == "trimmed" else (h, h[:2]), edge_index[:, :3])[:2]

    model = module(forward, a=nn.GATConv(5, 4), b=nn.GATConv(4, 3))
    data = make([[2, 3, 3, 4, 5], [0, 0, 1, 2, 3]], 6, n_id=torch.arange(6) * 7 + 1, batch_size=2)
    data.y = torch.arange(6) % 3
    output, seen = spied(model, data.x, data.edge_index)
    trace = run(model, data)
    assert_allclose(trace.layers[1].alpha, seen[1][1])
    assert trace.to_frame().query("layer == 1").source.tolist()[:3] == ["15", "22", "22"]
    assert trace.predicted.tolist() == [*output.argmax(1).tolist(), -1, -1, -1, -1]


@cache
def typed_model(kind):
    """Built once, which is slow, and run once to size its lazy layers."""
    torch.manual_seed(0)
    data = films()
    model = lazy_typed_model(kind, data.metadata())
    model(data.x_dict, data.edge_index_dict)
    return model


def lazy_typed_model(kind, metadata):
    def forward(self, x_dict, edge_index_dict):
        return self.b(self.a(x_dict, edge_index_dict), edge_index_dict)

    def gat(width):
        return nn.GATConv((-1, -1), width, 2, concat=False, add_self_loops=False)

    if kind == "to_hetero":
        plain = lambda self, x, edge_index: self.b(self.a(x, edge_index), edge_index)  # noqa: E731
        return nn.to_hetero(module(plain, a=gat(4), b=gat(3)), metadata)
    build = {
        "HeteroConv": lambda width: nn.HeteroConv({key: gat(width) for key in metadata[1]}),
        "HAN": lambda width: nn.HANConv(-1, width, metadata, heads=width - 1 if width < 3 else 1),
        "HGT": lambda width: nn.HGTConv(-1, width, metadata, heads=2 if width == 4 else 1),
    }[kind]
    return module(forward, a=build(4), b=build(3))


TYPED = pytest.mark.parametrize("kind", ["to_hetero", "HeteroConv", "HAN", "HGT"])
spaces_in_names = pytest.mark.filterwarnings("ignore:.*(invalid characters|letters, numbers)")


@spaces_in_names
@CONTROLS
@TYPED
def test_typed_layers(kind, conditions, spying):
    data, model = films(), typed_model(kind)
    if kind == "HAN" and "scale" in spying:  # the spy does not reach the relations' softmax
        spied_model = copy.deepcopy(model)
        for conv in (spied_model.a, spied_model.b):
            conv.q.data *= spying["scale"]
    else:
        spied_model = model
    output, seen = spied(spied_model, data.x_dict, data.edge_index_dict, **spying)
    trace = run(model, data, **conditions)
    assert ([layer.name for layer in trace.layers], trace.left_out) == (["a", "b"], ())
    alphas = np.concatenate([layer.alpha.ravel() for layer in trace.layers])
    assert_allclose(alphas, np.concatenate([alpha.ravel() for _, alpha in seen]), atol=1e-6)
    assert_allclose(trace.output, output["film"], atol=1e-5)
    assert trace.rows.tolist() == [5, 6, 7, 8]
    assert trace.layers[0].per_relation == (kind != "HGT")
    frame = trace.to_frame().query("layer == 1 and head == 0")
    for key, rows in frame.groupby(["source_type", "relation", "target_type"]):
        assert_array_equal(rows[["source", "target"]].astype(int).T, data[key].edge_index)
    over = ["target_type", "target", *["relation"] * (kind != "HGT")]
    assert_allclose(frame.groupby(over).alpha.sum(), 1, atol=1e-5)


@spaces_in_names
def test_hans_weight_for_each_relation():
    data = films()
    conv = nn.HANConv({"actor": 3, "film": 6}, 3, data.metadata())
    _, own = conv(data.x_dict, data.edge_index_dict, return_semantic_attention_weights=True)
    weights = run(conv, data).layers[0].relation_weight
    assert_allclose(weights[[0, 2, 3]], own["film"].detach(), atol=1e-6)
    assert weights[1] == 1


@spaces_in_names
@pytest.mark.parametrize("kind", ["to_hetero", "HeteroConv", "HGT"])
def test_cuts_copies_and_batches_of_a_typed_graph(kind):
    data, model = films(), typed_model(kind)
    ours, graph, cut = TorchModel(model), convert(data), data.clone()
    for store in cut.edge_stores[:3]:
        store.edge_index = store.edge_index[:, store.edge_index.sum(0) > 0]
    expected = model(cut.x_dict, cut.edge_index_dict)["film"].detach()
    assert_allclose(ours.run(graph.without_edges([(0, 5)])).output, expected, atol=1e-5)
    assert ours.cannot(graph) == {}

    kept = np.sort(graph.edge_index, axis=0).T != [0, 5]
    copies = batches.copies(graph, [np.ones(len(kept), bool), kept.any(axis=1)])
    assert_allclose(ours.predict(copies).output[14:], expected, atol=1e-5)
    assert_allclose(ours.run(batches.member(convert([data, cut]), 1)).output, expected, atol=1e-5)
    part = batches.subgraph(graph, [8, 4, 3, 2, 1, 0, 5, 6, 7])
    whole = ours.predict(graph).output
    assert_allclose(ours.run(part).prediction.output[0], whole[8], atol=1e-5)


@CONTROLS
def test_rgat_within_each_relation(conditions, spying):
    conv = nn.RGATConv(5, 3, 3, heads=2, attention_mechanism="within-relation")
    data = ring(4, edge_type=torch.tensor([0, 0, 1, 2, 0, 1, 1, 2]), relation_names=list("pqr"))
    output, seen = spied(conv, data.x, data.edge_index, data.edge_type, **spying)
    trace = run(conv, data, **conditions)
    [layer] = trace.layers
    assert layer.per_relation
    assert "".join(trace.to_frame().relation[:8]) == "pppqqqrr"
    assert_array_equal(layer.edge_index, data.edge_index[:, data.edge_type.argsort(stable=True)])
    assert_allclose(layer.alpha, np.vstack([alpha for _, alpha in seen]), atol=1e-6)
    assert_allclose(trace.output, output, atol=1e-5)
