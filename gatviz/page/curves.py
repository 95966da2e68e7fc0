"""The loss and accuracy curves of a training run, as SVG."""

import numpy as np

from gatviz.page.markup import render
from gatviz.state.runs import Run

MOST_POINTS = 200
FEWEST_EPOCHS = 50  # so that the first few epochs do not stretch across the chart


def curves(run: Run | None, is_live: bool, playing: bool) -> str:
    history = list(run.history) if run else []
    last = len(history) - 1
    epochs = np.unique(np.linspace(0, last, MOST_POINTS).round().astype(int))
    width = max(last, FEWEST_EPOCHS)
    charts = []
    for measure in ("loss", "accuracy") if history else ():
        lines = {
            name: np.array([getattr(history[k][side], measure) for k in epochs])
            for side, name in enumerate(("training", "validation"))
            if history[0][side] is not None
        }
        top = 1.0 if measure == "accuracy" else max(line.max() for line in lines.values()) or 1.0
        points = {
            name: " ".join(
                f"{k / width:.4f},{1 - y / top:.4f}" for k, y in zip(epochs, line, strict=True)
            )
            for name, line in lines.items()
        }
        latest = {name: line[-1] for name, line in lines.items()}
        charts.append({"measure": measure, "top": top, "points": points, "latest": latest})
    return render(
        "train", run=run, is_live=is_live, playing=playing, epoch=last, width=width, charts=charts
    )
