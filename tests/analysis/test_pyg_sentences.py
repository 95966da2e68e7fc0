"""What is said about regressions, several labels and typed graphs is true of them."""

import numpy as np
import pytest

import gatviz
from gatviz.analysis.effects import fall
from gatviz.core.prediction import Values
from gatviz.page.matters import matters
from gatviz.page.why import why_panel
from gatviz.state import questions

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from pyg_models import films, module, ring  # noqa: E402
from torch_geometric import nn  # noqa: E402


def shifted(width, by):
    torch.manual_seed(0)
    forward = lambda self, x, edge_index: self.conv(x, edge_index) + by  # noqa: E731
    return module(forward, conv=nn.GATConv(5, width))


def test_a_regression_is_set_against_the_mean_of_its_training_nodes():
    model, trained = shifted(1, 0), torch.arange(40) < 20
    data = ring(40, y=50 + torch.randn(40), train_mask=trained, test_mask=~trained)
    rmse = (data.y[20:] - data.y[:20].mean()).square().mean().sqrt()
    assert f"worse than always answering the mean ({rmse:#.3g})" in str(gatviz.assess(data, model))
    data.y = model(data.x, data.edge_index).detach() + 0.01
    assert "the mean" not in str(gatviz.assess(data, model))


def test_rounding_is_no_effect():
    before = Values(gatviz.load("karate"), np.float32([[1.793]]), per_graph=True)
    outputs = np.float32([[1.793 + 2.4e-7], [1.792]])
    assert fall(before, 0, outputs).tolist() == [0, pytest.approx(0.001, 1e-3)]


def test_an_unlikely_label_is_not_called_the_prediction():
    model, data = shifted(3, -9), ring(9, y=1 - torch.eye(9, 3))
    label = f"Label {model(data.x, data.edge_index)[2].argmax()}"
    why = gatviz.explain(data, model, 2)
    assert f"the log-odds of {label} (-" in repr(why)
    state = gatviz.explore(data, model).state
    state.focus = 2
    assert f"<b>{label}</b> as its likeliest label" in why_panel(state.snapshot())


def test_a_softmax_for_each_relation_is_said_and_shows_no_preference_for_types():
    data = films()
    convs = {key: nn.GATConv((-1, -1), 3, add_self_loops=False) for key in data.edge_types}
    forward = lambda self, x_dict, edge_index_dict: self.conv(x_dict, edge_index_dict)  # noqa: E731
    model = module(forward, conv=nn.HeteroConv(convs))
    model(data.x_dict, data.edge_index_dict)
    assert np.allclose(gatviz.assess(data, model).attention_by("type")["ratio"], 1)
    state = gatviz.explore(data, model).state
    state.focus = "film 0"
    assert "sum to 1 over all of a node" in why_panel(state.snapshot())
    questions.report(state.snapshot())
    assert "How even" in matters(state.snapshot())
    assert "actor" not in matters(state.snapshot())


def test_an_output_of_unknown_meaning_is_explained_without_a_prediction(tmp_path):
    def forward(self, x, edge_index, batch):
        return nn.global_mean_pool(self.conv(x.float(), edge_index), batch)

    # Integer features take no noise, so the offline file needs far fewer runs.
    graphs = [ring(n, x=torch.randint(9, (n, 5))) for n in (5, 6)]
    model = module(forward, conv=nn.GATConv(5, 3))
    why = gatviz.explain(graphs, model, member=1)
    assert why.edges["effect"].isna().all()
    assert why.to_pyg().edge_mask.max() == 1
    assert "output=" in str(gatviz.assess(graphs, model))
    assert "has no prediction" in why_panel(gatviz.explore(graphs, model).state.snapshot())
    gatviz.export(tmp_path / "page.html", graphs, model)
