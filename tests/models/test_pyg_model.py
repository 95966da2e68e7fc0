import copy
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from gatviz.core import batches
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.core.trace import Conditions

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from pyg_models import SEVEN, make, module, ring, run  # noqa: E402
from torch_geometric import nn  # noqa: E402
from torch_geometric.data import Batch  # noqa: E402
from torch_geometric.transforms import ToSparseTensor  # noqa: E402

from gatviz.data.pyg_data import convert  # noqa: E402
from gatviz.models.pyg.model import TorchModel  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:Sparse (CSR|invariant):UserWarning")
both_convs = pytest.mark.parametrize("conv", [nn.GATConv, nn.GATv2Conv])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def two_layers(conv=nn.GATConv, **options):
    def forward(self, x, edge_index, edge_attr=None):
        return self.b(self.a(x, edge_index, edge_attr).relu(), edge_index, edge_attr)

    return module(forward, a=conv(5, 4, 2, **options), b=conv(8, 3, 2, concat=False, **options))


def pyg_own(model, *args, **kwargs):
    """The output, and what each call returns under return_attention_weights=True."""
    model, layers = copy.deepcopy(model).eval(), []

    def again(conv, args, kwargs, _):
        layers.append(conv.forward(*args, **kwargs, return_attention_weights=True)[1])

    for part in model.modules():
        if isinstance(part, nn.GATConv | nn.GATv2Conv):
            part.register_forward_hook(again, with_kwargs=True)
    with torch.no_grad():
        return model(*args, **kwargs), layers


def assert_same(trace, expected):
    output, layers = expected
    for layer, (edge_index, alpha) in zip(trace.layers, layers, strict=True):
        assert_array_equal(layer.edge_index, edge_index)
        assert_allclose(layer.alpha, alpha, atol=1e-5)
    assert_allclose(trace.logits, output, atol=1e-5)


def row_sums(layer):
    sums = np.zeros((layer.edge_index.max() + 1, layer.alpha.shape[1]))
    np.add.at(sums, layer.edge_index[1], layer.alpha)
    return sums[np.unique(layer.edge_index[1])]


def scaled(model, factor):
    model = copy.deepcopy(model)
    for name, parameter in model.named_parameters():
        if name.rpartition(".")[2].startswith("att"):
            parameter.data *= factor
    return model


@both_convs
@pytest.mark.parametrize(
    ("edges", "options", "weights"),
    [
        pytest.param(SEVEN, {}, 11, id="7 edges and 4 nodes"),
        pytest.param([[2, 0, 1], [2, 1, 0]], {}, 6, id="self-loop first"),
        pytest.param([[0, 0, 2], [1, 1, 1]], {}, 7, id="edge twice"),
        pytest.param([[0, 0, 2], [1, 2, 1]], {"add_self_loops": False}, 3, id="empty rows"),
        pytest.param([], {"add_self_loops": False}, 0, id="no edges"),
        pytest.param(SEVEN, {"dropout": 0.6}, 11, id="training mode"),
        pytest.param(SEVEN, {"residual": True}, 11, id="residual"),
    ],
)
def test_alpha_is_pygs_own(conv, edges, options, weights):
    model, data = two_layers(conv, **options).train(), make(edges)
    trace = run(model, data)
    assert_same(trace, pyg_own(model, data.x, data.edge_index))
    assert trace.layers[0].alpha.shape == (weights, 2)
    if weights:
        assert_allclose(row_sums(trace.layers[0]), 1, atol=1e-5)
    assert run(model, data, temperature=0.5).layers[0].alpha.shape == (weights, 2)


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=15),
    st.sampled_from([nn.GATConv, nn.GATv2Conv]),
    st.floats(0.2, 50),
    st.booleans(),
)
def test_temperature_equals_dividing_the_attention_vectors(pairs, conv, temperature, loops):
    torch.manual_seed(0)
    data = make(np.transpose(pairs), 5, edge_attr=torch.randn(len(pairs), 2))
    model = two_layers(conv, edge_dim=2, add_self_loops=loops)
    expected = pyg_own(scaled(model, 1 / temperature), data.x, data.edge_index, data.edge_attr)
    assert_same(run(model, data, temperature=temperature), expected)


