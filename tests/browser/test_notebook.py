import json
import shutil
import sys

import pytest
from driving import CHECKOUT, Gatviz, Server, free_port
from expected import assert_shows

from gatviz.state.state import State


def test_the_example_notebook_runs_two_explorers_in_jupyterlab(visit, tmp_path):
    pytest.importorskip("jupyterlab", reason="needs JupyterLab")
    shutil.copy(CHECKOUT / "examples" / "notebook.ipynb", tmp_path)
    settings = tmp_path / "settings" / "@jupyterlab" / "notebook-extension"
    settings.mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text(json.dumps({"windowingMode": "none"}))
    port = free_port()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", f"--port={port}"]
    command += [
        "--ip=127.0.0.1",
        "--IdentityProvider.token=test",
        "--LabApp.expose_app_in_browser=True",
    ]
    command += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    folders = (
        "JUPYTER_RUNTIME_DIR",
        "JUPYTER_CONFIG_DIR",
        "JUPYTERLAB_WORKSPACES_DIR",
        "IPYTHONDIR",
    )
    env = {name: str(tmp_path / name) for name in folders}
    env["JUPYTERLAB_SETTINGS_DIR"] = str(tmp_path / "settings")

    with Server(
        tmp_path, command, port, "/lab/tree/notebook.ipynb?token=test", "/api", env
    ) as server:
        lab = visit(server.url, (1500, 1000), wait=False, fresh=True)
        page = lab.page

        def run(command):
            page.evaluate("(name) => jupyterapp.commands.execute(name)", command)

        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
            " == 'idle'"
        )
        run("notebook:run-all-cells")
        cells = page.locator(".jp-CodeCell")
        club, scene = (Gatviz(page, cells.nth(k)).settled() for k in (1, 3))
        assert (club.focus(), club.value("temperature")) == ("33", 0.5)

        state = State()
        state.apply({"focus": 9, "noise": scene.drag("noise", 0.8).value("noise")})
        assert_shows(scene.click("matrix", 30, 9.5), state)
        assert (club.focus(), club.value("noise")) == ("33", 0)

        run("notebook:insert-cell-below")
        cells.last.locator(".cm-content").fill("page.state.focus = scene.state.focus")
        run("notebook:run-cell")
        club('[data-focus="name"]').get_by_text("9", exact=True).wait_for()

        page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
        # JupyterLab's own warnings are not ours to mend.
        lab.problems[:] = [p for p in lab.problems if "another host" in p or "blob:" in p]
        page.close()
