import subprocess
import sys

import numpy as np
import pytest
from bokeh.core.enums import MarkerType
from matplotlib.colors import to_rgba_array
from matplotlib.markers import MarkerStyle
from scipy import stats

from gatviz.analysis import measures
from gatviz.core.cells import Cells
from gatviz.figures import colours, marks, quantities
from gatviz.layout.density import Density


def lightness(palette):
    return to_rgba_array(palette)[:, :3] @ [0.299, 0.587, 0.114]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_scale_can_be_read_in_greyscale(theme):
    palettes = [colours.node_palette(name, theme) for name in colours.NODE_RAMPS]
    for palette in [colours.alpha_palette(theme), colours.relative_palette(theme), *palettes]:
        grey = lightness(palette[:: len(palette) // 8])
        assert abs(np.sign(np.diff(grey)).sum()) == len(grey) - 1
        assert np.ptp(grey) > 0.45


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_plain_mean_is_grey(theme):
    palette = colours.relative_palette(theme)
    assert np.prod(colours.RELATIVE_RANGE) == 1
    assert np.ptp(to_rgba_array(palette[len(palette) // 2])[0, :3]) < 0.08


def test_both_libraries_have_every_shape():
    for shape, marker in zip(marks.SHAPES, marks.MARKERS, strict=True):
        assert shape in MarkerType and marker in MarkerStyle.markers


def test_a_density_image_is_clear_where_there_are_no_nodes():
    density = Density(np.array([[1, -1, -1]]), np.array([[9, 9, 0]]))
    image = colours.density_image(density, ["#000000", "#ff0000"])
    assert image[0, :2].tolist() == [[255, 0, 0, 255], [0x9A, 0xA0, 0xA8, 255]]
    assert image[0, 2, 3] == 0


def test_node_quantities():
    cells, alpha = Cells(np.array([[0, 1, 2, 1], [0, 0, 0, 1]]), 3), np.array([0.5, 0.3, 0.2, 1])
    assert measures.received(cells, alpha) == pytest.approx([0.5, 1.3, 0.2])
    expected = [stats.entropy(alpha[:3], base=3), np.nan, np.nan]
    assert measures.entropy_share(cells, alpha) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(("largest", "top"), [(0, 1), (1.00001, 1), (0.61, 0.8), (0.013, 0.015)])
def test_a_fitted_scale_ends_on_a_round_number(largest, top):
    assert quantities.fitted_top(np.array([0, largest, np.nan])) == top


def test_gatviz_and_the_shared_style_load_without_matplotlib():
    modules = "gatviz, gatviz.figures.colours, gatviz.figures.marks, gatviz.figures.quantities"
    code = f"import sys, {modules}; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_charged_atom_keeps_its_elements_colour():
    assert {colours.element_colour(name) for name in ("N", "N+", "N⁺", "N³⁻")} == {"#2547d0"}
