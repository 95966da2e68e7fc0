import os
from pathlib import Path

import pytest
from hypothesis import settings

# The workers already fill the cores, and idle BLAS and torch threads would spin on them.
os.environ.setdefault("OMP_NUM_THREADS", "1")
EVERYDAY_BROWSER_TESTS = ("test_page.py", "test_controls.py", "test_internals.py")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def temporary_cache(tmp_path_factory):
    """The tests neither read nor write the user's cache of trained networks."""
    own = tmp_path_factory.getbasetemp()
    run = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own  # the workers share one
    os.environ["GATVIZ_CACHE"] = str(run / "cache")


@pytest.fixture(scope="session")
def data_folder():
    folder = os.environ.get("GATVIZ_DATA")
    if not folder:
        pytest.skip("needs the public datasets: set GATVIZ_DATA (see docs/graphs.md)")
    return Path(folder)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        is_in_browser = item.path.parent.name == "browser"
        if is_in_browser:
            item.add_marker("browser")
        is_everyday = item.path.name in EVERYDAY_BROWSER_TESTS or not is_in_browser
        if "data_folder" in item.fixturenames or not is_everyday:
            item.add_marker("slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("torch"):
        pytest.importorskip("torch_geometric", reason="needs torch and PyTorch Geometric")


def pytest_sessionfinish(session):
    """In CI everything is installed, so a skipped test is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("GATVIZ_NO_SKIPS") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
