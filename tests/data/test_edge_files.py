import gzip
import re

import networkx as nx
import pandas as pd
import pytest
from graph_files import EDGES, NODES, arrows, both_ways, report, upload

from gatviz.core.errors import InputError
from gatviz.data.choices import Choices
from gatviz.data.files.reading import Reader
from gatviz.data.files.tables import read_table
from gatviz.data.load import load

FRAME = pd.DataFrame({"source": list("abc"), "target": list("bcd"), "weight": [0.5, 1, 2]})
UNNAMED = pd.DataFrame(FRAME.to_numpy()[:, :2])
PATHS = {
    "bare": "a,b\nb,c\nc,d",
    "pandas": FRAME.to_csv(),
    "pandas, saved twice": FRAME.rename_axis("Unnamed: 0").reset_index().to_csv(),
    "pandas, unnamed": UNNAMED.to_csv(),
    "pandas, unnamed, no index": UNNAMED.to_csv(index=False),
    "write.csv": '"","from","to"\n"1","a","b"\n"2","b","c"\n"3","c","d"\n',
    "write.table": '"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n"3" "c" "d"\n',
    "write.table, unnamed": "V1 V2\n1 a b\n2 b c\n3 c d\n",
    "Gephi": "Source,Target,Type,Id,Label,Weight\n"
    + "".join(f"{a},{b},Undirected,{k},,1\n" for k, (a, b) in enumerate(["ab", "bc", "cd"])),
    "SNAP": '# Undirected graph: "x\n# FromNodeId\tToNodeId\na\tb\nb\tc\nc\td\n',
    "write_edgelist": "a b {'weight': 1, 'k': 2}\nb c {}\nc d {}\n",
    "aligned": "  a   b\n  b\tc  # why\n  c   d\n",
    "decimal commas": "a b 0,5\nb c 1,5\nc d 2,5\n",
    "semicolons": "a;b;0,5\nb;c;1,5\nc;d;2,5\n",
    "Excel hint": "sep=|\na|b\nb|c\nc|d\n",
    "numbered header": "Protein A,Protein B\na,b\nb,c\nc,d\n",
    "identifiers": "user_id,item_id\na,b\nb,c\nc,d\n",
    "own header": "who,whom,times\na,b,1\nb,c,4\nc,d,2\n",
    "titles": "Who knows whom\nExported,today\n\nFROM , TO\na,b\n,\nb,c\nc,d\n",
    "joined files": "source,target\na,b\nsource,target\nb,c\nc,d\n",
    "both ways": "a,b\nb,a\nb,c\nc,b\nc,d\nc,d\n",
    "melted matrix": "from,to,weight\na,b,1\na,c,0\na,d,0\nb,c,2\nb,d,0.0\nc,d,1\n",
    "zero weight": "from,to,weight\na,b,0\nb,c,2\nc,d,1\n",
    "gzip": gzip.compress(b"a b\nb c\nc d\n"),
    "matrix": ",a,b,c,d\na,0,1,0,0\nb,1,0,2.5,0\nc,0,2.5,0,1\nd,0,0,1,0\n",
    "matrix, shuffled": "id;d;c;b;a\na;;;1;\nb;;0,5;;1\nc;1;;0,5;\nd;;1;;\n",
    "matrix, write.table": "a b c d\na 0 1 0 0\nb 1 0 1 0\nc 0 1 0 1\nd 0 0 1 0\n",
    "matrix, header only": "a,b,c,d\n0,1,0,0\n1,0,1,0\n0,1,0,1\n0,0,1,0\n",
    "matrix, row names only": "a,0,1,0,0\nb,1,0,1,0\nc,0,1,0,1\nd,0,0,1,0\n",
}


@pytest.mark.parametrize("form", PATHS)
def test_every_form_of_a_path_gives_the_same_graph(form):
    graph = upload(PATHS[form])
    assert graph.node_ids == list("abcd")
    assert arrows(graph) == both_ways("ab", "bc", "cd")


def test_ids_are_text():
    assert upload(EDGES).node_ids == ["Zoë", "007", "7", "NA", "東京"]
    assert upload("#py,#r\n#r,#c").node_ids == ["#py", "#r", "#c"]
    assert upload("npm,js\nnode,js\n").node_ids == ["npm", "js", "node"]


def test_numbered_nodes_keep_their_numbers():
    assert upload("10,2\n2,0\n1,0").node_ids == ["0", "1", "2", "10"]


@pytest.mark.parametrize(
    ("text", "directed", "expected"),
    [
        ("a,b\nb,c", True, [("a", "b"), ("b", "c")]),
        ("target,source\na,b", True, [("b", "a")]),
        ("# Directed graph\na b", None, [("a", "b")]),
        ("#Directed graph\na b", None, [("a", "b")]),
        ("# Directed graph\na b", False, both_ways("ab")),
        ("Source,Target,Type\na,b,Directed\nb,c,Undirected", None, [("a", "b"), *both_ways("bc")]),
        ("source,target,type\na,b,friend", None, both_ways("ab")),
        ("0,1,0\n0,0,0\n0,0,0", None, [("1", "0")]),  # row 0 attends to column 1
        ("0,1,0\n0,0,0\n0,0,0", False, both_ways("01")),
        ("0,1,0.5\n1,2,3\n2,3,7", None, both_ways("01", "12", "23")),  # square, but edges
    ],
)
def test_direction(text, directed, expected):
    assert arrows(upload(text, directed=directed)) == expected


