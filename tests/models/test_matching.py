import numpy as np
import pandas as pd
import pytest
from samples import block_graph

import gatviz

GRAPH = block_graph(60, classes=3, features=3)
EDGES = pd.DataFrame(GRAPH.edge_index.T, columns=["source", "target"])
NODES = pd.DataFrame(
    {
        "label": np.array(["ant", "bee", "cat"])[GRAPH.y],
        "age": GRAPH.x[:, 0],
        "city": ["Lima", "Oslo", "Oslo", "Rome"] * 15,
        "pay": GRAPH.x[:, 1],
    }
)


@pytest.fixture(scope="module")
def network():
    return gatviz.train(gatviz.load(EDGES, NODES), epochs=20)


def trace(nodes, network):
    return gatviz.trace(gatviz.load(EDGES, nodes), network)


def test_columns_are_matched_by_name(network):
    reordered = NODES[["pay", "city", "label", "age"]].assign(unknown=np.arange(60.0) % 7)
    result = trace(reordered, network)
    np.testing.assert_allclose(result.logits, trace(NODES, network).logits, atol=1e-6)
    assert "does not know, so unused: 1" in repr(result.graph)
    assert gatviz.train(result.graph, epochs=1).feature_names == network.feature_names


def test_a_longer_vector_is_not_cut_to_fit():
    short, long = (
        block_graph(30, features=width, feature_names=[f"x[{k}]" for k in range(width)])
        for width in (4, 6)
    )
    with pytest.raises(gatviz.InputError, match="trained on 4 features; the graph has 6"):
        gatviz.trace(long, gatviz.train(short, epochs=1))


def test_a_category_may_be_absent(network):
    whole = gatviz.load(EDGES, NODES)
    x = whole.x.toarray()
    lima, oslo = map(whole.feature_names.index, ("city=Lima", "city=Oslo"))
    x[:, oslo], x[:, lima] = x[:, oslo] + x[:, lima], 0
    by_hand = gatviz.trace(gatviz.Graph(whole.edge_index, x), network)
    result = trace(NODES.replace("Lima", "Oslo"), network)
    np.testing.assert_allclose(result.logits, by_hand.logits, atol=1e-6)


def test_classes_are_matched_by_name(network):
    nodes = NODES.replace({"ant": "", "cat": "asp"})
    graph = trace(nodes, network).graph
    assert graph.class_names == ["ant", "bee", "cat", "asp"]
    assert [[*graph.class_names, ""][k] for k in graph.labels] == nodes.label.tolist()


def test_the_page_takes_a_graph_that_is_all_test_nodes(network):
    graph = gatviz.load(EDGES, NODES.replace({"ant": ""}).assign(split="test"))
    state = gatviz.explore(graph, network).state
    unseen = network.unseen(gatviz.load(EDGES, NODES)) & (GRAPH.y > 0)
    assert state.accuracy == (trace(NODES, network).predicted == GRAPH.y)[unseen].mean()


def test_letter_case_makes_no_new_class_or_category(network):
    result = trace(NODES.replace({"ant": "Ant", "Oslo": "OSLO"}), network)
    usual = trace(NODES, network)
    np.testing.assert_allclose(result.logits, usual.logits, atol=1e-6)
    assert result.graph.labels.tolist() == usual.graph.labels.tolist()


def test_predictions_keep_the_network_s_class_names(network):
    for nodes in (NODES.drop(columns="label"), NODES.replace({"bee": "", "cat": ""})):
        assert trace(nodes, network).graph.class_names == ["ant", "bee", "cat"]


def test_numbered_classes_are_never_paired_with_names_by_the_alphabet(network):
    numbered = gatviz.load(EDGES, NODES.assign(label=GRAPH.y))
    with pytest.raises(gatviz.InputError, match=r"ant, bee, cat, but .* 0, 1, 2.*label=False"):
        gatviz.trace(numbered, network)
    with pytest.raises(gatviz.InputError, match="nothing says which is which"):
        trace(NODES, gatviz.train(numbered, epochs=1))
    # Here the user gave each name its number.
    named = gatviz.Graph(GRAPH.edge_index, GRAPH.x, GRAPH.y, class_names=["bee", "ant", "cat"])
    paired = gatviz.trace(GRAPH, gatviz.train(named, epochs=1)).graph
    assert "Class 1 is ant, Class 2 is cat)" in repr(paired)
