import json
from io import BytesIO

import networkx as nx
import numpy as np
import pytest
from graph_files import arrows, both_ways, everything, npz, report, upload

from gatviz.core.errors import InputError
from gatviz.data.from_networkx import convert


def sample(kind=nx.Graph):
    g = kind()
    for k, node in enumerate(["Zoë", "007", "7", "NA"]):
        g.add_node(node, club="AB"[k % 2], height=k / 2)
    g.add_edges_from([("Zoë", "007"), ("7", "007")], weight=2.0)
    return g


def written(write, g):
    write(g, stream := BytesIO())
    return stream.getvalue()


WRITERS = {
    "graphml": lambda g: written(nx.write_graphml, g),
    "gexf": lambda g: written(nx.write_gexf, g),
    "gml": lambda g: written(nx.write_gml, g),
    "edges": lambda g: json.dumps(nx.node_link_data(g, edges="edges")),
    "links": lambda g: json.dumps(nx.node_link_data(g, edges="links")).encode("utf-16"),
}


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("form", WRITERS)
def test_documents_match_the_graph_that_they_were_written_from(form, kind):
    graph = upload(WRITERS[form](sample(kind)))
    assert everything(graph) == everything(convert(sample(kind)))
    assert (graph.directed, graph.feature_names) == (kind is nx.DiGraph, ["height"])
    assert "Unused edge data: weight" in report(graph)


def test_karate():
    graph = convert(nx.karate_club_graph(), name="Karate")
    assert (graph.n, graph.edge_count, graph.name) == (34, 78, "Karate")
    assert graph.class_names == ["Mr. Hi", "Officer"]


def test_vector_attributes():
    g = nx.path_graph(3)
    for k in g:
        g.add_node(k, x=np.array([k, 1.5]), y=[k % 2], style={"a": 1})
    graph = convert(g)
    assert (graph.x.tolist(), graph.y.tolist()) == ([[0, 1.5], [1, 1.5], [2, 1.5]], [0, 1, 0])
    assert "Unused node data: style" in report(graph)
    g.nodes[1]["x"] = [1, 2, 3]
    with pytest.raises(InputError, match="node '1': 'x' has 3 values; others have 2"):
        convert(g)


def test_direction_and_parallel_edges():
    edges = ["ab", "ab", "ba"]
    assert arrows(convert(nx.MultiDiGraph(map(tuple, edges)))) == list(map(tuple, edges))
    assert arrows(convert(nx.MultiDiGraph(map(tuple, edges)), directed=False)) == both_ways("ab")
    assert arrows(convert(nx.Graph(map(tuple, edges)), directed=True)) == both_ways("ab")


def test_ids_that_read_alike_are_refused():
    with pytest.raises(InputError, match="2 nodes that read as '1'"):
        convert(nx.Graph([(1, "1")]))


def test_d3_names_and_positions():
    text = '{"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0}]}'
    assert arrows(upload(text, directed=True)) == [("b", "a")]


def test_classic_gml_with_a_repeated_edge():
    nodes = "".join(f'node [ id {k} label "n{k}" value "{v}" ]\n' for k, v in enumerate("lcl"))
    graph = upload(f'Creator "x"\ngraph\n[\n{nodes}' + "edge [ source 0 target 1 ]\n" * 2 + "]")
    assert (arrows(graph), graph.class_names) == (both_ways(("n0", "n1")), ["c", "l"])


def test_npz_with_pyg_names():
    masks = np.array([[1, 0], [0, 1], [0, 0]], bool)
    edges = [[0, 0, 2], [1, 1, 1]]
    graph = upload(npz(edge_index=edges, x=np.eye(3), y=[2, -1, 0], train_mask=masks, pos=[1]))
    assert (graph.edge_index.tolist(), graph.y.tolist()) == (edges, [2, -1, 0])
    assert graph.train_mask.tolist() == [True, False, False]
    assert "Unused node data: pos" in report(graph)


def test_npz_with_benchmark_names():
    graph = upload(npz(edges=[[0, 1], [2, 1]], node_labels=list("aba"), val_masks=[[0, 1, 0]] * 3))
    assert (arrows(graph), graph.class_names) == (both_ways("01", "12"), ["a", "b"])
    assert graph.val_mask.tolist() == [False, True, False]


GRAPHML = "<graphml><graph>\n<node id='a'/>\n{}</graph></graphml>"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GRAPHML.format("<node id='a'/>"), "line 3: the id 'a' is repeated"),
        (GRAPHML.format("<edge source='a' target='b'/>"), "line 3: node 'b' is not among"),
        (GRAPHML.format("<node"), "cannot be read as GraphML"),
        ('{"nodes": [{"id": "a"}], "edges": [{"source": "a", "target": "b"}]}', "edge 1: node 'b'"),
        ('{"a": 1}', "not node-link JSON"),
        (npz(x=[1]), "no array 'edge_index' or 'edges'; it has 'x'"),
        (npz(edges=[[0, 2]], x=[1, 2]), "names node 2"),
        (npz(edges=[[0, 1]], x=[1, np.nan]), "row 1 of 'x' holds NaN"),
        (npz(edges=[[0, 1]], x=np.array([{}, {}])), "Python objects"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_mistakes_are_named(content, message):
    with pytest.raises(InputError, match=message):
        upload(content)
