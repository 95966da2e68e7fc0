from dataclasses import replace

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from drawn import coloured_lines, dense, file_of, random_layer, random_trace, texts, weights_drawn
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

from gatviz.analysis.explanation import Explanation
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph, Types
from gatviz.core.trace import Trace
from gatviz.figures import selection, whole
from gatviz.figures.graph import plot_graph
from gatviz.figures.matrix import plot_matrix
from gatviz.layout.arrangement import arrange

TURNS = np.arange(12) * np.pi / 6
PLACES = np.column_stack([500 + 40 * np.cos(TURNS), -7 + 40 * np.sin(TURNS)])
TRACE = random_trace(positions=PLACES)


def off_diagonal(matrix):
    return {ij: a for ij, a in np.ndenumerate(matrix) if ij[0] != ij[1] and not np.isnan(a)}


def dots(ax):
    return [each for each in ax.collections if isinstance(each, PathCollection)]


@pytest.mark.parametrize("scale", ["alpha", "relative"])
def test_a_nodes_half_of_an_edge_shows_what_the_other_end_takes_from_it(ax, scale):
    assert plot_graph(TRACE, 1, 1, scale=scale, ax=ax) is ax
    matrix = dense(TRACE, 1, 1)
    if scale == "relative":
        matrix *= np.isfinite(matrix).sum(axis=1, keepdims=True)
    assert weights_drawn(ax, PLACES, along=0.5) == pytest.approx(off_diagonal(matrix.T))
    assert np.allclose(dots(ax)[0].get_offsets(), PLACES)
    (halves,) = coloured_lines(ax)
    widths = np.array(halves.get_linewidths())[halves.get_array().argsort()]
    assert (np.diff(widths) >= 0).all() and widths[-1] > 3 * widths[0]


@pytest.mark.parametrize("heard", [False, True])
def test_arrows_point_at_the_node_that_attends(ax, heard):
    plot_graph(TRACE, head=0, focus="3", heard=heard, ax=ax)
    weights = off_diagonal(dense(TRACE)).items()
    expected = {(j, i): a for (i, j), a in weights if (j if heard else i) == 3}
    assert len(expected) > 1
    assert weights_drawn(ax, PLACES, along=0.9) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("layer", "heard", "outer"), [(1, False, 0), (0, True, 1), (0, False, None), (1, True, None)]
)
def test_the_outer_ring_shows_the_adjoining_layer_if_there_is_one(ax, layer, heard, outer):
    plot_graph(TRACE, layer, focus=3, heard=heard, near=True, ax=ax)
    rings = coloured_lines(ax)
    assert len(rings) == (1 if outer is None else 2)
    if outer is not None:
        assert np.isin(rings[1].get_array(), TRACE.layers[outer].alpha.mean(axis=1)).all()


def test_a_cross_marks_each_wrong_prediction(ax):
    plot_graph(TRACE, ax=ax)
    wrong = TRACE.output.argmax(axis=1) != TRACE.graph.y
    assert np.allclose(dots(ax)[-1].get_offsets(), PLACES[wrong])


def test_one_member_of_a_batch_is_drawn_with_its_own_prediction(ax):
    edges = np.array([[0, 1, 2, 3, 3, 4], [1, 0, 3, 2, 4, 3]])
    batch = {"batch": np.array([0, 0, 1, 1, 1]), "targets": np.array([[1.0], [-2.5]])}
    graph = Graph(edges, np.ones(5), positions=PLACES[:5], **batch)
    layer = random_layer(graph.edges.index, 5, heads=1)
    plot_graph(Trace(graph, (layer,), np.array([[9.0], [7.0]]), "values", True), member=1, ax=ax)
    weights = zip(*layer.edge_index, layer.alpha[:, 0], strict=True)
    expected = {(j, i): a for j, i, a in weights if i != j and i >= 2}
    assert weights_drawn(ax, PLACES, along=0.5) == pytest.approx(expected)
    assert "Predicted 7; true −2.5." in texts(ax)


def test_types_have_shapes_and_a_relation_can_stand_alone(ax):
    edges, relation = np.array([[1, 2, 3], [0, 0, 0]]), np.array([0, 1, 1])
    relations = (("director", "directs", "film"), ("actor", "acts in", "film"))
    types = Types(("film", "director", "actor"), np.array([0, 1, 2, 2]), relations, relation)
    layer = random_layer(edges, 4, heads=1, relation=relation, per_relation=True)
    layer.alpha[:, 0] = 1, 0.25, 0.75
    trace = Trace(Graph(edges, np.ones(4), positions=PLACES[:4], types=types), (layer,), None)
    plot_graph(trace, relation="acts in", scale="relative", ax=ax)
    assert weights_drawn(ax, PLACES, along=0.5) == {(2, 0): 0.5, (3, 0): 1.5}
    assert len({len(each.get_paths()[0]) for each in dots(ax)}) == 3
    assert {"film", "director", "actor"} <= set(texts(ax))


