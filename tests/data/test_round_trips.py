"""Graphs that other programs wrote must come back as they were."""

import json
import shutil
import subprocess
from io import BytesIO

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from graph_files import arrows, npz, upload
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import sparse

from gatviz import load
from gatviz.core.arrays import dense

AWKWARD = [
    "007",
    "7",
    "NA",
    "nan",
    "東京",
    "Zoë",
    "a b",
    "a,b",
    "a;b",
    'say "hi"',
    "#tag",
    "<b>&",
    "1.5",
]
ids = st.sampled_from(AWKWARD) | st.integers(0, 999).map("n{:x}x".format)
numbers = st.integers(-(10**7), 10**7).map(lambda k: k / 16) | st.sampled_from([1e-5, 2.5e20])


@st.composite
def graphs(draw):
    g = nx.DiGraph() if draw(st.booleans()) else nx.Graph()
    for node in (nodes := draw(st.lists(ids, min_size=3, max_size=7, unique=True))):
        looks = {"name": draw(st.sampled_from(["Emma", "Ø, the", "1984"])), "x": draw(numbers)}
        facts = {"shelf": draw(st.sampled_from(["sea", "war & peace"])), "mass": draw(numbers)}
        g.add_node(
            node, **looks, y=draw(numbers), **facts, split=draw(st.sampled_from(["train", "test"]))
        )
    g.add_edges_from(
        draw(st.lists(st.tuples(*[st.sampled_from(nodes)] * 2), min_size=1, max_size=12))
    )
    # Among numbered nodes, NA is how R writes a gap, and is refused.
    ends = {end for edge in g.edges for end in edge}
    assume(not ends & {"NA", "nan"} or ends - {"NA", "nan", "7", "007"})
    return g


def frames(g):
    nodes = pd.DataFrame.from_dict(dict(g.nodes(data=True)), orient="index").rename_axis("id")
    return nx.to_pandas_edgelist(g), nodes.reset_index()


def tables(**options):
    def read(g, **choices):
        texts = (frame.to_csv(**options) for frame in frames(g)[::-1])
        return upload(*texts, directed=g.is_directed(), decimal=options.get("decimal"), **choices)

    return read


def workbook(g, **choices):
    with pd.ExcelWriter(stream := BytesIO(), engine="openpyxl") as book:
        for k, frame in enumerate(frames(g)):
            frame.to_excel(book, sheet_name=f"Sheet{k}", index=False)
    return upload(stream.getvalue(), directed=g.is_directed(), **choices)


def document(write):
    def read(g, **choices):
        write(g, stream := BytesIO())
        return upload(stream.getvalue(), **choices)

    return read


def matrix_table(g, **choices):
    return upload(nx.to_pandas_adjacency(g).T.to_csv(), frames(g)[1].to_csv(index=False), **choices)


def arrays(g, **choices):
    nodes, index = frames(g)[1], np.array(sparse.coo_array(nx.to_numpy_array(g)).coords)
    content = npz(
        edge_index=index,
        node_ids=list(g),
        x=nodes[["mass"]],
        pos=nodes[["x", "y"]],
        **{key: list(nodes[key]) for key in ("name", "shelf")},
        **{f"{part}_mask": nodes.split == part for part in ("train", "test")},
    )
    return upload(content, **choices)


FORMATS = {
    "csv": tables(index=False),
    "tsv with row numbers": tables(sep="\t", lineterminator="\r\n"),
    "German csv": tables(sep=";", decimal=",", index=False),
    "spaces": tables(sep=" ", index=False),
    "matrix": matrix_table,
    "xlsx": workbook,
    "graphml": document(nx.write_graphml),
    "gexf": document(nx.write_gexf),
    "gml": document(nx.write_gml),
    "json": lambda g, **choices: upload(json.dumps(nx.node_link_data(g)), **choices),
    "npz": arrays,
    "networkx": load,
    "frames": lambda g, **choices: load(*frames(g), directed=g.is_directed(), **choices),
}


@pytest.mark.parametrize("form", FORMATS)
@settings(max_examples=10)
@given(graphs())
def test_a_random_graph_comes_back(form, g):
    graph = FORMATS[form](g, label="shelf")
    assert arrows(graph) == sorted(g.to_directed().edges)
    assert (graph.node_ids, graph.x.shape[1]) == (list(g), 1)
    for k, (_, data) in enumerate(g.nodes(data=True)):
        assert data == {
            "name": graph.names[k],
            "x": graph.positions[k, 0],
            "y": graph.positions[k, 1],
            "shelf": graph.class_names[graph.y[k]],
            "mass": graph.x[k, 0],
            "split": "test" if graph.test_mask is not None and graph.test_mask[k] else "train",
        }


PEOPLE = [("Zoë", "red", 1234.5, 0.45, 23000, True), ("Bo, Jr", "blue", -0.25, 0.05, 950, False)]
LOCALE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Setup/L10N"><prop oor:name="ooSetupSystemLocale">
<value>{}</value></prop></item></oor:items>"""


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize(
    ("locale", "separator", "money", "written"),
    [("en-US", ",", "[$$]#,##0", "1,234.50"), ("de-DE", ";", "#,##0 [$€]", "1.234,50")],
)
@pytest.mark.lengthy
def test_files_that_libreoffice_saved(tmp_path, locale, separator, money, written):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (
        ["Members"],
        [],
        ["id", "label", "pay", "share", "price", "keen", "twice"],
        *PEOPLE,
    ):
        sheet.append(row)
    for row in (4, 5):
        sheet[f"G{row}"] = f"=2*C{row}"
        for column, shown_as in zip("CDE", ("#,##0.00", "0%", money), strict=True):
            sheet[f"{column}{row}"].number_format = shown_as
    book.save(tmp_path / "nodes.xlsx")
    (tmp_path / "profile/user").mkdir(parents=True)
    (tmp_path / "profile/user/registrymodifications.xcu").write_text(LOCALE.format(locale))
    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    forms = {"nodes.csv": f"csv:Text - txt - csv (StarCalc):{ord(separator)},34,76"}
    if locale == "de-DE":  # a workbook stores its numbers alike in every locale
        forms["nodes.xlsx"] = "xlsx"
    for form in forms.values():
        convert = ["--convert-to", form, "--outdir", "saved", "nodes.xlsx"]
        subprocess.run([*office, *convert], cwd=tmp_path, check=True, capture_output=True)
    assert written in (tmp_path / "saved/nodes.csv").read_text(encoding="utf-8")
    edges = pd.DataFrame({"source": ["Zoë"], "target": ["Bo, Jr"]})
    for name in forms:
        graph = load(edges, tmp_path / "saved" / name)
        assert (graph.node_ids, graph.y.tolist()) == (["Zoë", "Bo, Jr"], [1, 0])
        assert dense(graph.x).tolist() == [[*row[2:], 2 * row[2]] for row in PEOPLE]
