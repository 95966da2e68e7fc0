from pathlib import Path

import pytest

import gatviz
from gatviz.cli import main
from gatviz.figures.saving import saved


@pytest.fixture(scope="module")
def network():
    return gatviz.train("karate", heads=2, epochs=20)


@pytest.fixture(autouse=True)
def network_file(network, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    network.save("net")


def test_assess_prints_pythons_verdict_and_tables(capsys):
    assert main(["assess", "karate", "--network", "net", "--by", "label"]) == 0
    verdict, scores, heads, groups = capsys.readouterr().out.strip().split("\n\n")
    report = gatviz.assess("karate", "net")
    assert verdict == report.verdict
    rows = [line.split() for line in scores.splitlines()[1:]]
    assert {row[0]: float(row[1]) for row in rows} == report.scores.score.round(3).to_dict()
    assert len(heads.splitlines()) == 1 + 3
    assert "Mr. Hi" in groups


@pytest.mark.parametrize(
    ("flags", "plot", "options"),
    [
        ("--focus 8 --head 1", "plot_graph", {"focus": "8", "head": 1}),
        ("--matrix --layer 1", "plot_matrix", {"layer": 1}),
        ("--why 8", "plot_graph", None),
    ],
)
def test_plot_draws_pythons_figure(flags, plot, options):
    assert main(["plot", "karate", "--network", "net", "-o", "figure.PDF", *flags.split()]) == 0
    shown = gatviz.trace("karate", "net") if options else gatviz.explain("karate", "net", 8)
    assert Path("figure.PDF").read_bytes() == saved(getattr(gatviz, plot), shown, options)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("plot karate -o figure.html", "must end in one of .pdf"),
        ("plot missing.csv -o figure.pdf --colour red", "--colour must be one of class"),
        ("plot karate -o figure.pdf --why 3 --head 1", "cannot go with --head"),
        ("plot karate -o figure.pdf --network net --why nobody", "No node has the id"),
        ("plot karate -o figure.pdf --network net --layer 5", "layer must be"),
        ("assess karate --network net --metric rmse", "metric must be"),
        ("assess karate --network net --heads 2", "--heads is for training"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(capsys, command, words):
    assert main(command.split()) == 1
    assert words in capsys.readouterr().err.splitlines()[-1]
    assert [path.name for path in Path().iterdir()] == ["net"]
