import base64
import gzip
import json
import re

import numpy as np
import pytest
from samples import block_graph

import gatviz


def contents(path):
    """Each of the file's compressed parts, after Bokeh: the index, then the sheets."""
    data = json.loads(re.search(r'id="gatviz-data">(.*?)</script>', path.read_text("utf-8"))[1])
    return [gzip.decompress(base64.b64decode(part)) for part in (data["index"], *data["sheets"])]


def stops(path):
    index = contents(path)[0]
    sheets = json.loads(index[4 : 4 + int.from_bytes(index[:4], "little")])["sheets"]
    return sum(len(s["stops"]["temperature"]) * len(s["stops"]["noise"]) for s in sheets)


def test_raw_features_stay_out_even_when_a_lesson_opens_the_arithmetic(tmp_path):
    base = block_graph(24)
    x = np.column_stack([base.x, np.full(24, 7351.125)])
    graph = gatviz.Graph(base.edge_index, x, base.y, node_ids=[f"name {k}" for k in range(24)])
    lesson = 'title = "t"\n[[step]]\nset = {panel = "arithmetic", focus = "name 3"}\nsay = "Look."'
    (tmp_path / "lesson.toml").write_text(lesson)
    network = gatviz.train(graph, epochs=2)
    gatviz.export(tmp_path / "page.html", graph, network, lesson=tmp_path / "lesson.toml")
    everything = b"".join(contents(tmp_path / "page.html"))
    assert b"name 23" in everything
    secrets = [b"7351", b'class=\\"worked', np.float32(7351.125), np.float64(7351.125), base.x[3]]
    assert not any(bytes(memoryview(secret)) in everything for secret in secrets)


@pytest.mark.lengthy
def test_a_larger_graph_gets_fewer_stops_within_the_same_budget(tmp_path):
    network, counts = gatviz.train(block_graph(40), epochs=5), []
    for nodes in (40, 300, 1000):
        graph = block_graph(nodes)
        gatviz.export(
            tmp_path / "page.html", gatviz.Graph(graph.edge_index, graph.x), network, megabytes=1.5
        )
        assert (tmp_path / "page.html").stat().st_size <= 1.5e6
        counts.append(stops(tmp_path / "page.html"))
    assert counts[0] > counts[1] > counts[2] > 1


def test_a_graph_that_cannot_fit_is_refused_before_any_training(tmp_path, monkeypatch):
    monkeypatch.delattr("gatviz.state.runs.Run.advance")
    with pytest.raises(gatviz.InputError, match="does not fit an offline file of 1 MB"):
        gatviz.export(tmp_path / "page.html", block_graph(20_000), megabytes=1)
    assert list(tmp_path.iterdir()) == []


def test_a_figure_s_name_is_refused_with_the_way_to_draw_one(tmp_path):
    with pytest.raises(gatviz.InputError, match="plot_graph"):
        gatviz.export(tmp_path / "figure.PDF")
    assert list(tmp_path.iterdir()) == []
