"""`explain` and `assess` on users' models, against runs of those models in plain PyG."""

import re

import numpy as np
import pytest
from samples import block_graph

import gatviz
from gatviz.analysis.effects import Cutter
from gatviz.models.resolve import as_model
from gatviz.page.matters import matters
from gatviz.page.why import why_panel
from gatviz.state import questions
from gatviz.state.state import State

torch = pytest.importorskip("torch")
pyg = pytest.importorskip("torch_geometric")
nn, Data = pyg.nn, pyg.data.Data


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def data_of(n=40, seed=0, **more):
    graph = block_graph(n, degree=2, seed=seed)
    edges = torch.tensor(graph.edge_index)
    fields = {"y": torch.tensor(graph.y), "edge_attr": torch.randn(edges.shape[1], 2)} | more
    return Data(torch.tensor(graph.x), edges, **fields)


def without(data, j, i):
    source, target = data.edge_index
    return data.edge_subgraph(~((source == j) & (target == i) | (source == i) & (target == j)))


def log_odds(logits, predicted):
    return logits.double().softmax(0)[predicted].logit().item()


class Stack(torch.nn.Module):
    def __init__(self, first, last, pool=None):
        super().__init__()
        self.first, self.last, self.pool = first, last, pool

    def forward(self, data):
        edge_attr = [data.edge_attr] if getattr(self.first, "edge_dim", None) else []
        h = self.last(self.first(data.x, data.edge_index, *edge_attr).tanh(), data.edge_index)
        return self.pool(h, data.batch) if self.pool else h


def centred(h, batch):
    return h - 3 * h.mean(0)


MODELS = {
    "edge features": lambda: Stack(nn.GATv2Conv(8, 4, 2, edge_dim=2), nn.GATConv(8, 4)),
    "no self-loops": lambda: Stack(nn.TransformerConv(8, 8), nn.TransformerConv(8, 4)),
    "a GCN first": lambda: Stack(nn.GCNConv(8, 8), nn.GATConv(8, 4)),
    "not local": lambda: Stack(nn.GATConv(8, 8), nn.GATConv(8, 4), centred),
}


@pytest.mark.parametrize("name", MODELS)
def test_effects_are_what_pyg_gives_without_the_edge(name):
    data, module = data_of(), MODELS[name]().eval()
    node = int(data.edge_index[1].bincount().argmax())
    why = gatviz.explain(data, module, node)
    logits = module(data)[node]
    expected = [
        log_odds(logits, logits.argmax())
        - log_odds(module(without(data, j, i))[node], logits.argmax())
        for j, i in why.edge_index.T
    ]
    loops = why.edge_index[0] == why.edge_index[1]
    assert why.effect == pytest.approx(np.where(loops, np.nan, expected), abs=1e-4, nan_ok=True)
    assert "Flow is only a guide" in why.notes[0]
    assert (Cutter(as_model(module), why.trace).field(node) is None) == (name == "not local")
    assert (why.flow[np.abs(why.effect) > 1e-3] == 0).any() == (name == "a GCN first")


def test_a_graphs_value_is_explained_and_a_list_is_scored_whole():
    graphs = [data_of(12, seed, y=torch.randn(1, 1)) for seed in range(9)]
    module = Stack(nn.GATConv(8, 4, 2), nn.GATConv(8, 1), nn.global_add_pool).eval()
    why = gatviz.explain(graphs, module, member=3)
    for (j, i), effect in zip(why.edge_index.T, why.effect, strict=True):
        if j != i:
            fall = module(graphs[3]) - module(without(graphs[3], j, i))
            assert effect == pytest.approx(fall.item(), abs=1e-5)
    assert why.edges.flow.sum() == pytest.approx(2)
    for wrong in ({}, {"node": 0}, {"member": 9}):
        with pytest.raises(gatviz.InputError, match=r"member|no graph 9"):
            gatviz.explain(graphs, module, **wrong)

    report = gatviz.assess(graphs, module)
    errors = torch.cat([module(graph) - graph.y for graph in graphs])
    assert list(report.scores.index) == ["learned", "uniform"]
    assert report.scores.score["learned"] == pytest.approx(errors.square().mean().sqrt().item())
    assert "of 9 graphs the largest weight" in report.verdict


