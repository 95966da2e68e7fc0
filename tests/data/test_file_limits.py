import gzip
import os
import struct
import subprocess
import sys
from io import BytesIO

import numpy as np
import pytest
from graph_files import EDGES, NODES, npz, unzipped, upload, xlsx, zipped

from gatviz.core.errors import InputError
from gatviz.data import limits

SHEET = "xl/worksheets/sheet1.xml"
CAPPED = """
import resource, sys
from pathlib import Path
import networkx, openpyxl, pandas, psutil, gatviz.data.files.reading  # before the cap
from gatviz.core.errors import InputError
from gatviz.data.load import load

resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 200_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for path in Path(sys.argv[1]).iterdir():
    try:
        print(path.name, load(path).n, "nodes")
    except InputError as error:
        print(path.name, error)
"""


@pytest.mark.parametrize("limit", ["BYTES", "NODES", "EDGES", "FEATURES", "CELLS"])
def test_each_limit_is_enforced(limit, monkeypatch):
    monkeypatch.setattr(limits, f"MAX_{limit}", 2)
    with pytest.raises(InputError, match=r"too many .*: the limit is"):
        upload(EDGES, NODES)


def workbook(old, new):
    parts = unzipped(xlsx(edges=[["a", "b"]]))
    assert old in parts[SHEET]
    return zipped(parts | {SHEET: parts[SHEET].replace(old, new)})


def npy(shape):
    header = {"descr": "<i8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream := BytesIO(), header)
    return stream.getvalue()


def declaring(size, archive):
    """A one-member archive whose directory gives a false unpacked size."""
    at = archive.rindex(b"PK\x01\x02") + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4 :]


def bombs():
    laughs = "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 10}">' for k in range(9))
    doctype = f'<!DOCTYPE x [<!ENTITY e0 "ha">{laughs}]>'.encode()
    zeros = zipped({"edges.npy": bytes(1_000_000)})
    end = b"</sheetData>"
    return {
        "gzip": (gzip.compress(bytes(1_000_000)) * 1_000, "bytes when unpacked"),
        "zip": (declaring(4_000_000_000, zeros), "bytes when unpacked"),
        "zip-understated": (declaring(10, zeros), "Bad CRC"),
        "npz-huge-shape": (zipped({"edges.npy": npy((10**12, 2))}), "too many values"),
        "npz-false-shape": (zipped({"edges.npy": npy((40_000_000, 2))}), "damaged"),
        "npz-huge-id": (npz(edges=[[0, 10**15]]), "names node 1000000000000000"),
        "xml-entities": (doctype + b"<graphml>&e9;</graphml>", "XML entities"),
        "xml-deep": (b"<graphml>" + b"<a>" * 100_000, "nesting"),
        "json-deep": (b"[" * 100_000, "nested too deeply"),
        "json-wide": (gzip.compress(b"[" + b"[]," * 7_000_000, 1), "too many lists"),
        "gml-deep": (b"graph [" + b" a [" * 100_000, "nested too deeply"),
        "csv-wide": (gzip.compress(b"," * 31_000_000, 1), "too many cells"),
        "csv-ragged": (b"a," * 50_000 + b"\na,b" * 50_000, "too many cells"),
        "xlsx-range": (workbook(b"A1:B1", b"A1:XFD1048576"), "2 nodes"),
        "xlsx-far-row": (workbook(end, b'<row r="2000000000"/>' + end), "too many rows"),
        "xlsx-entities": (workbook(b"<worksheet", doctype + b"<worksheet"), "XML entities"),
        "xlsx-packed": (workbook(end, b"<row/>" * 2_000_000 + end), "bytes when unpacked"),
    }


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_bombs_are_refused_within_a_memory_cap(tmp_path):
    cases = bombs()
    for name, (content, _) in cases.items():
        (tmp_path / name).write_bytes(content)
    result = subprocess.run(
        [sys.executable, "-c", CAPPED, tmp_path],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"},
    )
    assert result.returncode == 0, result.stderr
    outcomes = dict(line.split(" ", 1) for line in result.stdout.splitlines())
    for name, (_, expected) in cases.items():
        assert expected in outcomes[name]
