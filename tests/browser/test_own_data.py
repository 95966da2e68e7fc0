import csv
import struct
from xml.etree import ElementTree

import numpy as np
import pytest
from driving import Server
from expected import assert_shows

import gatviz
from gatviz.data import limits
from gatviz.state.state import State

NAMES = ["007", "7", "NA", "東京", "<b>x", "=1+1", *(f"n{k}" for k in range(14))]


@pytest.fixture
def files(tmp_path):
    edges = [f"{NAMES[k]};{NAMES[(k + step) % 20]};0,5" for k in range(20) for step in (2, 4, 5)]
    nodes = [f"{name};{'ab'[k % 2]};{k % 2},{k}" for k, name in enumerate(NAMES)]
    for name, lines in (
        ("edges", ["Source;Target;Weight", *edges]),
        ("nodes", ["Id;Class;Size", *nodes]),
    ):
        (tmp_path / f"{name}.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    return tmp_path / "edges.csv", tmp_path / "nodes.csv"


def test_upload_explore_and_take_the_results_away(site, visit, files, tmp_path):
    app, other = visit(site.url).press("Your data"), visit(site.url, fresh=True)
    state = State.showing(gatviz.load(*files))
    assert_shows(app.upload(*files[::-1]), state)
    assert app(".report li").all_inner_texts()[:-2] == list(state.source().graph.report)
    assert "Weight" in app(".report").inner_text()
    row = state.snapshot().arrangement.rank[3] + 0.5
    assert app.hover("matrix", row, row)[1] == "i = 東京 (attends)"
    assert "edges" not in other.drag("noise", 0.5)(".picker").inner_text()
    assert "lasts only as long as its page" in visit(app.link()).notice()

    assert "cannot be linked" in app.press("Share")("aside").inner_text()
    assert not app.root.get_by_role("button", name="Copy link").is_visible()
    attention = app.download("Attention CSV", tmp_path)
    read_back = gatviz.trace(state.source().graph, attention).to_frame()
    np.testing.assert_allclose(read_back["alpha"], state.trace.to_frame()["alpha"], atol=1e-4)
    with app.download("Predictions CSV", tmp_path).open(encoding="utf-8-sig") as file:
        assert [row[0] for row in csv.reader(file)][1:7] == [*NAMES[:5], "'=1+1"]

    app.press("Your data").upload(attention)
    assert app('[data-field="temperature"]').is_disabled()
    assert app('[data-why="temperature"]').inner_text()


def test_a_node_table_joins_the_edges_that_came_before_it(site, visit, files):
    app = visit(site.url).press("Your data").upload(files[0])
    assert "Untrained" in app(".readouts").inner_text()
    app.upload(files[1])(".readouts").filter(has_text="Classification accuracy").wait_for()
    assert app.settled().notice() == ""


@pytest.fixture
def gephi(tmp_path):
    """As Gephi's data laboratory exports two tables: a strip that is twice as wide as high."""
    nodes = [
        f"{k},Town {k},,{'east' if k % 8 > 3 else 'west'},{k % 8 * 60},{k // 8 * 70}"
        for k in range(32)
    ]
    pairs = [(k, k + 1) for k in range(32) if k % 8 < 7] + [(k, k + 8) for k in range(24)]
    edges = [f"{a},{b},Undirected,{k},,,1" for k, (a, b) in enumerate(pairs)]
    (tmp_path / "towns.csv").write_text("\n".join(["Id,Label,timeset,bank,X,Y", *nodes]))
    (tmp_path / "roads.csv").write_text(
        "\n".join(["Source,Target,Type,Id,Label,timeset,Weight", *edges])
    )
    return tmp_path / "towns.csv", tmp_path / "roads.csv"


def choose(app, menu, label):
    app.root.get_by_label(menu, exact=True).select_option(label=label)
    return app.settled()


def test_a_gephi_export_is_trained_named_and_placed_in_two_clicks(site, visit, gephi, monkeypatch):
    app = visit(site.url).press("Your data").upload(*gephi).press("bank")
    assert "Classification accuracy" in app(".readouts").inner_text()
    monkeypatch.chdir(gephi[0].parent)
    graph = eval(app(".call").inner_text())
    assert (graph.class_names, graph.names[9]) == (["east", "west"], "Town 9")
    assert_shows(app, State.showing(graph))
    discs = app.columns("graph", "discs")
    assert np.ptp(discs["x"]) / np.ptp(discs["y"]) == pytest.approx(2, abs=0.01)
    assert [len(set(np.round(discs[axis], 3))) for axis in "xy"] == [8, 4]
    app(".find").fill("town 19")
    app(".find").press("Enter")
    assert "Town 19" in app.settled().focus()


def test_menus_apply_without_the_files_and_show_what_applied(site, visit, gephi):
    app = visit(site.url).upload(gephi[0])
    assert "Drop its edges next" in app(".understood").inner_text()
    app.upload(gephi[1])
    for file in gephi:
        file.unlink()
    choose(app, "Role of bank", "Label")
    choose(app, "Direction of the edges", "directed: target attends to source")
    choose(app, "Role of X", "Feature")
    assert "52 directed edges, 2 features, 2 classes" in app(".understood").inner_text()
    assert app.root.get_by_label("Role of Y").input_value() == '"features"'
    assert "directed=True, label='bank'" in app(".call").inner_text()
    assert app.press("Undo my choices")(".direction").input_value() == "null"
    assert app.notice() == ""


def test_a_wrong_drop_can_be_taken_back(site, visit, files, tmp_path):
    app = visit(site.url).press("Your data").upload(*files)
    before = app.drag("noise", 0.5).click("matrix", 0.5, 0.5).picture()
    (tmp_path / "<i>other.csv").write_text("zoe,<b>yan\na,b\nb,c")
    assert app.upload(tmp_path / "<i>other.csv").picture() == before
    assert "<b>yan" in app(".sheet").inner_text()
    assert "5 nodes" in app.press("Data")(".understood").inner_text()
    assert app.press("Earlier: edges.csv, nodes.csv").picture() == before


def test_long_names_stay_distinct(site, visit, tmp_path):
    names = [f"University of Wisconsin, Department of {name}" for name in ("Art", "Law", "Music")]
    (tmp_path / "e.tsv").write_text("source\ttarget\n{0}\t{1}\n{0}\t{2}".format(*names))
    app = visit(site.url).press("Your data").upload(tmp_path / "e.tsv")
    assert set(app.columns("matrix", "names")["text"]) == {"Art", "Law", "Music"}


def test_a_failed_upload_keeps_the_previous_graph(site, visit, files, tmp_path):
    app = visit(site.url).press("Your data")
    before = app.upload(*files).picture()
    files[1].write_text("id,label,size\n007,a,1\n007,b,2\n")
    assert "row 3" in app.upload(*files).notice()

    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(limits.MAX_BYTES + 1)
    assert "the limit is 300,000,000" in app.upload(tmp_path / "huge.csv").notice()
    assert app.picture() == before
    assert app.drag("temperature", 0.1).picture() != before


def test_a_file_larger_than_a_socket_message_arrives(site, visit, tmp_path):
    x = np.random.default_rng(0).random((300, 11_000))
    np.savez(tmp_path / "wide.npz", edge_index=[[0, 1], [1, 2]], x=x)
    assert (tmp_path / "wide.npz").stat().st_size > 25e6
    app = visit(site.url).press("Your data").upload(tmp_path / "wide.npz")
    app(".report").filter(has_text="11,000").wait_for()
    assert "Untrained" in app.settled()(".readouts").inner_text()


@pytest.mark.parametrize(
    ("plot", "words"), [("Graph", "ring: true label"), ("Matrix", "j: the node attended to")]
)
def test_figures_for_a_paper(site, visit, tmp_path, plot, words):
    app = visit(site.url).press("Share")
    svg = ElementTree.parse(app.download(f"{plot} SVG", tmp_path))
    texts = {text.text for text in svg.iterfind(".//{*}text")}
    assert {words, "Class A"} <= texts
    assert "Layer 1, head 1, T = 1, σ = 0.6." in " ".join(
        " ".join(svg.getroot().itertext()).split()
    )
    assert len(svg.findall(".//{*}path")) > 250
    width, height = struct.unpack(">II", app.download(f"{plot} PNG", tmp_path).read_bytes()[16:24])
    assert min(width, height) > 1200


ODD_GRAPHS = {
    "one node": {"edge_index": np.zeros((2, 0), int), "x": [[1.0]], "y": [0]},
    "no edges": {"edge_index": np.zeros((2, 0), int), "x": np.eye(9), "y": np.arange(9) % 3},
    "one class": {"edge_index": [[0, 1], [1, 2]], "x": np.eye(6), "y": [0] * 6},
    "40 classes": {
        "edge_index": [range(199), range(1, 200)],
        "x": np.eye(200),
        "y": np.arange(200) % 40,
    },
    "only self-loops": {"edge_index": [range(8)] * 2, "x": np.eye(8), "y": np.arange(8) % 2},
    "constant features": {
        "edge_index": [[0, 1], [1, 2]],
        "x": np.ones((8, 3)),
        "y": np.arange(8) % 2,
    },
    "huge features": {
        "edge_index": [[0, 1], [1, 2]],
        "x": np.eye(8) * 1e300,
        "y": np.arange(8) % 2,
    },
    "no labels": {"edge_index": [[0, 1], [1, 2]]},
}


@pytest.mark.parametrize("name", ODD_GRAPHS)
def test_odd_graphs_work_in_every_panel(site, visit, tmp_path, name):
    np.savez(tmp_path / "odd.npz", **ODD_GRAPHS[name])
    app = visit(site.url).press("Your data").upload(tmp_path / "odd.npz")
    app.drag("noise", 1).drag("temperature", 0).click("matrix", 0.5, 0.5)
    assert app('[data-field="graph"]').input_value() == "upload"
    assert sum(app.bars().values()) == pytest.approx(1, abs=0.002)
    training = ["Train live"] if "y" in ODD_GRAPHS[name] else []
    for panel in ("Learn", "The arithmetic", "Test", "Does attention matter?", *training):
        text = app.press(panel).root.inner_text()
        assert not {"nan", "NaN", "nan%", "inf", "undefined"} & set(text.split())
        assert app.notice() == ""
        assert set(app.scrolls()) <= {"ASIDE"}


MOLECULES = """
import torch, gatviz
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GATConv, global_mean_pool

class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.atoms, self.conv = torch.nn.Embedding(5, 4), GATConv(4, 2, 3, concat=False)
    def forward(self, x, edge_index, batch):
        return global_mean_pool(self.conv(self.atoms(x), edge_index), batch)

def ring(n):
    nodes = torch.arange(n)
    return Data(nodes % 5, torch.stack([nodes, nodes.roll(1)]), y=torch.tensor([n % 2]))

torch.manual_seed(0)
batch, model = Batch.from_data_list([ring(n) for n in (4, 7, 5)]), Model()
"""


@pytest.mark.torch
def test_a_pyg_batch_shows_one_graph_at_a_time_live_and_offline(visit, tmp_path):
    exec(MOLECULES, made := {})
    batch, model = made["batch"], made["model"]
    _, (edges, alpha) = model.conv(
        model.atoms(batch.x), batch.edge_index, return_attention_weights=True
    )
    expected = sorted(alpha[batch.batch[edges[1]] == 1, 0].tolist())
    gatviz.export(tmp_path / "batch.html", batch, model, megabytes=0.8)
    (tmp_path / "mine.py").write_text(f"{MOLECULES}\ngatviz.explore(batch, model).servable()")
    with Server.panel(tmp_path, tmp_path / "mine.py") as server:
        for url in (
            server.url.replace("127.0.0.1", "localhost"),
            (tmp_path / "batch.html").as_uri(),
        ):
            app = visit(url)
            app('[data-field="member"]').fill("2")
            app('[data-field="member"]').press("Enter")
            cells = app.settled().columns("matrix", "cells")
            assert sorted(cells["alpha"]) == pytest.approx(expected, abs=6e-4)
            assert app.readouts()["True"] == "Class 1"
            assert not app('[data-field="noise"]').is_visible()
            assert app.drag("temperature", 0.1).columns("matrix", "cells") != cells
            app.page.close()