@both_convs
@pytest.mark.parametrize("temperature", [5e-324, 1e-40, 1e300, float("inf")])
def test_extreme_temperatures_stay_finite(conv, temperature):
    trace = run(two_layers(conv), make(), temperature=temperature)
    assert_allclose(row_sums(trace.layers[1]), 1, atol=1e-5)
    assert np.isfinite(trace.logits).all()


def test_high_temperature_revives_weights_that_underflow():
    model, data = two_layers(), make()
    sharp = scaled(model, 1000)
    assert (run(sharp, data).layers[0].alpha == 0).any()
    assert_same(run(sharp, data, temperature=1000), pyg_own(model, data.x, data.edge_index))


@both_convs
def test_uniform_equals_zero_attention_vectors(conv):
    model, data = two_layers(conv, edge_dim=2), make(edge_attr=torch.randn(7, 2))
    expected = pyg_own(scaled(model, 0), data.x, data.edge_index, data.edge_attr)
    assert_same(run(model, data, uniform=True), expected)


@both_convs
def test_muting_one_call_of_a_layer_called_twice(conv):
    def forward(self, x, edge_index):
        return self.conv(self.conv(x, edge_index), edge_index)

    model, data = module(forward, conv=conv(6, 3, 2)), make(x=torch.randn(4, 6))
    assert_same(run(model, data), pyg_own(model, data.x, data.edge_index))
    trace = run(model, data, muted=frozenset({(0, 1)}))
    hidden = model.conv(data.x, data.edge_index)
    hidden[:, 3:] = model.conv.bias[3:]
    assert_allclose(trace.logits, model.conv(hidden, data.edge_index).detach(), atol=1e-5)
    assert_allclose(row_sums(trace.layers[0]), 1, atol=1e-5)


@pytest.mark.parametrize(
    "options",
    [{}, {"v2": True}, {"edge_dim": 2}, {"jk": "lstm", "norm": "batch_norm", "dropout": 0.6}],
)
def test_models_gat(options):
    model, data = nn.models.GAT(5, 8, 3, 3, heads=2, **options), make(edge_attr=torch.randn(7, 2))
    edge_attr = data.edge_attr if "edge_dim" in options else None
    assert_same(run(model, data), pyg_own(model, data.x, data.edge_index, edge_attr=edge_attr))


def test_sequential_with_lazy_layers_is_left_as_it_was():
    layers = [(nn.GATConv(-1, 4), "x, e -> x"), torch.nn.ELU(), (nn.GATv2Conv(4, 3), "x, e -> x")]
    model, data, state = nn.Sequential("x, e", layers), make(), random.getstate()
    assert len(run(model, data).layers) == 2
    assert torch.nn.parameter.is_lazy(model[0].lin.weight)
    assert random.getstate() == state
    model(data.x, data.edge_index)
    assert_same(run(model, data), pyg_own(model, data.x, data.edge_index))


@pytest.mark.parametrize("generated", [True, False])
def test_sequential_with_a_readout(generated):
    layers = [(nn.GATConv(5, 3), "x, edge_index -> x"), (nn.global_mean_pool, "x, batch -> x")]
    model = nn.Sequential("x, edge_index, batch", layers)
    batch = Batch.from_data_list([ring(3), ring(4)])
    expected = pyg_own(model, batch.x, batch.edge_index, batch.batch)
    if generated:
        # PyG generates a forward only if it can import the module that built the model.
        model._caller_module = "torch"
        with mock.patch.object(nn.Sequential, "forward", nn.Sequential.forward):
            model._set_jittable_template(raise_on_error=True)
    assert_same(run(model, batch), expected)


