import io
import os
import re
import signal
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from driving import CHECKOUT, Server, free_port

import gatviz
from gatviz.cli import main

BIN = Path(sys.executable).parent


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["007", "7", "NA", "東京", *"abcdefgh"]
    edges = [f"{a},{b}" for a, b in zip(names, names[2:], strict=False)]
    nodes = [f"{name},{'xy'[k % 2]},{k}" for k, name in enumerate(names)]
    Path("edges.csv").write_text("\n".join(["source,target", *edges]), encoding="utf-8")
    Path("nodes.csv").write_text("\n".join(["id,label,size", *nodes]), encoding="utf-8")


def test_train_then_attention_gives_the_python_table(capsys):
    assert main(["train", "edges.csv", "--nodes", "nodes.csv", "--heads", "2", "-o", "net"]) == 0
    out, progress = capsys.readouterr()
    assert out == ""
    assert re.search(r"Epoch 0.*accuracy on 2 held-out nodes", progress, re.S)
    attention = ["attention", "edges.csv", "--nodes", "nodes.csv"]
    assert main([*attention, "--heads", "2"]) == 0
    # The installed command, in a terminal that cannot show every script.
    env = os.environ | {"PYTHONIOENCODING": "ascii:backslashreplace"}
    installed = subprocess.check_output([BIN / "gatviz", *attention, "--network", "net"], env=env)
    expected = gatviz.trace(gatviz.load("edges.csv", "nodes.csv"), "net").to_frame()
    for out in (capsys.readouterr().out, installed.decode()):
        table = pd.read_csv(
            io.StringIO(out), dtype={"source": str, "target": str}, keep_default_na=False
        )
        assert table.iloc[:, :4].values.tolist() == expected.iloc[:, :4].values.tolist()
        np.testing.assert_allclose(table["alpha"], expected["alpha"], atol=1e-6)


def test_attention_without_labels_says_that_it_is_untrained(capsys):
    assert main(["attention", "edges.csv"]) == 0
    out, progress = capsys.readouterr()
    assert out.startswith("layer,head,source,target,alpha")
    assert "Untrained" in progress


def test_export_keeps_to_its_budget():
    assert main(["export", "edges.csv", "nodes.csv", "--megabytes", "0.7", "-o", "page.html"]) == 0
    assert 0.5e6 < Path("page.html").stat().st_size <= 0.7e6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("attention missing.csv", "missing.csv"),
        ("attention corra", "neither a file nor one of"),
        ("attention karate --temperature 0", "temperature must be"),
        ("attention karate --network edges.csv", "layer"),
        ("attention karate --network net --heads 2", "--heads is for training"),
        ("train edges.csv -o net", "needs labels"),
        ("train karate --layers 9 -o net", "from 1 to 4"),
        ("train karate -o no/such/net", "folder does not exist"),
        ("train edges.csv --nodes nodes.csv -o nodes.csv", "one of the inputs"),
        ("export --lesson nope -o page.html", "neither a file nor one of: by-hand"),
        ("export --theme pink -o page.html", "light or dark"),
        ("export karate --megabytes 0.1 -o page.html", "does not fit"),
        ("serve --port 99999", "--port must be"),
    ],
)
def test_a_mistake_gives_one_line_and_changes_no_file(arguments, message, capsys):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(arguments.split()) == 1
    out, error = capsys.readouterr()
    assert out == ""
    assert error.splitlines()[-1].startswith("gatviz: ")
    assert message in error.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


# Tornado leaves its socket open when it cannot bind.
@pytest.mark.filterwarnings("ignore:unclosed <socket.socket:ResourceWarning")
def test_a_port_in_use_gives_one_line(capfd, caplog, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # pytest keeps its own handlers
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1])]) == 1
    assert re.fullmatch(r"gatviz: Cannot serve on .*\n", capfd.readouterr().err)
    assert not caplog.records


def test_the_dockerfile_s_command_and_health_check(tmp_path):
    lines = dict(
        re.findall(r"^(CMD|HEALTHCHECK CMD) (.*)", (CHECKOUT / "Dockerfile").read_text(), re.M)
    )
    port = free_port()
    env = {"PATH": f"{BIN}:{os.environ['PATH']}", "PORT": str(port), "ALLOWED_ORIGINS": ""}

    def healthy():
        check = subprocess.run(
            ["sh", "-c", lines["HEALTHCHECK CMD"]], env=os.environ | env, capture_output=True
        )
        return check.returncode == 0

    assert not healthy()
    command = ["sh", "-c", lines["CMD"].replace("0.0.0.0", "127.0.0.1")]
    with Server(tmp_path, command, port, ready="/health", env=env) as server:
        assert healthy()
        with pytest.raises(urllib.error.HTTPError) as missing:
            urllib.request.urlopen(f"{server.url}nothing")
        with missing.value as page:
            assert b"https://" not in page.read()


def test_flags_choose_the_columns_and_errors_name_the_flags(capsys):
    Path("pairs.csv").write_text("zoe,yan\na,b\nb,c\nc,d\nd,a", encoding="utf-8")
    Path("books.csv").write_text(
        "id,shelf,x,y\na,u,0,0\nb,v,1,0\nc,u,1,1\nd,v,0,1\nzoe,u,2,2", encoding="utf-8"
    )
    assert main(["attention", "pairs.csv"]) == 1
    assert "with --header or --no-header" in capsys.readouterr().err
    train = ["train", "pairs.csv", "--nodes", "books.csv", "--epochs", "1", "-o", "net"]
    assert main(train) == 1
    assert "with --label; 'shelf' could serve" in capsys.readouterr().err
    assert main([*train, "--label", "shelf", "--no-positions", "--features", "y", "--skip"]) == 0
    graph = gatviz.load("pairs.csv", "books.csv", label="shelf", features=["y"])
    skipping = gatviz.train(graph, epochs=1, skip=True)
    np.testing.assert_allclose(
        gatviz.trace(graph, "net").logits, gatviz.trace(graph, skipping).logits
    )
