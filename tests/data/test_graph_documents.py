import json
from io import BytesIO

import networkx as nx
import numpy as np
import pytest
from graph_files import arrows, both_ways, everything, npz, report, upload

from gatviz.core.errors import InputError
from gatviz.data.load import load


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
    assert everything(graph) == everything(load(sample(kind)))
    assert (graph.directed, graph.feature_names) == (kind is nx.DiGraph, ["height"])
    assert "Unused edge data: weight" in report(graph)


def test_karate():
    graph = load(nx.karate_club_graph())
    assert (graph.n, graph.edge_count, graph.name) == (34, 78, "Your graph")
    assert graph.class_names == ["Mr. Hi", "Officer"]


def test_vector_attributes():
    g = nx.path_graph(3)
    for k in g:
        g.add_node(k, x=np.array([k, 1.5]), y=[k % 2], style={"a": 1})
    graph = load(g)
    assert (graph.x.tolist(), graph.y.tolist()) == ([[0, 1.5], [1, 1.5], [2, 1.5]], [0, 1, 0])
    assert "Unused node data: style" in report(graph)
    g.nodes[1]["x"] = [1, 2, 3]
    assert "x (neither single values nor vectors of numbers of one length)" in report(load(g))
    with pytest.raises(InputError, match="features= cannot take 'x'"):
        load(g, features=["x"])


def test_direction_and_parallel_edges():
    edges = ["ab", "ab", "ba"]
    assert arrows(load(nx.MultiDiGraph(map(tuple, edges)))) == list(map(tuple, edges))
    assert arrows(load(nx.MultiDiGraph(map(tuple, edges)), directed=False)) == both_ways("ab")
    assert arrows(load(nx.Graph(map(tuple, edges)), directed=True)) == both_ways("ab")


def test_ids_that_read_alike_are_refused():
    with pytest.raises(InputError, match="node '1': the id '1' is already in node 1"):
        load(nx.Graph([(1, "1")]))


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
    assert "Unused arrays: pos" in report(graph)


def test_npz_with_benchmark_names():
    graph = upload(npz(edges=[[0, 1], [2, 1]], node_labels=list("aba"), val_masks=[[0, 1, 0]] * 3))
    assert (arrows(graph), graph.class_names) == (both_ways("01", "12"), ["a", "b"])
    assert graph.val_mask.tolist() == [False, True, False]


def test_every_split_of_an_npz_is_kept():
    content = npz(edges=[[0, 1], [2, 1]], y=[0, 1, 0], train_masks=[[1, 0, 0], [0, 0, 1]])
    assert (upload(content).splits, upload(content).train_mask.tolist()) == (2, [1, 0, 0])
    assert upload(content, split=1).train_mask.tolist() == [0, 0, 1]
    with pytest.raises(InputError, match="from 0 to 1"):
        upload(content, split=2)


def test_other_arrays_of_an_npz_can_be_chosen():
    content = npz(edges=[[0, 1]], x=[1.0, 2.0], y=[0, 0], kind=["a", "b"], pos=[[0, 1], [2, 3]])
    assert (upload(content).feature_names, upload(content).positions[1].tolist()) == (["x"], [2, 3])
    assert upload(content, label="kind").class_names == ["a", "b"]


def test_gephi_s_drawing_places_the_nodes_and_is_no_feature():
    g = nx.path_graph(3)
    for k in g:
        g.add_node(k, label=f"Town {k}", size=10.0 + k, r=k, g=0, b=9, x=2.0 * k, y=-1.0 * k)
    graph = upload(WRITERS["graphml"](g))
    assert (graph.names, graph.positions[2].tolist()) == (["Town 0", "Town 1", "Town 2"], [4, -2])
    assert "structural" in report(graph)


@pytest.mark.parametrize("space", ["gexf.net/1.2", "www.gexf.net/1.3", "www.gexf.net/1.2draft"])
def test_gexf_in_any_namespace(space):
    graph = upload(f"""<gexf xmlns="http://{space}" xmlns:viz="http://{space}/viz"><graph>
        <attributes class="node"><attribute id="0" title="age"><default>7</default></attribute>
        </attributes><nodes>
        <node id="a" label="Up"><viz:color hex="#AA3300"/><viz:position x="1" y="2" z="0"/></node>
        <node id="b" label="Down"><attvalues><attvalue for="0" value="3"/></attvalues>
        <viz:position x="3" y="4"/></node></nodes>
        <edges><edge source="a" target="b" type="directed"/></edges></graph></gexf>""")
    assert (graph.names, graph.positions.tolist()) == (["Up", "Down"], [[1, 2], [3, 4]])
    assert (graph.x.tolist(), arrows(graph), graph.y) == ([[7], [3]], [("a", "b")], None)


def test_nested_graphml_with_a_default_for_everything():
    graph = upload("""<graphml><key id="k" for="all" attr.name="age"><default>7</default></key>
        <graph><node id="a"/><node id="box"><graph><data key="k">1</data><node id="b"/>
        <node id="c"><data key="k">3</data></node><edge source="b" target="c"/></graph></node>
        <edge source="a" target="b"><data key="k">9</data></edge></graph></graphml>""")
    assert (arrows(graph), graph.x.ravel().tolist()) == (both_ways("ab", "bc"), [7, 7, 7, 3])


def test_gml_exponents_and_drawing():
    node = 'node [ id {0} label "a 1e{0}" w {0}e-05 graphics [ x {0} y 5 ] ]'
    graph = upload(f"graph [ {node.format(1)} {node.format(2)} edge [ source 1 target 2 ] ]")
    assert (graph.node_ids, graph.x.tolist()) == (["a 1e1", "a 1e2"], [[1e-5], [2e-5]])
    assert graph.positions.tolist() == [[1, 5], [2, 5]]


GRAPHML = "<graphml><graph>\n<node id='a'/>\n{}</graph></graphml>"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GRAPHML.format("<node id='a'/>"), "line 3: the id 'a' is already in line 2"),
        (GRAPHML.format("<edge source='a' target='b'/>"), "line 3: node 'b' is not among"),
        (GRAPHML.format("<node"), "cannot be read as GraphML"),
        ('{"nodes": [{"id": "a"}], "edges": [{"source": "a", "target": "b"}]}', "edge 1: node 'b'"),
        (GRAPHML.format("</graph><graph>"), "line 3 starts a second graph"),
        (GRAPHML.format("<hyperedge/>"), "line 3 starts a hyperedge"),
        ('{"a": 1}', "not node-link JSON"),
        (npz(x=[1]), "no array 'edge_index' or 'edges'; it has 'x'"),
        (npz(edges=[[0, 2]], x=[1, 2]), "names node 2"),
        (npz(edges=[[0, 1]], x=[1, np.inf]), "row 1: 'x' is infinite"),
        (npz(edges=[[0, 1]], x=np.array([{}, {}])), "Python objects"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_mistakes_are_named(content, message):
    with pytest.raises(InputError, match=message):
        upload(content)
