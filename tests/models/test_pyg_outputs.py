import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gatviz
from gatviz.core import batches
from gatviz.core.errors import InputError

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from pyg_models import films, make, module, ring, run  # noqa: E402
from torch_geometric import nn  # noqa: E402

from gatviz.data.pyg_data import convert  # noqa: E402
from gatviz.models.pyg.model import TorchModel  # noqa: E402


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def ending_in(finish, width=2):
    forward = lambda self, x, edge_index: finish(self.conv(x, edge_index))  # noqa: E731
    return module(forward, conv=nn.GATConv(5, width))


@pytest.mark.parametrize(
    "finish",
    [
        lambda h: h.softmax(1)[:, 1],
        lambda h: h[:, 0].sigmoid().clamp(0.01, 0.99),
        lambda h: h.sigmoid().mean(1),
        lambda h: h[:, :1].sigmoid().detach(),
    ],
)
def test_one_probability(finish):
    model, data = ending_in(finish), ring(30, y=torch.arange(30) % 2)
    p = model(data.x, data.edge_index).detach().flatten()
    prediction = run(model, data).prediction
    assert_array_equal(prediction.predicted, p > 0.5)
    assert 0 < prediction.predicted.sum() < 30
    assert_allclose(prediction.probabilities[:, 1], p, atol=1e-6)
    assert_allclose(run(model, data, output="logits").logits[:, 0], p)


def test_small_logits_and_probabilities_on_a_large_graph():
    data = ring(700, y=torch.arange(700) % 2)
    small = run(ending_in(lambda h: h / 100 + 0.2, 1), data)
    assert small.predicted.all()
    assert not run(ending_in(lambda h: h.sigmoid() / 4, 1), data).predicted.any()


def test_a_models_own_softmax_is_not_applied_twice():
    model, data = ending_in(lambda h: h.softmax(1), 3), ring(30, y=torch.arange(30) % 3)
    expected = model(data.x, data.edge_index).detach()
    assert_allclose(run(model, data).prediction.probabilities, expected, atol=1e-6)


def test_regression_and_several_labels():
    data, labels = ring(9, y=torch.rand(9, 2)), ring(9, y=(torch.rand(9, 2) > 0.5).float())
    model = ending_in(torch.sigmoid)
    trace = run(model, data)
    assert (trace.task, trace.logits) == ("values", None)
    assert_allclose(trace.predicted, model(data.x, data.edge_index).detach())
    prediction, p = run(model, labels).prediction, model(labels.x, labels.edge_index).detach()
    assert prediction.task == "labels"
    assert_allclose(prediction.probabilities, p, atol=1e-6)
    assert_array_equal(prediction.error, ((p > 0.5) != labels.y).sum(1))


def test_output_says_what_the_labels_cannot():
    model, data = ending_in(lambda h: h - 2, 1), ring(9, y=torch.arange(9.0) % 2)
    assert run(model, data).task == "classes"
    prediction = run(model, data, output="values").prediction
    assert_allclose(prediction.error, np.abs(prediction.output[:, 0] - data.y.numpy()))
    assert run(ending_in(lambda h: h, 3), data, output="none").prediction is None
    for output, message in (("probabilities", "outside 0 to 1"), ("scores", "one of logits")):
        with pytest.raises(InputError, match=message):
            run(model, data, output=output)


def weighted():
    def forward(self, x, edge_index, edge_weight=None):
        return self.conv(self.gcn(x, edge_index, edge_weight), edge_index)

    return module(forward, gcn=nn.GCNConv(5, 5), conv=nn.GATConv(5, 3))


@pytest.mark.parametrize(
    "wrap",
    [
        torch.nn.DataParallel,
        torch.optim.swa_utils.AveragedModel,
        lambda inner: module(lambda self, *args, **kw: self.inner(*args, **kw), inner=inner),
        lambda inner: module(lambda self, *args: self.inner(*args), inner=inner),
        lambda inner: module(lambda self, x, *args, **kw: self.inner(x, *args, **kw), inner=inner),
        lambda inner: torch.nn.DataParallel(torch.optim.swa_utils.AveragedModel(inner)),
    ],
)
def test_a_wrapper_passes_edge_weight_on(wrap):
    model, data = weighted(), make(edge_weight=torch.rand(7) * 9)
    expected = model(data.x, data.edge_index, data.edge_weight).detach()
    assert_array_equal(run(wrap(model), data).output, expected)


def test_a_wrapper_that_cannot_be_seen_through_asks_for_call():
    def forward(self, *args, **kwargs):
        return self.a(*args, **kwargs) + self.b(*args, **kwargs)

    model = module(forward, a=weighted(), b=weighted())
    assert len(run(model, make()).layers) == 2
    with pytest.raises(InputError, match=r"has edge_weight.*call="):
        run(model, make(edge_weight=torch.rand(7)))


def test_no_node_is_unseen_until_a_split_is_chosen():
    train = torch.eye(4, dtype=torch.bool)
    graph, model = convert(make(train_mask=train, test_mask=~train)), TorchModel(weighted())
    assert not model.unseen(graph).any()
    assert not model.trained_on(graph).any()
    assert model.unseen(graph.with_split(3)).tolist() == [True, True, True, False]