def test_signatures():
    conv, data = nn.GATConv(5, 3, edge_dim=2), make(edge_attr=torch.randn(7, 2), gain=torch.ones(4))
    expected = pyg_own(conv, data.x, data.edge_index, data.edge_attr)
    for forward in (
        lambda self, data: self.conv(data.x, data.edge_index, data.edge_attr),
        lambda self, batch, flag=False: self.conv(batch.x, batch.edge_index, batch.edge_attr),
        lambda self, h, adj, edge_features: self.conv(h, adj, edge_features),
        lambda self, x, e, edge_features=None: self.conv(x, e, edge_features),
        lambda self, x, e, edge_weight=None: self.conv(x, e, edge_weight),
        lambda self, x, e, **kwargs: self.conv(x, e, **kwargs),
        lambda self, edge_index, x, *, edge_attr: self.conv(x, edge_index, edge_attr),
        lambda self, x, e, edge_attr, gain, batch: self.conv(x * gain[batch, None], e, edge_attr),
    ):
        assert_same(run(module(forward, conv=conv), data), expected)
    assert_same(run(conv, data), expected)


def test_edge_features_are_never_left_out_in_silence():
    model, weighted = nn.GAT(5, 3, 1, edge_dim=1), make(edge_weight=torch.rand(7))
    expected = pyg_own(model, weighted.x, weighted.edge_index, edge_attr=weighted.edge_weight)
    assert_same(run(model, weighted), expected)
    odd = module(lambda self, x, e, bonds=None: self.conv(x, e, bonds), conv=model.convs[0])
    for asked in ((model, make()), (odd, weighted)):
        with pytest.raises(InputError, match="no edge features reached them"):
            run(*asked)

    def own_lengths(self, x, e, edge_mask=1.0):
        return self.conv(x, e, (x[e[0], :1] - x[e[1], :1]).abs() * edge_mask)

    own = module(own_lengths, conv=model.convs[0])
    assert_same(run(own, weighted), pyg_own(own, weighted.x, weighted.edge_index))
    without = run(model, weighted, lambda model, data: model(data.x, data.edge_index))
    assert_same(without, pyg_own(model, weighted.x, weighted.edge_index))


def test_call_is_suggested_and_used():
    model = module(
        lambda self, x, edge_index, k: self.conv(k * x, edge_index), conv=nn.GATConv(5, 3)
    )
    data = make()
    for broken in (model, nn.GATConv(9, 3)):
        with pytest.raises(InputError, match="call=") as error:
            run(broken, data)
        assert "\n" not in str(error.value)
    trace = run(model, data, lambda model, data: model(data.x, data.edge_index, 2))
    assert_same(trace, pyg_own(model, data.x, data.edge_index, 2))
    with pytest.raises(InputError, match="model that it is handed"):
        run(model, data, lambda _, data: model(data.x, data.edge_index, 2))


def test_an_awkward_model_and_its_data_come_back_untouched():
    def forward(self, x, edge_index):
        with self.lock:
            self.calls += 1
            self.kept.append(self.step(x.mul_(2), edge_index))
            edge_index.zero_()
            return self.kept[-1] + 0 * torch.rand(1)

    model = module(forward, conv=nn.GATConv(5, 3, dropout=0.6), lock=threading.Lock(), kept=[])
    model.step = lambda x, edge_index: model.conv(x, edge_index)
    model.register_buffer("calls", torch.zeros(1))
    model.conv.register_forward_hook(lambda _, __, output: output + 1)
    model(**make().to_dict())
    data = make()
    before, weights, rng = data.clone(), copy.deepcopy(model.state_dict()), torch.get_rng_state()

    ours, graph = TorchModel(model), convert(data)
    ours.run(graph, Conditions(0.3, muted=frozenset({(0, 0)})))
    trace = ours.run(graph)

    assert torch.equal(rng, torch.get_rng_state())
    assert all(torch.equal(weights[name], value) for name, value in model.state_dict().items())
    assert all(torch.equal(value, before[name]) for name, value in data)
    assert model.training and model.conv.training and model.conv.dropout == 0.6
    assert len(model.kept) == len(model.conv._forward_hooks) == 1
    assert "edge_updater" not in vars(model.conv)
    assert_same(trace, pyg_own(model.conv, 2 * data.x, data.edge_index))


