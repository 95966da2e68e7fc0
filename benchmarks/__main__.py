"""`python -m benchmarks [NAME ...]` prints Markdown tables."""

import subprocess
import sys

NAMES = ["forward", "training", "tracing", "explaining", "layout", "figures", "growth"]
NAMES += ["page", "link", "hall", "heavy", "waiting", "own_data", "paper", "heterophily"]

for name in sys.argv[1:] or NAMES:
    if name not in NAMES:
        sys.exit(f"Choose from: {', '.join(NAMES)}")
    print(f"\n## {name}\n", flush=True)
    # A process each, so that none inherits another's threads or memory.
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
