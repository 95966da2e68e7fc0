"""Speed, memory and accuracy. Run `python -m benchmarks`; docs/performance.md gives the method."""

import compileall
import sys
from pathlib import Path

# The tests' helpers drive the page, and rebuild our networks in PyG.
sys.path.append(str(Path(__file__).parents[1] / "tests"))
# As in an installed copy, whatever PYTHONDONTWRITEBYTECODE says. Workers and commands start sooner.
compileall.compile_dir(Path(__file__).parents[1] / "gatviz", quiet=1)