def test_compiled_and_parametrised_models():
    model, data = two_layers(), make()
    expected = pyg_own(model, data.x, data.edge_index)
    torch.nn.utils.parametrizations.weight_norm(model.a.lin)
    model.b = torch.compile(model.b, backend="eager")
    assert_same(run(torch.compile(model, backend="eager"), data), expected)


def test_subclasses():
    class Squared(nn.GATConv):
        power = 1

        def edge_update(self, alpha_j, alpha_i, edge_attr, index, ptr, dim_size):
            return (
                super().edge_update(alpha_j, alpha_i, edge_attr, index, ptr, dim_size) ** self.power
            )

    model, data = two_layers(Squared), make()
    for temperature in (0.5, 3):
        expected = pyg_own(scaled(model, 1 / temperature), data.x, data.edge_index)
        assert_same(run(model, data, temperature=temperature), expected)
    model.a.power = 2
    assert_same(run(model, data), pyg_own(model, data.x, data.edge_index))

    class Gated(nn.GATConv):
        def edge_update(self, alpha_j, alpha_i, edge_attr, index, ptr, dim_size):
            return (alpha_j + alpha_i).sigmoid()

    model = two_layers(Gated)
    assert_same(run(model, data), pyg_own(model, data.x, data.edge_index))
    assert_allclose(row_sums(run(model, data, uniform=True).layers[0]), 1, atol=1e-6)
    assert list(TorchModel(model).cannot(convert(data))) == ["temperature"]
    with pytest.raises(InputError, match="not a softmax"):
        run(model, data, temperature=2)


def test_reversed_flow_still_has_targets_in_row_1():
    conv, data = nn.GATConv(5, 3, flow="target_to_source"), make()
    output, [(edge_index, alpha)] = pyg_own(conv, data.x, data.edge_index)
    assert_same(run(conv, data), (output, [(edge_index.flip(0), alpha)]))


@pytest.mark.parametrize("layout", [torch.sparse_coo, torch.sparse_csr])
def test_adj_t(layout):
    conv, data = nn.GATConv(5, 3), make()
    model = module(lambda self, data: self.conv(data.x, data.adj_t), conv=conv)
    graph = convert(ToSparseTensor(layout=layout)(data))
    for shown in (graph, graph.without_edges([(1, 2)])):
        ours, theirs = (TorchModel(m).run(g) for m, g in ((model, shown), (conv, plain(shown))))
        tables = [
            t.to_frame().sort_values(["source", "target"]).astype(float) for t in (ours, theirs)
        ]
        assert_allclose(*tables, atol=1e-5)
    assert_allclose(
        TorchModel(conv).run(graph).logits, conv(data.x, data.edge_index).detach(), atol=1e-5
    )


def plain(graph):
    return Graph(graph.edge_index, graph.x)


def test_any_graph_with_noise_and_a_cut():
    model, data = two_layers(edge_dim=2), make(edge_attr=torch.randn(7, 2))
    x = sparse.csr_array(data.x.double().numpy())
    graph, ours = Graph(SEVEN, x, extras={"edge_attr": data.edge_attr.numpy()}), TorchModel(model)
    assert_same(ours.run(graph), pyg_own(model, data.x, data.edge_index, data.edge_attr))
    trace = ours.run(graph.without_edges([(0, 1)]), x=x.toarray() + 1)
    assert_same(trace, pyg_own(model, data.x + 1, data.edge_index[:, 2:], data.edge_attr[2:]))
    assert ours.cannot(graph) == {}


