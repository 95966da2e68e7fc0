import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import pytest
from drawn import file_of, random_layer, random_trace
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

import gatviz
from gatviz.core.trace import Trace
from gatviz.figures.graph import plot_graph
from gatviz.figures.matrix import plot_matrix
from gatviz.figures.saving import saved

NAMES = ["$5 or $6", r"$\frac{$", "a\x00b\x1b", "<b>&", "_hidden", "two\nlines", "\ud800", ""]
DRAWN = {"$5 or $6", r"$\frac{$", "a�b�", "<b>&", "_hidden", "two lines", "�"}


def svg_texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.mark.parametrize("plot", [plot_graph, plot_matrix])
@pytest.mark.parametrize("field", ["names", "class_names"])
def test_any_name_is_text_in_the_users_own_svg(ax, plot, field):
    plot(random_trace(8, y=range(8), **{"class_names": None, field: NAMES}), ax=ax)
    assert set(svg_texts(file_of(ax, "svg"))) >= DRAWN
    assert b"/Font" in file_of(ax, "pdf")


@pytest.mark.parametrize(("plot", "order"), [(plot_graph, 1), (plot_matrix, -1)])
def test_letters_that_the_font_lacks_come_from_another(plot, order, caplog, monkeypatch):
    """DejaVu Sans has no の, but Matplotlib's regular STIX does. A missing letter would warn."""
    monkeypatch.setattr(fontManager, "ttflist", fontManager.ttflist[::order])  # it has no set order
    trace = random_trace(3, names=["の", "a の", "b"], class_names=["の", "y", "z"], y=range(3))
    assert saved(plot, trace, {"focus": 0}, "の", "pdf").startswith(b"%PDF")
    assert not caplog.records


def test_other_figures_keep_matplotlibs_own_svg(ax):
    file_of(plot_graph(random_trace(), ax=ax), "svg")
    assert svg_texts(file_of(Figure().add_subplot(), "svg")) == []


def test_a_caption_is_wrapped_and_whole():
    caption, figures = f"Costs $1 or $2. {'Some words. ' * 30}{'W' * 120}", []

    def plot(trace, ax):
        figures.append(ax.figure)
        return plot_matrix(trace, ax=ax)

    svg = saved(plot, random_trace(), {}, caption, "svg")
    assert caption.replace(" ", "") in "".join(filter(None, svg_texts(svg))).replace(" ", "")
    (figure,) = figures
    figure.draw_without_rendering()
    key_bottom = min(legend.get_window_extent().y0 for legend in figure.axes[0].artists[1:])
    for line in figure.texts:
        box = line.get_window_extent()
        assert 0 < box.x0 < box.x1 < figure.bbox.x1 and 0 < box.y0 < box.y1 < key_bottom


def test_threads_get_the_same_file_and_leave_no_figure():
    trace = random_trace()
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(lambda _: saved(plot_graph, trace, {"focus": 3}), range(2))
    assert one == other and one.startswith(b"%PDF")
    assert plt.get_fignums() == []


def test_saving_needs_no_pyplot():
    code = """
import sys
from drawn import random_trace
from gatviz.figures.graph import plot_graph
from gatviz.figures.saving import saved
assert saved(plot_graph, random_trace(2), {"legend": False}, format="png").startswith(b"\\x89PNG")
assert "matplotlib.pyplot" not in sys.modules
"""
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", code], check=True, env=env)


def test_an_unknown_format_is_refused():
    with pytest.raises(gatviz.InputError, match="pdf, svg, png"):
        saved(plot_graph, random_trace(), format="html")


def test_coras_pdfs_are_under_a_megabyte(data_folder):
    cora = gatviz.load("cora")
    trace = Trace(cora, (random_layer(cora.edges.index, cora.n),), None)
    assert max(len(saved(plot, trace)) for plot in (plot_graph, plot_matrix)) < 1e6
