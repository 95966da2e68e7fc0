"""Drops and menus in every order, with no browser."""

import asyncio
import base64

import pytest
from graph_files import everything
from hypothesis import given, settings
from hypothesis import strategies as st

import gatviz
from gatviz.data.choices import Choices
from gatviz.hosts.server import drafts, uploads
from gatviz.hosts.server.jobs import Jobs
from gatviz.page import column_menus
from gatviz.state.state import UPLOAD, State

EDGES = "source,target,other\n0,1,2\n1,2,3\n2,3,0\n3,0,1"
NODES = "id,name,club,shelf,x,y,age\n0,A,u,p,0,0,5\n1,B,v,p,1,0,6\n2,C,u,q,1,1,7\n3,D,v,q,0,1,9"


class Visitor:
    def __init__(self):
        self.state, self.notices = State(), []
        self.jobs = Jobs(lambda: None, lambda error: self.notices.append(repr(error)))
        self.uploads = uploads.Uploads(self.state, self.jobs, self.notices.append)

    def send(self, *steps):
        async def conversation():
            for step in steps:
                self.uploads.receive(step)
            while self.jobs.progress:
                await asyncio.sleep(0.001)

        self.notices.clear()
        asyncio.run(conversation())
        self.menus = self.uploads.news()["menus"]
        return self

    def drop(self, **files):
        pieces = [
            {"name": n, "piece": base64.b64encode(text.encode())} for n, text in files.items()
        ]
        return self.send({"files": [(name, 1) for name in files]}, *pieces, {"done": True})

    def change(self, what, value, **more):
        return self.send({"change": {"what": what, "value": value, **more}})

    @property
    def graph(self):
        return self.state.experiments[UPLOAD].graph


@pytest.mark.parametrize("order", ["en", "ne"])
def test_files_come_in_any_order(order):
    visitor = Visitor()
    for name in order:
        assert visitor.drop(**{name: EDGES if name == "e" else NODES}).notices == []
    assert visitor.graph.names == list("ABCD")
    assert visitor.drop(unrelated="from,to\n0,1\n1,2").graph.y is None


def test_the_next_graph_may_start_with_its_node_table():
    visitor = Visitor().drop(e=EDGES, n=NODES).drop(people="id,label\nann,u\nbo,v")
    assert visitor.drop(friends="from,to\nann,bo").graph.class_names == ["u", "v"]


def test_a_mended_file_replaces_its_namesake_and_the_choices_stay():
    visitor = Visitor().drop(e=EDGES, n=NODES.replace("1,B", "0,B"))
    assert "n, row 3" in visitor.notices[0]
    visitor.drop(n=NODES).change("role", "label", holds="nodes", column="shelf")
    assert visitor.drop(n=NODES.replace(",q,", ",r,")).graph.class_names == ["p", "r"]
    assert visitor.drop(n=NODES.replace("shelf", "room")).graph.class_names == ["u", "v"]


def test_wrong_drops_cost_neither_the_network_nor_the_edits():
    visitor = Visitor().drop(e=EDGES, n=NODES)
    state, experiment = visitor.state, visitor.state.source()
    state.apply({"edits": [("cut", 0, 1)], "heads": 2})
    live, before = state.start_live(), state.settings()
    assert "is a PDF" in visitor.drop(paper="%PDF-1.7").notices[0]
    assert (state.settings(), state.live) == (before, live)
    visitor.drop(one="from,to\na,b").drop(two="from,to\nc,d").change("back", 1)
    assert (state.source(), state.settings(), state.live) == (experiment, before, live)
    assert visitor.change("back", 0).graph.node_ids == ["c", "d"]


def test_edits_to_a_built_in_graph_can_be_had_back():
    visitor = Visitor()
    visitor.state.apply({"graph": "karate", "edits": [("mute", 0, 1)]})
    before = visitor.state.settings()
    assert "Earlier: your edits" in visitor.drop(e=EDGES).menus
    assert visitor.change("back", 0).state.settings() == before


def test_the_two_ends_are_chosen_one_at_a_time():
    visitor = Visitor().drop(e=EDGES.replace("source,target", "who,whom"))
    assert (
        "choose the column for “Target”"
        in visitor.change("role", "source", holds="edges", column="whom").menus
    )
    assert visitor.change("role", "target", holds="edges", column="other").graph.edge_count == 4
    assert "ends=(&#39;whom&#39;, &#39;other&#39;)" in visitor.menus


def test_files_that_are_held_count_towards_the_server_s_limit(monkeypatch):
    first = Visitor().drop(e=EDGES)
    monkeypatch.setattr(uploads, "_visitors", {first.uploads})
    monkeypatch.setattr(uploads, "MAX_BYTES_HELD", len(EDGES) + 5)
    with pytest.raises(gatviz.InputError, match="busy"):
        Visitor().drop(e=EDGES)
    first.uploads.close()
    assert Visitor().drop(e=EDGES).graph.n == 4


def test_a_worker_process_gives_the_same_answers(monkeypatch):
    monkeypatch.setattr(uploads, "QUICK_BYTES", 0)
    visitor = Visitor().drop(n=NODES).drop(e=EDGES)
    assert visitor.change("role", "label", holds="nodes", column="shelf").notices == []
    assert (visitor.graph.class_names, visitor.graph.names) == (["p", "q"], list("ABCD"))


@settings(max_examples=25)
@given(st.data())
def test_the_call_that_is_shown_gives_the_graph_that_is_shown(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("call")
    files = {str(folder / "e"): EDGES.encode(), str(folder / "n"): NODES.encode()}
    (folder / "e").write_text(EDGES)
    (folder / "n").write_text(NODES)
    draft = drafts.read(files, Choices())
    for _ in range(4):
        excerpt = data.draw(st.sampled_from(draft.excerpts))
        column = data.draw(st.sampled_from(excerpt.columns))
        role = data.draw(st.sampled_from(list(excerpt.menu(column))))
        change = {"what": "role", "holds": excerpt.holds, "column": column.ref, "value": role}
        draft = drafts.read(files, column_menus.changed(draft.choices, draft.excerpts, change))
        if not draft.error:
            call = column_menus.load_call(*files, draft.choices, draft.excerpts)
            graphs = eval(call), draft.graph
            seen = [(everything(g), g.names, str(g.positions), g.feature_names) for g in graphs]
            assert seen[0] == seen[1], call
