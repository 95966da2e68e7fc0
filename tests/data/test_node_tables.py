import unicodedata

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graph_files import EDGES, NODES, everything, report, upload, xlsx

import gatviz
from gatviz.core.arrays import dense
from gatviz.core.errors import InputError

ROWS = [line.split(",") for line in NODES.splitlines()]


def table(**columns):
    """A graph whose nodes n0, n1, … have these columns."""
    rows = [["id", *columns]]
    rows += [[f"n{k}", *map(str, row)] for k, row in enumerate(zip(*columns.values(), strict=True))]
    return upload("source,target\nn0,n1", "\n".join("\t".join(row) for row in rows))


def test_each_column_gets_its_role():
    graph = upload(EDGES, NODES)
    assert graph.y.tolist() == [0, 1, 0, 1, -1]
    assert graph.class_names == ["cat", "dog"]
    assert graph.val_mask.tolist() == [False, False, True, False, False]
    assert graph.feature_names == ["height", "colour=blue", "colour=red"]
    assert dense(graph.x)[:2].tolist() == [[1.75, 0, 1], [1.625, 1, 0]]
    assert "2 training, 1 validation, 2 test" in report(graph)


FORMS = {
    "BOM, CRLF": NODES.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16, tabs": NODES.replace(",", "\t").encode("utf-16"),
    "CR": NODES.replace("\n", "\r"),
    "decimal commas": NODES.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands": NODES.replace("1200.5", '"1,200.5"'),
    "padding": NODES.replace(",", " ,\u00a0"),
    "case": NODES.replace("id,label,split", "ID,Label,SPLIT").replace("7,cat,val", "7,Cat,Valid"),
    "decomposed accents": unicodedata.normalize("NFD", NODES),
    "titles and blanks": "Pets,,,,\n\n" + NODES.replace("\n", "\n,,,,\n"),
    "pandas": "\n".join(f"{k - 1 if k else ''},{','.join(r)}" for k, r in enumerate(ROWS)),
    "ids as the index": NODES.removeprefix("id"),
    "write.table": NODES.removeprefix("id,").replace(",,", ",NA,").replace(",", " "),
    "savetxt header": "# " + NODES,
    "workbook": xlsx(Sheet=[[], [None, "Pets"], *([None, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_graph_in_either_order(form):
    expected = everything(upload(EDGES, NODES))
    assert everything(upload(EDGES, FORMS[form])) == expected
    assert everything(upload(FORMS[form], EDGES)) == expected


def test_workbook_with_both_tables_and_notes():
    book = xlsx(
        notes=[["Read me"], ["Made by hand"]],
        people=[["id", "label", "age"], [7.0, 1, 30.5], ["007", 0, 4]],
        links=[["from", "to"], [7, "007"]],
    )
    graph = upload(book)
    assert (graph.node_ids, graph.y.tolist(), graph.edge_count) == (["7", "007"], [1, 0], 1)
    assert "Unused sheet: file0, sheet 'notes'" in report(graph)


def test_tables_without_headers_are_told_apart_by_their_ids():
    edges, nodes = "1 2\n1 3\n2 3\n", "4 0 1 ML\n1 1 0 AI\n2 1 1 AI\n3 0 0 ML\n5 0 0 AI\n"
    for graph in (upload(edges, nodes), upload(nodes, edges)):
        assert (graph.node_ids, graph.class_names) == (list("41235"), ["AI", "ML"])
        assert graph.x.shape == (5, 2)
    with pytest.raises(InputError, match="Cannot tell which"):
        upload(EDGES, EDGES)


def test_gephi_label_is_a_display_name():
    graph = table(Label=["Ann", "Bo", "Cy", "Di"], timeset=[""] * 4, modularity_class=[0, 0, 1, 1])
    assert graph.y.tolist() == [0, 0, 1, 1]
    assert graph.names == ["Ann", "Bo", "Cy", "Di"]
    chosen = upload("Source,Target\n0,1", "Id,Label,shelf\n0,Emma,a\n1,Emma,b", label="shelf")
    assert (chosen.names, chosen.class_names) == (["Emma", "Emma"], ["a", "b"])


@pytest.mark.parametrize(
    ("labels", "y", "names"),
    [
        (["1.0", "", "2.0", "10.0", "1"], [0, -1, 1, 2, 0], ["1", "2", "10"]),
        ([0, 1, -1, "NA"], [0, 1, -1, -1], ["0", "1"]),
        (["cat", -1, "dog", "cat"], [0, -1, 1, 0], ["cat", "dog"]),
        ([-1, 1, 1], [0, 1, 1], ["-1", "1"]),
        (["AA", "Aa", "AA", "Aa"], [0, 1, 0, 1], ["AA", "Aa"]),
    ],
)
def test_classes(labels, y, names):
    graph = table(label=labels)
    assert (graph.y.tolist(), graph.class_names) == (y, names)


@pytest.mark.parametrize(
    "values", [[0.5, 1.5] * 50, range(100), [18 + 2 * k for k in range(25)] * 4]
)
def test_a_quantity_is_neither_the_label_nor_a_feature(values):
    graph = table(target=values, age=range(20, 120))
    assert graph.y is None
    assert graph.feature_names == ["age"]
    assert "Unused node data: target" in report(graph)


def test_coordinates_are_positions():
    graph = table(x=[1, 2, 3, 4], y=[0, 0, 1, 1])
    assert (graph.y, graph.positions.T.tolist()) == (None, [[1, 2, 3, 4], [0, 0, 1, 1]])
    assert table(Latitude=[59, 60], Longitude=[10, 5]).positions.tolist() == [[10, 59], [5, 60]]


def test_label_and_split_do_not_leak_into_features():
    graph = table(
        label=["a", "b"] * 12,
        code=[5, 9] * 12,
        train_mask=[True] * 12 + [False] * 12,
        is_test=[0] * 12 + [1] * 12,
        fold=["train", "test"] * 12,
        bio=[f"Likes {k} things" for k in range(24)],
        member=["TRUE", "TRUE", "false"] * 8,
    )
    assert graph.feature_names == ["member"]
    assert (graph.train_mask.sum(), graph.val_mask, graph.test_mask.sum()) == (12, None, 12)
    for unused in ("code (gives the label away", "fold (another split)", "bio (free text)"):
        assert unused in report(graph)


def test_other_columns_settle_an_ambiguous_comma():
    assert np.array_equal(table(a=["1,234", "5"], b=["0,5", "1"]).x[0], [1.234, 0.5])
    assert np.array_equal(table(a=["1,234", "5"], b=["0.5", "1"]).x[0], [1234, 0.5])
    with pytest.raises(InputError, match=r"row 2: 'a' is '1,234'.*decimal="):
        table(a=["1,234", "5"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1.625", "tall", "row 3: 'height' is 'tall'"),
        ("1.625", "1e999", "row 3: 'height' is infinite"),
        ("1.625", "1,625", "row 3 has more cells"),
        ("\n7,", "\n007,", "row 4: the id '007' is already in row 3"),
        ("\n7,", "\n,", "row 4: the node has no id"),
        ("\nNA,", "\nna,", "file0, row 4: node 'NA' is not in file1.* it has 'na'"),
        ("2,blue\n", "2,blue\nTotal,,,1205,", "row 7: 'Total' has no edges"),
        ("2,blue\n", "2,blue\nAverage,,,241,", "row 7: 'Average' has no edges"),
        ("2,blue\n", "2,blue\nFrom the census", "row 7: .* a total or a footnote"),
        ("val", "vla", "row 4: 'split' is 'vla'"),
        ("colour", "height", "two columns are called 'height'"),
    ],
)
def test_mistakes_are_named_with_their_row(old, new, message):
    with pytest.raises(InputError, match=message):
        upload(EDGES, NODES.replace(old, new))


def shuffled_nodes(n=60):
    rng = np.random.default_rng(0)
    edges = pd.DataFrame({"source": range(n), "target": np.roll(range(n), 1)})
    ids = rng.permutation(n)
    return edges, pd.DataFrame({"label": ids % 3, "age": rng.random(n), "paper_id": ids})


def test_row_numbers_never_pass_for_ids_in_silence():
    edges, nodes = shuffled_nodes()
    for table in (nodes, nodes.reset_index()):
        graph = gatviz.load(edges, table)
        assert graph.y.tolist() == [int(node) % 3 for node in graph.node_ids]
    with pytest.raises(InputError, match="the ids may be the row names or column 'paper'"):
        gatviz.load(edges, nodes.rename(columns={"paper_id": "paper"}))


def test_columns_that_the_label_decides_are_not_features():
    edges, nodes = shuffled_nodes()
    nodes = nodes.join(pd.get_dummies(nodes.label, prefix="is")).assign(
        blue=np.array([255, 255, 0])[nodes.label],
        label_old=nodes.label.where(nodes.index > 0, (nodes.label + 1) % 3),
        hint=nodes.label.where(nodes.index > 0, (nodes.label + 1) % 3),
    )
    assert gatviz.load(edges, nodes).feature_names == ["age"]
    assert gatviz.load(edges, nodes, features=["hint"]).feature_names == ["hint"]


def test_a_one_hot_vector_or_a_finer_class_is_no_feature():
    g, rng = nx.cycle_graph(90), np.random.default_rng(0)
    for node, label in enumerate(rng.integers(3, size=90)):
        finer = f"kind {label}{node % 3}"
        g.add_node(node, label=label, code=np.eye(3)[label], finer=finer, coin=rng.integers(2))
    assert gatviz.load(g).feature_names == ["coin"]


@pytest.mark.parametrize("start", [0, 1])
def test_row_numbers_are_not_features(start):
    edges, nodes = shuffled_nodes()
    nodes = nodes.sort_values("label").assign(No=range(start, 60 + start))
    assert gatviz.load(edges, nodes).feature_names == ["age"]
    assert gatviz.load(edges, nodes, features=["No"]).feature_names == ["No"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([30, "unknown", "unknown", "unknown", 41], "row 3: 'v' is 'unknown'"),
        (["1.5", "2,5", "3,5", "4,5"], "row 3: 'v' is '2,5', but .* other decimal mark"),
    ],
)
def test_numbers_do_not_turn_into_categories_or_text(values, message):
    with pytest.raises(InputError, match=message):
        table(v=values)


@pytest.mark.parametrize("text", ["2_1", "(30)"])
def test_what_only_python_reads_as_a_number_is_none(text):
    assert table(v=[text] * 2).feature_names == [f"v={text}"]


def test_identifiers_are_not_features():
    graph = table(facebook_id=[901, 77, 5], userId=[3, 9, 4], paid=[1, 0, 1], name=list("aab"))
    assert (graph.feature_names, graph.names) == (["paid"], list("aab"))


def test_the_id_is_the_column_that_holds_the_ends():
    edges, nodes = "from,to\n0,1\n1,2", "id,days,new_id\n900,5,2\n901,6,0\n902,7,1"
    graph = upload(edges, nodes)
    assert (graph.node_ids, graph.feature_names) == (list("201"), ["days"])
    both = "id,days,new_id\n1,5,2\n2,6,0\n3,7,1"
    with pytest.raises(InputError, match="column 'id' or column 'new_id'; choose with id="):
        upload(edges, both)
    assert upload(edges, both, id="new_id").node_ids == list("201")


def test_gaps_are_filled_in_and_counted():
    nodes = "id,label,age,town,x,y\na,u,10,A,0,0\nb,#REF!,n/a,A,,\nc,v,30,,4,2\nd,u,20,A,4,4"
    graph = upload("source,target\na,b\nb,c\nc,d\nd,e", nodes)
    assert (graph.node_ids, graph.y.tolist()) == (list("abcde"), [0, -1, 1, 0, -1])
    assert dense(graph.x).T.tolist() == [[10, 20, 30, 20, 20], [1, 1, 0, 1, 0]]
    assert graph.positions[[1, 4]].tolist() == [[2, 1], [4, 4]]
    for fact in ("age (2 missing", "town (2 missing", "positions (2 missing", "1 node ('e')"):
        assert fact in report(graph)
    with pytest.raises(InputError, match=r"node 'p' is not in .* most of the others"):
        upload("source,target\na,p\np,q", nodes)


def test_formatted_numbers_and_vectors():
    graph = table(share=["45%", "5 %"], price=["$23,000", "-$4"], bag=["1,0,2", "[0.5 1 0]"])
    assert graph.x.tolist() == [[0.45, 23000, 1, 0, 2], [0.05, -4, 0.5, 1, 0]]


def test_a_point_between_semicolons_is_asked_about():
    files = "source;target\na;b", "id;visitors\na;313\nb;33.759"
    with pytest.raises(InputError, match=r"row 3: 'visitors' is '33\.759'.*decimal=','"):
        upload(*files)
    assert [upload(*files, decimal=mark).x[1, 0] for mark in ".,"] == [33.759, 33759]


def test_formulas_that_were_never_calculated_are_refused():
    with pytest.raises(InputError, match="cell A3: the formula has no stored value"):
        upload(xlsx(edges=[["source", "target"], [1, 2], ["=A2+1", "=B2+1"]]))


def test_tables_as_snap_publishes_them():
    nodes = "views,page_name,numeric_id\n70,The Voice,0\n50,ESET,1\n38,A Consulate,2"
    graph = upload(nodes, "numeric_id_1,numeric_id_2\n0,1\n1,2")
    assert (graph.names[1], graph.feature_names, graph.edge_count) == ("ESET", ["views"], 2)


def test_a_gap_between_spaces_is_refused_since_it_moves_the_other_cells():
    with pytest.raises(InputError, match="row 3 is short; write NA"):
        upload("source target\na b", "id age pay\na 30 100\nb  200")
