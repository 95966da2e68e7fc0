"""Fair timing, and tables."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable

PAUSE = 0.25  # seconds; long enough for BLAS's and torch's idle threads to fall asleep


def interleaved(
    sides: dict[str, Callable[[], object]], rounds: int = 7, seconds: float = 0.3, warm: bool = True
) -> dict[str, float]:
    """Each side's median time for one call. The sides take turns, each after a pause."""
    times: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, call in sides.items():
            time.sleep(PAUSE)
            if warm:
                call()
            turn = []
            while not turn or sum(turn) < seconds:
                started = time.perf_counter()
                call()
                turn.append(time.perf_counter() - started)
            times[name].append(statistics.median(turn))
    return {name: statistics.median(turns) for name, turns in times.items()}


def command(*arguments: object) -> Callable[[], object]:
    words = [sys.executable, "-m", "gatviz", *map(str, arguments)]
    return lambda: subprocess.run(words, check=True, capture_output=True)


def ms(seconds: float) -> str:
    return f"{1000 * seconds:,.0f} ms" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"


def times(slow: float, quick: float) -> str:
    return f"**{slow / quick:.1f}×**"


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