def test_a_cached_layer_sees_the_cut():
    def forward(self, x, edge_index):
        return self.conv(self.gcn(x, edge_index), edge_index)

    model, data = module(forward, gcn=nn.GCNConv(5, 5, cached=True), conv=nn.GATConv(5, 3)), make()
    expected = pyg_own(model, data.x, data.edge_index[:, 2:])
    model(data.x, data.edge_index)
    assert_same(TorchModel(model).run(convert(data).without_edges([(0, 1)])), expected)


def test_features_reach_the_model_as_they_were():
    def forward(self, data):
        return self.conv(self.read(data), data.edge_index)

    table = torch.nn.Embedding(4, 5)
    for x, read, cannot in (
        (torch.tensor([3, 1, 0, 1]), lambda data: table(data.x), "integers"),
        (None, lambda data: data.pos if data.x is None else None, "no features"),
        (torch.randn(4, 5), lambda data: data.pos, "ignores"),
        (torch.randn(4, 1, 5), lambda data: data.x[:, 0], None),
        (torch.randn(4, 5).to_sparse(), lambda data: data.x.values().view(4, 5), None),
    ):
        model, data = (
            module(forward, conv=nn.GATConv(5, 3), read=read),
            make(x=x, pos=torch.randn(4, 5)),
        )
        assert_same(run(model, data), pyg_own(model, data))
        reasons = TorchModel(model).cannot(convert(data))
        assert cannot in reasons["noise"] if cannot else reasons == {}


def test_float64():
    model, data = two_layers().double(), make(x=torch.randn(4, 5).double())
    expected = pyg_own(model, data.x, data.edge_index)[0]
    assert_allclose(run(model, data).logits, expected, atol=1e-14)


def test_a_model_with_its_own_edges_cannot_be_cut():
    data = make()
    model = module(
        lambda self, x: self.conv(x, self.own), conv=nn.GATConv(5, 3), own=data.edge_index
    )
    assert list(TorchModel(model).cannot(convert(data))) == ["cut"]


def test_outputs():
    conv, data = nn.GATConv(5, 2), ring(30, y=torch.arange(30) % 2)
    scores = conv(data.x, data.edge_index).detach()

    def logits(finish, data=data):
        forward = lambda self, x, edge_index: finish(self.conv(x, edge_index))  # noqa: E731
        return run(module(forward, conv=conv), data).logits

    assert_allclose(logits(lambda h: (h.repeat(1, 4), h, None)), scores)
    assert_allclose(logits(lambda h: {"loss": h.sum(), "out": h}), scores)
    assert_allclose(logits(lambda h: h[:, 0].sigmoid().view(-1)), scores[:, :1], atol=1e-5)
    assert_allclose(logits(lambda h: h[:, 0].abs() / 100), scores[:, :1].abs() / 100)
    assert_allclose(logits(lambda h: (h, h.softmax(1))), scores)
    assert_allclose(logits(lambda h: {"embedding": -h, "logits": h}), scores)
    with pytest.warns(UserWarning, match="several of the model's outputs"):
        assert logits(lambda h: (-h, h)) is None
    assert logits(lambda h: h.repeat(1, 4)) is None
    assert logits(lambda h: h.argmax(1)) is None
    assert logits(lambda h: h, ring(30, y=torch.randn(30, 2))) is None