def test_a_tiny_part_of_a_graph_keeps_the_wholes_task():
    graph = convert(ring(9, y=torch.rand(9)))
    model, part = TorchModel(ending_in(torch.squeeze, 1)), batches.subgraph(graph, [4])
    for shown in (part, batches.copies(part, np.ones((3, 0)))):
        prediction = model.predict(shown)
        assert (prediction.task, prediction.per_graph) == ("values", False)
        assert_array_equal(prediction.output, model.run(shown).output)


@pytest.mark.parametrize("y", [None, torch.tensor([4]), torch.tensor([2.0])])
def test_one_number_for_a_new_or_counted_graph_is_a_value(y):
    model, data = ending_in(lambda h: h.mean(0, keepdim=True) - 3, 1), ring(9, y=y)
    trace = run(model, data)
    assert (trace.task, trace.per_graph) == ("values", True)
    assert_allclose(trace.predicted, model(data.x, data.edge_index).detach())
    assert_array_equal(trace.prediction.truth, [[np.nan if y is None else y.item()]])


def test_several_numbers_for_a_new_graph_are_not_taken_for_classes():
    model, data = ending_in(lambda h: h.mean(0, keepdim=True), 3), ring(9, y=None)
    trace = run(model, data)
    assert trace.prediction is None
    assert "output=" in trace.left_out[0]
    assert_allclose(trace.logits, model(data.x, data.edge_index).detach())
    assert not trace.is_partial
    assert run(model, data, output="values").predicted.shape == (1, 3)
    certain = ending_in(lambda h: h.mean(0, keepdim=True).log_softmax(1), 3)
    assert run(certain, data).predicted.shape == (1,)


@pytest.mark.parametrize("ys", [[0.0], [1.0], [-1.0], [1.0, -1.0], [0.0, -1.0, 1.0], [0.0] * 9])
def test_a_few_quantities_that_look_like_classes_settle_nothing(ys):
    graphs, model = [ring(5, y=torch.tensor([y])) for y in ys], ending_in(lambda h: h - 3, 1)
    call = lambda model, d: nn.global_mean_pool(model(d.x, d.edge_index), d.batch)  # noqa: E731
    trace = run(model, graphs, call)
    assert trace.prediction is None
    assert "output=" in trace.left_out[0]
    assert run(model, graphs, call, "values").prediction.truth[:, 0].tolist() == ys
    assert run(model, graphs, call, "logits").task == "classes"
    assert run(ending_in(lambda h: h), graphs, call).task == "classes"
    with pytest.raises(InputError, match="output="):
        gatviz.trace(graphs, gatviz.recorded(trace.layers, trace.output))


@pytest.mark.parametrize("y", [[0.0, 1.0], [1.0, 1.0]])
def test_one_graphs_two_quantities_are_neither_one_hot_nor_labels(y):
    data = ring(5, y=torch.tensor([y]))
    assert run(ending_in(lambda h: h.mean(0, keepdim=True)), data).prediction is None


def test_whole_numbers_or_class_names_settle_one_logit():
    model = ending_in(lambda h: h.mean(0, keepdim=True), 1)
    for known in ({"y": torch.tensor([1])}, {"y": torch.ones(1), "class_names": ["no", "yes"]}):
        assert run(model, ring(5, **known)).task == "classes"


def test_embeddings_of_nodes_with_no_y_are_not_classes():
    model, data = ending_in(lambda h: h, 16), ring(9)
    trace = run(model, data)
    assert trace.prediction is None
    assert "output=" in trace.left_out[0]
    assert run(model, data, output="none").left_out == ()
    assert_array_equal(run(model, data, output="logits").predicted, trace.logits.argmax(1))
    assert run(ending_in(lambda h: h.log_softmax(1), 16), data).task == "classes"


def test_one_labelled_graphs_embedding_is_not_classes():
    model, data = ending_in(lambda h: h.mean(0, keepdim=True), 6), ring(9, y=torch.tensor([1]))
    assert "output=" in run(model, data).left_out[0]
    assert run(model, data).prediction is None
    data.class_names = list("abcdef")
    assert run(model, data).task == "classes"


def test_a_typed_link_predictor_gets_its_links():
    def forward(self, x_dict, edge_index_dict, edge_label_index):
        z = self.conv(x_dict, edge_index_dict)
        return (z[key[0]][edge_label_index[0]] * z[key[2]][edge_label_index[1]]).sum(1)

    data = films()
    key = data.edge_types[0]
    links = data[key].edge_label_index = data[key].edge_index[:, :2]
    model = module(forward, conv=nn.HGTConv(-1, 4, data.metadata()))
    expected = model(data.x_dict, data.edge_index_dict, links).detach()
    assert_allclose(TorchModel(model).output(convert(data)), expected, atol=1e-6)
    del data[key].edge_label_index
    with pytest.raises(InputError, match=r"data\.x_dict"):
        run(model, data, call=lambda model, data: model(data.x_dict))


def test_each_graphs_targets_may_be_a_flat_vector():
    graphs = [ring(5 + k, y=torch.randn(3)) for k in range(4)]
    model = ending_in(lambda h: h, 3)
    call = lambda model, d: nn.global_mean_pool(model(d.x, d.edge_index), d.batch)  # noqa: E731
    prediction = run(model, graphs, call).prediction
    assert_allclose(prediction.truth, torch.stack([graph.y for graph in graphs]))