def test_dense_attention_beyond_the_edges_is_dotted(ax):
    layer = random_layer(np.indices((12, 12)).reshape(2, -1), 12, dense=True)
    plot_graph(replace(TRACE, layers=(layer,)), ax=ax)
    halves, beyond = coloured_lines(ax)
    assert len(halves.get_array()) == 2 * TRACE.graph.edge_count
    assert all(dashes for _, dashes in beyond.get_linestyles())
    assert "α with no edge" in texts(ax)


def test_a_molecule_has_letters_for_all_but_carbon_and_two_lines_for_a_double_bond(ax):
    edges = np.array([[0, 1, 1, 1, 2, 3], [1, 2, 3, 0, 1, 1]])
    graph = Graph(edges, np.ones(4), names=["C", "C", "O", "Cl"], bonds=np.array([1, 2, 1] * 2))
    plot_graph(Trace(graph, (random_layer(edges, 4),), None), legend=False, ax=ax)
    assert [text.get_text() for text in ax.texts] == ["O", "Cl"]
    assert len(ax.collections[-2].get_segments()) == 4


def test_an_explanation_shows_flow_as_width_and_effect_as_colour(ax):
    why = Explanation.of_flow(TRACE, 3)
    source, target = why.edge_index
    plot_graph(replace(why, effect=(source + target - 11.5) / 10), ax=ax)
    drawn, (lines,) = weights_drawn(ax, PLACES, along=0.85), coloured_lines(ax)
    assert len(drawn) > 5
    assert drawn == pytest.approx({(j, i): (i + j - 11.5) / 10 for j, i in drawn})
    flow = [why.flow[np.isin(why.edge_index, e).all(0) & (source != target)].sum() for e in drawn]
    assert np.corrcoef(flow, lines.get_linewidths())[0, 1] > 0.999


def test_names_never_overlap(ax):
    plot_graph(random_trace(60, names=["a long name"] * 60), names=True, legend=False, ax=ax)
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent().padded(-1) for text in ax.texts if text.get_visible()]
    assert len(boxes) > 20
    assert {box.count_overlaps(boxes) for box in boxes} == {1}


def test_a_huge_graph_is_a_density_image(ax, monkeypatch):
    monkeypatch.setattr(whole, "MOST_NODES", 10)
    plot_graph(TRACE, ax=ax)
    assert (ax.images[0].get_array()[..., 3] > 0).sum() == 12
    assert not coloured_lines(ax)


def test_a_grid_is_laid_out_once_and_shares_a_scale_and_a_key(monkeypatch):
    calls, trace = [], random_trace()
    monkeypatch.setattr(selection, "arrange", lambda *given: calls.append(1) or arrange(*given))
    axes = Figure().subplots(2, 2)
    for (layer, head), ax in np.ndenumerate(axes):
        plot_graph(trace, layer, head, ax=ax)
    assert len(calls) == 1
    assert len({coloured_lines(ax)[0].get_clim() for ax in axes.flat}) == 1
    assert [len(ax.child_axes) for ax in axes.flat] == [0, 0, 0, 1]


def test_the_mean_of_the_heads_is_on_the_scale_of_a_grids_key():
    trace, axes = random_trace(edges=200, layers=1), Figure().subplots(1, 3)
    for head, ax in zip([0, 1, "mean"], axes, strict=True):
        plot_graph(trace, head=head, ax=ax)
    (bar,) = [bar for ax in axes for bar in ax.child_axes]
    assert {coloured_lines(ax)[0].get_clim() for ax in axes} == {bar.get_xlim()}


def test_what_differs_between_a_grids_panels_is_told_under_each():
    axes = Figure().subplots(1, 3)
    plot_graph(random_trace(class_names=["P", "Q", "R"]), vmax=0.5, ax=axes[0])
    plot_graph(TRACE, focus=3, ax=axes[1])
    plot_graph(TRACE, ax=axes[2])
    assert [ax.child_axes[0].get_xlim() for ax in axes] == [(0, 0.5), (0, 1), (0, 1)]
    told = [" ".join(texts(ax)).split() for ax in axes]
    for word, where in {"P": [0], "A": [1, 2], "Arrows:": [1], "wrong": [2]}.items():
        assert [k for k, words in enumerate(told) if word in words] == where