def test_the_page_judges_a_whole_list_and_explains_the_member_on_show():
    graphs = [data_of(12, seed, y=torch.randn(1, 1)) for seed in range(9)]
    module = Stack(nn.GATConv(8, 4, 2), nn.GATConv(8, 1), nn.global_add_pool).eval()
    state, (j, i) = State.showing(graphs, module), graphs[3].edge_index[:, 0].tolist()
    state.apply({"member": 3, "edits": [("cut", j, i)], "panel": "matters"})
    assert "Measuring" in matters(state.snapshot())
    while step := questions.pending(state.snapshot()):
        step(state.snapshot())

    edited = [*graphs[:3], without(graphs[3], j, i), *graphs[4:]]
    shown = re.findall(r"<td><b>([\d.]+)</b>", matters(state.snapshot()))
    expected = [*gatviz.assess(graphs, module).scores.score]
    expected.append(gatviz.assess(edited, module).scores.score["learned"])
    assert shown == [f"{score:#.3g}" for score in expected]
    fall = (module(graphs[3]) - module(edited[3])).item()
    assert f"Its effect was <b>{fall:+#.3g}".replace("-", "−") in why_panel(state.snapshot())


def test_a_link_predictor_is_assessed_by_its_own_metric():
    data = data_of(y=None, edge_label_index=torch.randint(40, (2, 30)))
    module = Stack(nn.GATConv(8, 4, 2), nn.GATConv(8, 16)).eval()

    def mean_score(z, data):
        return z[data.edge_label_index].prod(0).sum(1).sigmoid().mean()

    scores = gatviz.assess(data, module, mean_score, output="none").scores.score
    assert scores["learned"] == pytest.approx(mean_score(module(data), data).item())
    for conv in (module.first, module.last):
        conv.att_src.data.zero_(), conv.att_dst.data.zero_()
    assert scores["uniform"] == pytest.approx(mean_score(module(data), data).item())


def typed_data():
    data = pyg.data.HeteroData()
    data["film"].x, data["actor"].x = torch.randn(12, 3), torch.randn(8, 5)
    data["film"].y, data["film"].test_mask = torch.arange(12) % 3, torch.arange(12) > 3
    cast = torch.stack([torch.randint(8, (30,)), torch.arange(30) % 12]).unique(dim=1)
    data["actor", "in", "film"].edge_index = cast
    data["film", "with", "actor"].edge_index = cast.flip(0)
    return data


class Films(torch.nn.Module):
    def __init__(self, data):
        super().__init__()
        self.first = nn.HGTConv({"film": 3, "actor": 5}, 6, data.metadata(), 2)
        self.last = nn.HGTConv(6, 3, data.metadata())

    def forward(self, x_dict, edge_index_dict):
        return self.last(self.first(x_dict, edge_index_dict), edge_index_dict)["film"]


def test_a_typed_graph_is_explained_with_ids_that_count_within_each_type():
    data = typed_data()
    module = Films(data).eval()
    why = gatviz.explain(data, module, 2)
    logits = module(data.x_dict, data.edge_index_dict)[2]
    for edge in why.edges.itertuples():
        ends = {edge.source_type: int(edge.source), edge.target_type: int(edge.target)}
        cut = {
            (a, name, b): index[:, (index[0] != ends[a]) | (index[1] != ends[b])]
            for (a, name, b), index in data.edge_index_dict.items()
        }
        after = module(data.x_dict, cut)[2]
        fall = log_odds(logits, logits.argmax()) - log_odds(after, logits.argmax())
        assert edge.effect == pytest.approx(fall, abs=1e-4)
    assert why.to_pyg().validate()
    assert len(why.to_pyg()["actor", "in", "film"].edge_mask) == data["in"].num_edges
    table = gatviz.assess(data, module).attention_by("relation")
    assert set(table.source) == {"actor in film", "film with actor"}


def test_pygs_own_metrics_take_the_explanation():
    data, module = data_of(), nn.GAT(8, 8, 2, 4, edge_dim=2).eval()
    node = int(data.edge_index[1, 0])
    why = gatviz.explain(data, module, node)
    explanation = why.to_pyg(edge_attr=data.edge_attr)
    strongest = why.edges.query("source != target").iloc[0]
    found = data.edge_index[:, explanation.edge_mask.argmax()].tolist()
    assert found == [int(strongest.source), int(strongest.target)]
    assert explanation.validate()

    task = {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"}
    algorithm = pyg.explain.DummyExplainer()
    explainer = pyg.explain.Explainer(module, algorithm, "model", task, edge_mask_type="object")
    explanation.edge_mask = torch.ones_like(explanation.edge_mask)
    assert pyg.explain.fidelity(explainer, explanation)[1] == 0
    assert pyg.explain.unfaithfulness(explainer, explanation) == pytest.approx(0, abs=1e-6)