def test_report_names_what_was_understood_and_left():
    text = report(upload("source,target,weight\na,b,1\na,b,2\nb,b,1"))
    for fact in ("Nodes: 2", "Edges: 1 (plus 1 self-loop; 1 repeat merged)", "undirected"):
        assert fact in text
    for fact in ("Labels: none", "structural", "Unused edge data: weight"):
        assert fact in text


NAMES = [a + b for a in ("al", "bo", "cy", "di", "ed") for b in ("na", "ri", "to", "vi", "ze")]
RING = "".join(f"{a},{b}\n" for a, b in zip(NAMES, NAMES[1:] + NAMES[:1], strict=True))


@pytest.mark.parametrize("first", ["person,friend", "zoe,yan", "n1,n2"])
def test_a_first_row_that_may_be_either_is_asked_about(first):
    rows = f"{first}\n{RING}n30,n31\n"
    with pytest.raises(InputError, match=r"row 1 .* header=True or header=False"):
        upload(rows)
    assert (upload(rows, header=True).n, upload(rows, header=False).n) == (27, 29)
    assert upload(rows, ends=first.split(",")).n == 27


@pytest.mark.parametrize(
    "rows",
    [
        "5,6\n2,3\n3,4",
        "Ann,Bo,0.5\nCy,Di,2",
        "Ann,Bo,knows\nCy,Di,knows",
        "Ann,Bo\nCy,Di\nBo,Ed",
        "Ann,Bo",
    ],
)
def test_a_first_edge_is_kept(rows):
    assert upload(rows).edge_count == len(rows.splitlines())


def karate(header, row):
    edges = enumerate(nx.karate_club_graph().edges)
    return "\n".join([header, *(row.format(a=a, b=b, k=k, few=k % 3) for k, (a, b) in edges)])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("head,relation,tail", "n{a},likes{few},n{b}"),
        ("tail,relation,head", "n{a},likes{few},n{b}"),
        ("edge_id,node_a,node_b", "e{k},{a},{b}"),
        ("id,node1,node2", "{k},{a},{b}"),
        ("year,u,v", "200{few},{a},{b}"),
        ("source,target", "{a},{b}.0"),
        ("", "{a},{b},{few},{k}"),
        ("t,i,j", "{a},{a},{b}"),
        ("year,author1,author2", "200{few},n{a},n{b}"),
        ("station_a,station_b,u,v", "{a},{b},{few}.5,{k}.5"),
        ("venue,author1,author2", "p{few},n{a},n{b}"),
        ("who,whom,start_year,end_year", "{a},{b},19{k},19{k}"),
    ],
)
def test_the_ends_need_not_come_first_or_look_alike(header, row):
    graph = upload(karate(header, row))
    assert (graph.n, graph.edge_count) == (34, 78)


@pytest.mark.parametrize(
    ("header", "row", "ends"),
    [
        ("venue,writer,helper", "{few},{a},{b}", ("writer", "helper")),
        ("", "n{a} pp n{b}", (0, 2)),
        ("", "{k},{a},{b}", (1, 2)),
        ("who,whom,calls", "{a},{b},{few}", ("who", "whom")),
    ],
)
def test_ends_that_are_in_doubt_are_asked_about(header, row, ends):
    with pytest.raises(InputError, match="with ends="):
        upload(karate(header, row))
    graph = upload(karate(header, row), ends=ends)
    assert (graph.n, graph.edge_count) == (34, 78)


@pytest.mark.parametrize(
    "rows",
    [
        "Item;Cost\nTea;2,50\nBun;1,20\nJam;3",
        "Item,Cost\nTea,$2\nBun,$1\nTea,$3",
        "Item,Cost,Year\nTea,2,2020\nBun,1,2021",
        "Tea,2\nBun,1\nJam,3",
        "Age,Pay\n31,900\n45,1200",
        "0.5 1.5\n1.5 3.1\n1.1 0.2",
    ],
)
def test_quantities_are_nodes_only_when_asked(rows):
    with pytest.raises(InputError, match="with ends="):
        upload(rows)
    ends = re.findall("Item|Cost|Age|Pay", rows) or (0, 1)
    assert upload(rows, ends=ends).edge_count >= 2


def test_numbers_under_the_heading_of_an_id_are_nodes():
    assert upload("author,paper_id\nann,101\nbo,101\nann,102").n == 4


def test_a_bipartite_list_with_ratings():
    rows = [f"{k % 9},{100 + k},{k % 7}" for k in range(40)]
    assert upload("\n".join(["user,item,rating", *rows])).n == 49


