from pathlib import Path

import pytest

from gatviz.cli import main

RUN = ["--label", "team", "--epochs", "1"]


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("links.csv").write_text("source,target\nAnn,Bo\nBo,Cy\nCy,Di\n")
    Path("people.csv").write_text("id,team,age\nAnn,red,31\nBo,blue,45\nCy,red,28\nDi,blue,50\n")


def test_a_second_file_is_the_node_table(capsys):
    assert main(["attention", "links.csv", "--nodes", "people.csv", *RUN]) == 0
    flagged = capsys.readouterr().out
    assert main(["attention", "links.csv", "people.csv", *RUN]) == 0
    assert capsys.readouterr().out == flagged != ""


def test_a_second_file_is_not_overwritten(capsys):
    assert main(["train", "links.csv", "people.csv", "-o", "people.csv", *RUN]) == 1
    assert "one of the inputs" in capsys.readouterr().err


def test_two_node_tables_are_refused(capsys):
    with pytest.raises(SystemExit):
        main(["attention", "links.csv", "people.csv", "--nodes", "other.csv"])
    assert "not allowed with" in capsys.readouterr().err


def test_swapped_files_are_told_their_order(capsys):
    assert main(["attention", "people.csv", "links.csv", *RUN]) == 1
    assert "edges first and the nodes second" in capsys.readouterr().err


def test_random_weights_get_no_verdict(capsys):
    assert main(["assess", "links.csv"]) == 1
    assert "needs labels" in capsys.readouterr().err
