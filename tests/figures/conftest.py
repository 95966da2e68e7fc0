import matplotlib
import matplotlib.pyplot as plt
import pytest
from matplotlib.figure import Figure

matplotlib.use("agg")


@pytest.fixture
def ax():
    return Figure(figsize=(4, 5), dpi=60).add_subplot()


@pytest.fixture(autouse=True)
def no_figure_left_open():
    yield
    plt.close("all")