def test_ends_can_make_edges_of_a_node_table():
    assert upload("student_id,class,age\ns0,A,19\ns1,A,20", ends=["student_id", "class"]).n == 3


def test_comments_among_the_rows_are_reported():
    text = report(upload("# about\nsource,target\n# 1,b\nb,c\n% off,c\nc,d"))
    assert "Skipped as a comment: file0, row 3, 5" in text


def test_a_node_table_settles_the_first_row():
    assert upload("Person,Friend\nCy,Di\nDi,Ed", "id,age\nCy,1\nDi,2\nEd,3").n == 3
    assert upload("Ann,Bo\nCy,Di", "id,age\nAnn,1\nBo,2\nCy,3\nDi,4").edge_count == 2
    assert upload("8,9\n1,2\n2,3", "id,age\n1,30\n2,40\n3,50").node_ids == list("12389")


def test_pandas_column_numbers_over_numbered_nodes_are_asked_about():
    with pytest.raises(InputError, match="header="):
        upload("0,1\n100,101\n101,102")


@pytest.mark.parametrize(
    "text", [",a,b,c\na,0\nb,1,0\nc,0,1,0\n", ",a,b,c\na,0,1,0\nb,,0,1\nc,,,0\n"]
)
def test_one_triangle_of_a_matrix_is_undirected(text):
    assert arrows(upload(text)) == both_ways("ab", "bc")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("source,target\n", "no nodes"),
        ("a\nb\n", "one column"),
        ("Ann,Bo\nSmith, Al,Bo\nBo,Cy", "row 2 has more cells"),
        ("a,b\nsource,target\nb,c\nc,a\n", "row 1 looks like data"),
        ("a,b\n\n# c\nb,\n", "row 4: the edge has no target"),
        ("source,target\nSmith, Ann,Bob\nAl,Bob\n", "row 2 has more cells"),
        ("source,target\n1,2,0.5\n2,3,0.5\n", "row 2 has more cells"),
        ('a,b\nb,"c\nc,d\n', "row 2: a quote"),
        ("a,b\nb,é\n".encode("cp1252"), "row 2: this is not UTF-8"),
        ("source,weight\na,0.5\nb,2.5\n", "ends="),
        ("Source,Target,Type\na,b,Directed\nb,c,Dirceted\n", "row 3: 'Type' is 'Dirceted'"),
        (NODES, "looks like a node table"),
        (",a,b,c\na,0,1,0\nb,1,0,x\nc,0,1,0\n", "row 3: 'x' is not a number"),
        (",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\nTotal,1,2,1\n", "must have the same nodes"),
        (",a,b,c,d\nA,0,1,0,0.5\nb,1,0,1,0\nc,0,1,0,1\nd,0.5,0,1,0", "must have the same nodes"),
        (",e1,e2,e3\na,1,0,0\nb,1,1,0\nc,0,1,1", "must have the same nodes"),
        ("0 1 2 3\n1 2 3\n2 3\n3 4", "ends=; an adjacency list"),
        ("source,target\n1,2\n2,NA\n3,NA", "row 3: the edge has no target"),
        ("0,1,0,0,1\n1,0,1,0,0\n", "adjacency matrix"),
        ("layer,head,source,target,alpha\n0,0,a,a,1\n", "recorded attention"),
        (b"\x80\x04K\x01.", "pickle"),
        (b"%PDF-1.7\n%\xe2\xe3", "is a PDF"),
        (b"\x89PNG\r\n\x1a\n", "is an image"),
        (b"RIFF\xe8\x03\0\0WEBP", "not a text file"),
        ("source,target\na,#REF!", "row 2: the edge has no target"),
        ("student_id,class,age,score\ns0,A,19,61\ns1,B,20,65", "This looks like a node table"),
    ],
)
def test_mistakes_are_named(content, message):
    with pytest.raises(InputError, match=message):
        upload(content)


def test_paths(tmp_path):
    edges, nodes = tmp_path / "edges.csv", tmp_path / "nodes.csv"
    edges.write_bytes(EDGES.encode())
    nodes.write_bytes(NODES.encode())
    graph = load(edges, nodes=str(nodes))
    assert (graph.name, graph.class_names) == ("edges.csv", ["cat", "dog"])
    with pytest.raises(InputError, match="looks like a node table"):
        load(nodes, nodes=edges)
    with pytest.raises(InputError, match="is a folder"):
        load(tmp_path)
    with pytest.raises(InputError, match=r"Cannot read .*absent\.csv"):
        load(tmp_path / "absent.csv")
    assert Reader(Choices()).files({str(edges): b"a,b"}).n == 2  # an upload's name is never opened


def test_tables_keep_the_row_numbers_of_the_file():
    table = read_table("t", b'# note\na,b\n\n"x\ny", 2\n3\n')
    assert table.cells.tolist() == [["a", "b"], ["x\ny", "2"], ["3", ""]]
    assert table.rows.tolist() == [2, 4, 5]  # as a spreadsheet counts them
