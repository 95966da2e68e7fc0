"""Whatever the bytes, the outcome is a Graph or a one-line InputError."""

import json
import os
from io import BytesIO

import networkx as nx
import numpy as np
from graph_files import EDGES, NODES, npz, unzipped, upload, xlsx, zipped
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from gatviz.core.errors import InputError

bounded = settings(max_examples=int(os.environ.get("GATVIZ_FUZZ_EXAMPLES", 100)))
WORDS = "a b c 0 1 2 -1 0.5 1,5 1,234 1e999 NA true id label y x split train test_mask source "
WORDS += 'target Type Directed V1 V2 # " é ٣ ² 1_0 inf'
DTYPES = ["?", "i1", "u8", ">i8", "f2", "f8", "c8", "U2", "S2"]
words = st.sampled_from(["", "", *WORDS.split()])
grids = st.integers(1, 5).flatmap(
    lambda width: st.lists(st.lists(words, min_size=width - 1, max_size=width), max_size=6)
)
tables = st.builds(
    lambda mark, rows: "\n".join(map(mark.join, rows)), st.sampled_from(",;\t "), grids
)
values = st.recursive(
    st.none() | st.integers() | st.floats() | words | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=2),
    max_leaves=4,
)


def samples():
    g = nx.path_graph(3)
    nx.set_node_attributes(g, {0: 1.5, 1: 2.0, 2: 0.5}, "height")
    for write in (nx.write_graphml, nx.write_gexf, nx.write_gml):
        write(g, stream := BytesIO())
        yield stream.getvalue()
    yield from (json.dumps(nx.node_link_data(g)).encode(), NODES.encode())
    yield from (npz(edges=[[0, 1]], x=[1.0, 2.0]), xlsx(edges=[["a", "b"], [1, 2.5]]))


def check(*contents):
    try:
        graph = upload(*contents)
    except InputError as error:
        lines = [str(error)]
    else:
        lines = graph.report
        assert len(graph.feature_names) == graph.x.shape[1]
    assert all(line.isprintable() for line in lines)


@bounded
@given(st.lists(tables, min_size=1, max_size=2))
def test_tables(contents):
    check(*contents)


@bounded
@given(st.lists(st.lists(words, min_size=4, max_size=4), min_size=1, max_size=3))
def test_node_columns(columns):
    rows = zip(["id", "a", "b", "c"], *columns, strict=True)
    check("source,target\na,b", "\n".join(map(";".join, rows)))


@bounded
@given(st.sampled_from(list(samples())), st.data())
def test_damaged_files(content, data):
    def damaged(content):
        start = data.draw(st.integers(0, len(content)))
        patch = data.draw(st.binary(max_size=4) | words.map(str.encode))
        return content[:start] + patch + content[start + data.draw(st.integers(0, 8)) :]

    if content.startswith(b"PK") and data.draw(st.booleans()):
        parts = unzipped(content)
        part = data.draw(st.sampled_from(sorted(parts)))
        check(zipped(parts | {part: damaged(parts[part])}))
    else:
        check(*[EDGES] * content.startswith(b"id,"), damaged(content))


@bounded
@given(st.lists(st.dictionaries(words, values, max_size=3), max_size=3), values)
def test_json(nodes, source):
    check(json.dumps({"nodes": nodes, "links": []}))
    check(json.dumps({"nodes": nodes, "links": [{"source": source, "target": 0}]}))


@bounded
@given(
    st.dictionaries(
        st.sampled_from(["edge_index", "x", "y", "train_mask", "node_ids"]),
        arrays.arrays(
            st.sampled_from(DTYPES).map(np.dtype),
            st.sampled_from([(), (0,), (2,), (2, 0), (2, 1), (2, 2), (2, 1, 2)]),
        ),
        max_size=2,
    )
)
def test_arrays(named):
    check(npz(edges=[[0, 1]], **named))
