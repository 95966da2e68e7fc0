"""A user's own models on the page: regression, molecules, typed graphs and several splits."""

import sys

import pytest

pytest.importorskip("torch_geometric", reason="needs torch and PyTorch Geometric")

import runpy

import numpy as np
import torch
from driving import Server, free_port, number_in

import gatviz

MODELS = """
import panel, torch, gatviz
from torch_geometric import nn
from torch_geometric.data import Batch, Data, HeteroData
from torch_geometric.utils import from_smiles

torch.manual_seed(0)
cases, edges = {}, torch.randint(30, (2, 90))

molecules = [from_smiles(s) for s in ("CCO", "c1ccccc1O", "CC(=O)N", "N#CCCl")]
for molecule, y in zip(molecules, (0.1, -1.0, 7.5, 3.0)):
    molecule.x, molecule.edge_attr = molecule.x / 4, molecule.edge_attr / 4
    molecule.y = torch.tensor([[y]])
cases["molecules"] = molecules, nn.AttentiveFP(9, 8, 1, 3, num_layers=2, num_timesteps=2).eval()

typed = HeteroData()
typed["paper"].x, typed["author"].x = torch.randn(6, 4), torch.randn(4, 4)
typed["paper"].y = torch.arange(6) % 2
for relation in ("wrote", "reviewed"):  # both join author 0 to paper 0
    ends = torch.tensor([[0, 1, 2, 3, 1], [0, 0, 1, 2, 3 + (relation == "wrote")]])
    typed["author", relation, "paper"].edge_index = ends

class HAN(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.HANConv(4, 2, typed.metadata())

    def forward(self, x_dict, edge_index_dict):
        return self.conv(x_dict, edge_index_dict)["paper"]

cases["typed"] = typed, HAN()

test = torch.rand(30, 3) < 0.4
data = Data(torch.randn(30, 4), edges, y=torch.randn(30), train_mask=~test, test_mask=test)
cases["values"] = data, nn.GAT(4, 4, 2, 1).eval()

class Pooled(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.pool = nn.GCNConv(4, 2), nn.AttentionalAggregation(torch.nn.Linear(2, 1))

    def forward(self, x, edge_index):
        return self.pool(self.conv(x, edge_index))

cases["readout"] = Data(data.x, edges, y=torch.tensor([1])), Pooled()

if __name__ == "__main__":
    import sys
    pages = {name: gatviz.explore(*case) for name, case in cases.items()}
    panel.serve(pages, port=int(sys.argv[1]), address="127.0.0.1", show=False)
"""


@pytest.fixture(scope="module")
def models(browser, tmp_path_factory):
    """The address of a server with a page for each model, and the same models in this process."""
    folder, port = tmp_path_factory.mktemp("models"), free_port()
    (folder / "models.py").write_text(MODELS)
    command = [sys.executable, "models.py", port]
    with Server(folder, command, port, ready="/static/js/bokeh.min.js"):
        yield f"http://localhost:{port}", runpy.run_path(str(folder / "models.py"))["cases"]


def test_a_molecule_has_its_formula_and_errors_come_largest_first(models, visit):
    app, (molecules, model) = visit(f"{models[0]}/molecules"), models[1]["molecules"]
    with torch.no_grad():
        said = [
            model(m.x, m.edge_index, m.edge_attr, torch.zeros(len(m.x), dtype=int)).item()
            for m in molecules
        ]
    errors = [abs(value - m.y.item()) for value, m in zip(said, molecules, strict=True)]
    assert app(".slider:visible > span").all_inner_texts() == [
        "Softmax temperature T",
        "Feature noise σ",
    ]
    assert not app.root.get_by_role("button", name="Train live").is_visible()
    app.press("Layer 2, head 1")
    for k in np.argsort(errors)[::-1][:2]:
        readouts = app.press("Next error").readouts()
        assert number_in(readouts["Prediction for this graph"]) == pytest.approx(said[k], abs=1e-3)
        assert app('[data-field="member"]').input_value() == str(k + 1)
    assert "layer 2 (atom_convs.0)" in app(".shown-head").inner_text()
    assert app.columns("graph", "atoms")["text"] == ["N", "Cl"]
    assert len(app.columns("graph", "bonds")["x0"]) == 3 + 1 + 1
    assert "readout attention" in app(".legend").inner_text()


def test_relations_stay_apart_and_types_have_shapes(models, visit):
    app = visit(f"{models[0]}/typed")
    table = gatviz.trace(*models[1]["typed"]).to_frame().query("source == '0' and target == '0'")
    assert app.columns("graph", "rings")["marker"] == ["circle"] * 6 + ["square"] * 4
    assert "sums to 1 within each relation" in app(".about-model").inner_text()
    assert sum(map(float, app(".weighed b").all_inner_texts())) == pytest.approx(1, abs=0.011)
    names = app.columns("matrix", "names")
    row, column = (
        next(
            at
            for at, text, angle in zip(names[axis], names["text"], names["angle"], strict=True)
            if text == name and bool(angle) == (axis == "x")
        )
        for axis, name in (("y", "paper 0"), ("x", "author 0"))
    )
    lines = {f"α = {cell.alpha:.3f} ({cell.relation})" for cell in table.itertuples()}
    assert set(app.hover("matrix", column, row)[:2]) == lines
    app.choose("relation", "1")
    assert [line for line in app.hover("matrix", column, row) if "α" in line] == [
        line for line in lines if "reviewed" in line
    ]


def test_a_regression_has_no_score_until_its_split_is_chosen(models, visit):
    app, (data, model) = visit(f"{models[0]}/values"), models[1]["values"]
    assert "Choose the split" in app(".readouts").inner_text()
    errors = (model(data.x, data.edge_index)[:, 0] - data.y).detach().numpy()
    held_out = data.test_mask[:, 2].numpy()
    rmse = np.sqrt(np.mean(errors[held_out] ** 2))
    assert float(app.choose("split", "2").readouts()["RMSE"]) == pytest.approx(rmse, abs=6e-3)
    worst = np.argmax(abs(errors) * held_out)
    assert app.press("Next error").focus() == str(worst)
    assert number_in(app('[data-focus="verdict"]').inner_text()) == pytest.approx(
        abs(errors[worst]), abs=2e-3
    )


def test_a_model_whose_only_attention_is_a_readout(models, visit):
    app = visit(f"{models[0]}/readout")
    assert not app(".matrix").is_visible()
    assert len(set(app.columns("graph", "discs")["fill_color"])) > 5
    assert app.columns("graph", "edges")["xs"]
