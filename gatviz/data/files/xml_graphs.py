"""GraphML and GEXF, in one pass.

NetworkX's readers drop nested graphs, second graphs and some defaults without a word, and know
only some of GEXF's namespaces and colours.
"""

from typing import Any
from xml.parsers import expat

from gatviz.core.errors import InputError, parsing, quote
from gatviz.data import limits
from gatviz.data.files.columns import Frame
from gatviz.data.files.documents import DRAWN_AT, USE_A_TABLE
from gatviz.data.files.links import Links
from gatviz.data.files.records import Records


def read_xml(name: str, content: bytes) -> tuple[Links, Frame]:
    elements = content.count(b"<") - content.count(b"</")
    limits.check(name, elements, limits.MAX_ELEMENTS, "XML elements", USE_A_TABLE)
    reader = _XmlReader(name)
    with parsing(name, "GraphML or GEXF"):
        reader.parser.Parse(content, True)
    records = reader.records
    defaults = len(records.nodes) * len(reader.defaults)
    limits.check(name, defaults, limits.MAX_CELLS, "default values")
    for _, _, data in records.nodes:
        data.update(reader.defaults | data)
    labels = [data.get("label") for _, _, data in records.nodes]
    if len(set(labels)) == len(labels):
        records.hints["label"] = "names"
    return records.parts()


class _XmlReader:
    def __init__(self, name: str) -> None:
        self.name = name
        self.records = Records(name, hints={DRAWN_AT: "positions"}, units=("line", "line"))
        self.titles: dict[tuple[str, str], str] = {}  # by "node" or "edge", and the key's id
        self.defaults: dict[str, str] = {}
        self.graphs = 0
        # For each open element: its tag and attributes, whose data it holds, and the direction.
        self.open: list[tuple[str, dict[str, str], Any, bool]] = []
        self.text: list[str] = []
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler, self.parser.EndElementHandler = self.start, self.end
        self.parser.CharacterDataHandler = self.text.append
        self.parser.StartDoctypeDeclHandler = self.doctype

    def doctype(self, _name: str, _system: Any, _public: Any, has_subset: bool) -> None:
        if has_subset:
            raise InputError(f"{self.name} declares XML entities; remove its DOCTYPE")

    def start(self, tag: str, given: dict[str, str]) -> None:
        tag, line, records = tag.rpartition(":")[2], self.parser.CurrentLineNumber, self.records
        if not self.open and tag not in ("graphml", "gexf"):
            raise InputError(f"{self.name} is XML of kind {quote(tag)}; expected GraphML or GEXF")
        limits.check(self.name, len(self.open), limits.MAX_DEPTH, "levels of nesting")
        _, outer, data, one_way = self.open[-1] if self.open else ("", {}, None, False)
        self.text.clear()
        if tag == "node":
            data = {"label": given["label"]} if "label" in given else {}
            records.nodes.append((line, given.get("id"), data))
        elif tag == "edge":
            own = given.get("directed") or given.get("type")
            runs = one_way if own is None else own in ("true", "1", "directed")
            records.edges.append((line, given.get("source"), given.get("target"), runs))
            data = records.edge_data
            data.update(dict.fromkeys(given.keys() & {"weight"}))
        elif tag == "graph":
            self.graphs += len(self.open) == 1
            data = None
            one_way = (given.get("edgedefault") or given.get("defaultedgetype")) == "directed"
        elif tag in ("key", "attribute"):
            scope = given.get("for") or outer.get("class", "all")
            title = given.get("attr.name") or given.get("title") or given["id"]
            for kind in ("node", "edge") if scope == "all" else (scope,):
                self.titles[kind, given["id"]] = "" if "yfiles.type" in given else title
            given = {"of nodes": title} if scope in ("node", "all") else {}
        elif tag == "attvalue":
            self.store(data, given.get("for") or given["id"], given.get("value", ""))
        elif tag in ("position", "Geometry") and data is not None and data is not records.edge_data:
            x, y = float(given["x"]), float(given["y"])
            if tag == "Geometry":  # yEd gives a corner, and its y runs down
                x, y = x + float(given.get("width", 0)) / 2, -y - float(given.get("height", 0)) / 2
            data[DRAWN_AT] = x, y
        if tag == "hyperedge" or self.graphs > 1:
            fault = "a hyperedge" if tag == "hyperedge" else "a second graph"
            raise InputError(f"{self.name}, line {line} starts {fault}; save one plain graph")
        self.open.append((tag, given, data, one_way))

    def end(self, _tag: str) -> None:
        tag, given, data, _ = self.open.pop()
        text = "".join(self.text).strip()
        if tag == "data":
            self.store(data, given["key"], text)
        elif tag == "NodeLabel" and text and data is not None:
            data.setdefault("label", text)
        elif tag == "default" and "of nodes" in self.open[-1][1]:
            self.defaults[self.open[-1][1]["of nodes"]] = text

    def store(self, data: dict[str, Any] | None, key: str, value: str) -> None:
        is_edge = data is self.records.edge_data
        title = self.titles.get(("edge" if is_edge else "node", key), key)
        if data is not None and title:
            # In GEXF a value may change over time. No one of them is then the node's value.
            again = title in data and title != "label" and not is_edge and data[title] != value
            data[title] = ("several values",) if again else value