def test_an_arrangement_decides_the_positions(ax):
    arrangement = arrange(TRACE.graph, springs=True)
    plot_graph(TRACE, arrangement=arrangement, ax=ax)
    assert np.allclose(dots(ax)[0].get_offsets(), arrangement.positions)


@pytest.mark.parametrize("plot", [plot_graph, plot_matrix])
def test_the_users_colours_and_style_are_followed_and_no_setting_changes(plot):
    style = ["dark_background", {"font.size": 20, "figure.figsize": (9, 8), "figure.dpi": 20}]
    with plt.style.context(style):
        before = dict(mpl.rcParams)
        ax = plot(TRACE, cmap="viridis", vmin=0.1, vmax=0.3)
        file_of(ax, "svg")
        assert dict(mpl.rcParams) == before
    painted = next(each for each in ax.collections if each.get_array() is not None)
    assert (painted.cmap.name, painted.get_clim()) == ("viridis", (0.1, 0.3))
    assert list(ax.figure.get_size_inches()) == [9, 8]
    label = ax.child_axes[0].xaxis.label
    assert label.get_size() > 13 and min(mpl.colors.to_rgb(label.get_color())) > 0.8


@pytest.mark.parametrize("plot", [plot_graph, plot_matrix])
@pytest.mark.parametrize("layout", ["own", None, "constrained", "tight"])
def test_the_key_is_never_cut_off(plot, layout):
    figure = Figure(figsize=(6.4, 4.8), dpi=50, layout=None if layout == "own" else layout)
    ax = plot(TRACE, focus=3, ax=None if layout == "own" else figure.add_subplot())
    ax.figure.draw_without_rendering()
    titles = [ax.xaxis.label, ax.yaxis.label] if ax.axison else []
    for part in [*ax.child_axes, *ax.artists[1:], *ax.texts, *titles]:
        assert all(ax.figure.bbox.contains(*xy) for xy in part.get_tightbbox().get_points())


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"layer": 2}, "layer"),
        ({"head": "max"}, "head"),
        ({"focus": "nobody"}, "focus"),
        ({"focus": 12}, "focus"),
        ({"member": 1}, "member"),
        ({"scale": "log"}, "scale"),
        ({"colour": "red"}, "colour"),
        ({"near": True}, "focus"),
        ({"relation": "cites"}, "relation"),
        ({"readout": 1}, "readout"),
        ({"vmin": 1, "vmax": 0.5}, "vmin"),
        ({"vmin": 0, "scale": "relative"}, "vmin"),
        ({"cmap": "no such"}, "cmap"),
        ({"ax": np.zeros(2)}, "ax"),
    ],
)
@pytest.mark.parametrize("plot", [plot_graph, plot_matrix])
def test_a_bad_option_is_named_and_leaves_no_figure_behind(plot, options, named):
    with pytest.raises(InputError, match=named):
        plot(TRACE, **options)
    assert plt.get_fignums() == []


VIEWS = [
    {},
    {"scale": "relative", "head": 1, "names": True},
    {"focus": 0},
    {"focus": 0, "heard": True, "near": True},
    {"focus": 0, "layer": 1, "near": True, "colour": "entropy"},
    {"colour": "received"},
    {"readout": 0, "scale": "relative"},
    "explanation",
]


@settings(max_examples=25)
@given(
    n=st.integers(1, 9),
    edges=st.integers(0, 12),
    places=st.sampled_from([None, "one spot", "a line"]),
    task=st.sampled_from(["classes", "values", "labels", None]),
    view=st.sampled_from(VIEWS),
    plot=st.sampled_from([plot_graph, plot_graph, plot_matrix]),
)
def test_any_small_graph_draws_without_a_warning(n, edges, places, task, view, plot):
    positions = places and np.outer(np.arange(n), [0, places == "a line"])
    trace = random_trace(n, edges, positions=positions)
    trace = replace(trace, task=task) if task else replace(trace, output=None)
    subject, view = (Explanation.of_flow(trace, 0), {}) if view == "explanation" else (trace, view)
    ax = plot(subject, ax=Figure(figsize=(4, 5), dpi=30).add_subplot(), legend=False, **view)
    assert len(set(file_of(ax, "raw"))) > 2
