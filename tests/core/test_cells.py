import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from gatviz.core.graph import Graph, Types
from gatviz.core.trace import LayerTrace, Trace

triples = st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=1, max_size=20)


@given(triples, st.booleans())
def test_cells_agree_with_a_dense_table_of_targets_relations_and_sources(edges, per_relation):
    target, relation, source = np.transpose(edges)
    weight, table = np.arange(1.0, len(edges) + 1), np.zeros((3, 3, 3))
    np.add.at(table, (target, relation, source), weight)
    axes = 2 if per_relation else (1, 2)
    sums = np.broadcast_to(table.sum(axes, keepdims=True), table.shape)
    sizes = np.broadcast_to((table > 0).sum(axes, keepdims=True), table.shape)
    alpha = (weight / sums[target, relation, source])[:, None]
    layer = LayerTrace(np.stack([source, target]), alpha, 3, "", relation, per_relation)

    for cells in (layer.cells, layer.cells.only(1)):
        at = cells.target, cells.relation, cells.source
        assert_allclose(cells.values(alpha)[0], table[at] / sums[at])
        assert cells.row_size.tolist() == sizes[at].tolist()
    assert len(layer.cells) == np.count_nonzero(table)
    assert layer.cells.only(1).degree.tolist() == np.count_nonzero(table[:, 1], axis=1).tolist()
    for node, rows in enumerate(table if per_relation else table.reshape(3, 1, 9)):
        bits = [stats.entropy(row, base=2) for row in rows if row.any()]
        assert_allclose(layer.entropy[node, 0], np.mean(bits or [0]), atol=1e-9)


def test_a_frame_counts_ids_within_each_graph_and_type():
    edges, relation = np.array([[0, 1], [2, 3]]), np.zeros(2, int)
    types = Types(("a", "b"), np.array([0, 0, 1, 1]), (("a", "likes", "b"),), relation)
    graph = Graph(edges, np.ones(4), types=types, batch=np.array([0, 1, 0, 1]))
    frame = Trace(graph, (LayerTrace(edges, np.ones((2, 1)), 4, "", relation),), None).to_frame()
    assert frame.iloc[1].to_dict() == {
        **{"layer": 0, "head": 0, "graph": 1, "source_type": "a", "source": "0"},
        **{"relation": "likes", "target_type": "b", "target": "0", "alpha": 1},
    }