def test_a_member_of_a_batch_gets_the_same_attention_and_prediction():
    def forward(self, data):
        h = self.conv(data.x + data.pos + data.u[data.batch], data.edge_index, data.bond)
        return nn.global_mean_pool(h, data.batch, data.num_graphs)

    def small(n):
        extra = {"pos": torch.randn(n, 5), "u": torch.randn(1, 5), "bond": torch.randn(2 * n, 2)}
        return ring(n, y=torch.tensor([n % 3]), **extra)

    model = module(forward, conv=nn.GATConv(5, 3, edge_dim=2))
    graphs = [small(n) for n in (3, 5, 4)]
    ours, graph = TorchModel(model), convert(graphs)
    whole = ours.run(graph)
    assert whole.per_graph
    assert_same(whole, pyg_own(model, Batch.from_data_list(graphs)))
    for k, data in enumerate(graphs):
        trace = ours.run(batches.member(graph, k))
        assert trace.per_graph
        assert_same(trace, pyg_own(model, Batch.from_data_list([data])))
        assert_allclose(trace.logits[0], whole.logits[k], atol=1e-5)


@pytest.mark.parametrize(("labels", "scores"), [([0] * 9 + [1], True), ([0, 1] * 5, False)])
def test_a_wide_output_is_scores_only_if_classes_could_be_missing(labels, scores):
    def forward(self, x, edge_index, batch):
        return nn.global_mean_pool(self.conv(x, edge_index), batch)

    ours = TorchModel(module(forward, conv=nn.GATConv(5, 6)))
    graph = convert([ring(3, y=torch.tensor([label])) for label in labels])
    for shown in (graph, batches.member(graph, 0)):
        assert (ours.run(shown).logits is not None) == scores


def pooling_model(pool):
    def forward(self, x, edge_index, batch):
        for conv in self.convs[:-1]:
            x, edge_index, *rest = self.pool(conv(x, edge_index), edge_index, batch=batch)
            batch = rest[1]
            self.perms.append(rest[2])
        return nn.global_mean_pool(self.convs[-1](x, edge_index), batch)

    convs = torch.nn.ModuleList(nn.GATConv(5, 5) for _ in range(3))
    return module(forward, convs=convs, pool=pool, perms=[])


@pytest.mark.parametrize("pool", [nn.TopKPooling, nn.SAGPooling])
@pytest.mark.parametrize("ratio", [0.7, 0.99])
def test_layers_after_pooling_are_on_the_original_nodes(pool, ratio):
    model, data = pooling_model(pool(5, ratio)), ring(12)
    inputs = data.x, data.edge_index, torch.zeros(12, dtype=torch.long)
    output, layers = pyg_own(model, *inputs)
    model(*inputs)
    first, second = model.perms
    numbers = torch.arange(12), first, first[second]
    expected = [
        (nodes[index], alpha) for nodes, (index, alpha) in zip(numbers, layers, strict=True)
    ]
    assert_same(run(model, data), (output, expected))


def test_layers_on_unknown_nodes_are_left_out_and_said_to_be():
    def forward(self, x, edge_index):
        order = torch.tensor([2, 0, 3, 1])
        return self.conv(self.conv(x, edge_index)[order], order.argsort()[edge_index])

    for model in (module(forward, conv=nn.GATConv(5, 5)), pooling_model(nn.ASAPooling(5, 0.99))):
        ours = TorchModel(model)
        assert len(ours.run(convert(ring(4))).layers) == 1
        assert "neither shown nor changed" in ours.description


def test_refusals():
    for model, message in (
        (nn.GCNConv(5, 3), "No softmax"),
        ("model.pt", "torch module"),
        (scaled(nn.GATConv(5, 3), float("nan")), "NaN"),
    ):
        with pytest.raises(InputError, match=message):
            run(model, make())


def test_threads_get_their_own_results_on_the_same_edge_array():
    ours, graph = TorchModel(two_layers()), convert(ring(20))
    asked = [Conditions(t) for t in np.geomspace(0.1, 10, 24)]
    alone = [ours.run(graph, conditions) for conditions in asked]
    ours.run(graph.without_edges([(0, 1)]))
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda conditions: ours.run(graph, conditions), asked))
    for a, b in zip(alone, together, strict=True):
        assert_array_equal(a.logits, b.logits)
        assert b.layers[1].edge_index is alone[0].layers[0].edge_index
