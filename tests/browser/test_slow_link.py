"""Waits are counted in what the link has to carry, so that a busy machine does not change them."""

import numpy as np
import pytest
from driving import Server
from samples import block_graph
from slow_link import SlowLink

import gatviz


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A graph whose frames are as large as Cora's. Few labels keep its training short."""
    folder, graph = tmp_path_factory.mktemp("slow"), block_graph(2700, degree=4)
    part = np.arange(graph.n) // 8
    masks = {"train_mask": part == 0, "val_mask": part == 1, "test_mask": part > 1}
    np.savez(folder / "graph.npz", edge_index=graph.edge_index, x=graph.x, y=graph.y, **masks)
    with Server.gatviz(folder, "graph.npz") as server:
        server.graph = gatviz.load(folder / "graph.npz")
        yield server


def test_pause_and_a_change_of_graph_take_effect_within_a_second(server, visit):
    def play_until(epoch):
        app.root.get_by_role("button", name="Play").click()
        for _ in range(2000):
            assert link.backlog() < 0.5
            if app('[data-key="play"]').inner_text() == "Pause" and shown() >= epoch:
                return
            app.page.wait_for_timeout(20)
        pytest.fail("Live training did not advance")

    def shown():
        return int(app(".epoch").inner_text())

    def seconds_until_settled():
        before, backlog = link.carried["down"], link.backlog()
        app.settled()
        return backlog + (link.carried["down"] - before) / link.bytes_per_second

    with SlowLink(server, megabits=100) as link:
        app = visit(f"{link.url}?panel=train")
        link.bytes_per_second = 4e6 / 8  # far less than twenty frames a second would need
        play_until(12)
        clicked_at = app(".epoch").evaluate(
            """(epoch) => { epoch.getRootNode().querySelector('[data-key="play"]').click()
                return Number(epoch.textContent) }"""
        )
        assert seconds_until_settled() < 1
        assert clicked_at <= shown() <= clicked_at + 4

        play_until(shown() + 5)
        app('[data-field="graph"]').select_option("karate")
        assert seconds_until_settled() < 1
        assert len(app.columns("graph", "discs")["x"]) == 34
        app.page.close()


def test_a_table_of_many_pieces_arrives_whole(server, visit, tmp_path):
    with SlowLink(server, megabits=40) as link:
        app = visit(f"{link.url}?panel=share&layer=1&head=3")
        before = link.carried["down"]
        path = app.download("Attention CSV", tmp_path)
        assert link.carried["down"] - before < path.stat().st_size / 2
        _, *rows = path.read_text("utf-8-sig").splitlines()
        assert len(rows) == 9 * len(server.graph.edges)

        path = app.settled().download("Only the head on show", tmp_path)
        assert path.name == "gatviz-attention-layer-1-head-3.csv"
        assert path.read_text().splitlines()[1:] == [r for r in rows if r.startswith("0,2,")]
        app.page.close()


def test_opening_takes_under_900_kB_and_a_second_visit_far_less(server, site, visit):
    for running, query in ((server, "?graph=communities"), (site, "")):
        with SlowLink(running, megabits=100) as link:
            app = visit(link.url + query, fresh=True)
            first = link.carried["down"]
            app.page.reload()
            app.settled()
            assert first < 900_000
            assert link.carried["down"] - first < 100_000
            app.page.close()


def test_an_upload_can_be_stopped_and_the_next_one_opens(server, visit, tmp_path):
    (tmp_path / "long.csv").write_text("source,target\n" + "first,second\n" * 2_000_000)
    (tmp_path / "short.csv").write_text("source,target\na,b\nb,c\n")
    with SlowLink(server, megabits=20) as link:
        app = visit(f"{link.url}?graph=communities&panel=data")
        assert not app(".stop-upload").is_visible()
        app(".drop input").set_input_files(tmp_path / "long.csv")
        app.press("Stop loading these files")
        assert link.carried["up"] < 13e6
        assert (app(".stop-upload").is_visible(), app.notice()) == (False, "")
        assert app('[data-field="graph"]').input_value() == "communities"
        assert len(app.upload(tmp_path / "short.csv").columns("graph", "rings")["x"]) == 3
        app.page.close()
