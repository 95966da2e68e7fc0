"""Small input files, and plain views of the graphs that they give."""

import zipfile
from io import BytesIO

import numpy as np
import openpyxl

from gatviz.core.arrays import dense
from gatviz.data.choices import Choices
from gatviz.data.files.reading import Reader

EDGES = "source,target\nZoë,007\n007,7\n7,NA\nNA,東京\n"
NODES = """id,label,split,height,colour
Zoë,cat,train,1.75,red
007,dog,train,1.625,blue
7,cat,val,-0.5,red
NA,dog,test,1200.5,red
東京,,test,2,blue
"""


def upload(*contents, **choices):
    encoded = (c.encode() if isinstance(c, str) else c for c in contents)
    return Reader(Choices(**choices)).files({f"file{k}": c for k, c in enumerate(encoded)})


def arrows(graph):
    return sorted((graph.node_ids[s], graph.node_ids[t]) for s, t in graph.edge_index.T)


def both_ways(*pairs):
    return sorted([(a, b) for a, b in pairs] + [(b, a) for a, b in pairs])


def everything(graph):
    arrays = dense(graph.x), graph.y, graph.train_mask, graph.val_mask, graph.test_mask
    return graph.node_ids, arrows(graph), graph.class_names, [np.array(a).tolist() for a in arrays]


def report(graph):
    return "\n".join(graph.report)


def npz(**arrays):
    np.savez_compressed(stream := BytesIO(), **arrays)
    return stream.getvalue()


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream := BytesIO())
    return stream.getvalue()


def unzipped(content):
    with zipfile.ZipFile(BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    with zipfile.ZipFile(stream := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return stream.getvalue()
