"""Redraws the gallery from the examples in docs/figures.md: `python docs/gallery/redraw.py`."""

import contextlib
import re
import tempfile
from pathlib import Path

from PIL import Image

GALLERY = Path(__file__).resolve().parent
page = (GALLERY.parent / "figures.md").read_text(encoding="utf-8")

with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), {})
    for name in re.findall(r"gallery/(\w+\.png)", page):
        # A palette makes the file about a quarter of the size.
        small = Image.open(name).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
        small.save(GALLERY / name, optimize=True)
