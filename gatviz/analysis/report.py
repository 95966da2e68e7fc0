"""What `gatviz.assess` returns: the findings as tables, and in words."""

from dataclasses import dataclass, replace
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from gatviz.analysis.baselines import Baselines
from gatviz.analysis.findings import Findings
from gatviz.analysis.groups import attention_by
from gatviz.analysis.verdict import Sentence, verdict

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    findings: Findings

    def with_baselines(self, baselines: Baselines) -> Report:
        """With a row for each."""
        if not self.takes_baselines:
            return self
        scoring = self.findings.scoring
        rows = {k: scoring.result(network.run(scoring.learned.graph)) for k, network in baselines}
        return Report(replace(self.findings, results=self.findings.results | rows))

    @property
    def takes_baselines(self) -> bool:
        """Our networks are rivals only where the task is a class for each node."""
        scoring = self.findings.scoring
        return self.findings.majority is not None and not scoring.learned.per_graph

    @property
    def sentences(self) -> list[Sentence]:
        return verdict(self.findings)

    @property
    def verdict(self) -> str:
        return "\n".join(map(str, self.sentences))

    @property
    def metric(self) -> str | None:
        """What the scores measure, such as "accuracy"."""
        metric = self.findings.scoring.metric
        return metric.title if metric else None

    @property
    def scores(self) -> pd.DataFrame:
        """The score with its 95% interval, and how many predictions differ from the learned."""
        import pandas as pd  # slow to import

        rows = {}
        for name, (score, changed) in self.findings.results.items():
            numbers = (score.value, *score.interval) if score else [np.nan] * 3
            rows[name] = [*numbers, np.nan if changed is None else changed]
        return pd.DataFrame.from_dict(rows, "index", columns=["score", "low", "high", "changed"])

    @property
    def heads(self) -> pd.DataFrame:
        """Each head's evenness, where 1 is a plain mean, and the score with that head muted."""
        import pandas as pd

        rows = [
            (head.layer, head.head, head.evenness, head.muted.value if head.muted else np.nan)
            for head in self.findings.heads
        ]
        return pd.DataFrame(rows, columns=["layer", "head", "evenness", "muted"])

    @property
    def faithfulness(self) -> pd.Series | None:
        """How often the largest weight is also the largest effect, and how often by chance."""
        import pandas as pd

        if self.findings.faithfulness is None:
            return None
        agreement, chance = self.findings.faithfulness
        values = agreement.value, *agreement.interval, chance, len(agreement.right)
        return pd.Series(values, ["agreement", "low", "high", "chance", "sample"])

    def attention_by(self, by: Any = "label") -> pd.DataFrame:
        """For each layer and head, the share that each group takes from each, and its ratio to
        the share that equal weights would give.

        by  "label", "names", "type", "relation", a feature's name, or an entry per node.
        """
        return attention_by(self.findings.scoring.learned, by)

    def __repr__(self) -> str:
        return self.verdict

    def _repr_html_(self) -> str:
        words = " ".join("{}<b>{}</b>{}".format(*map(escape, s)) for s in self.sentences)
        number = "{:.3f}".format
        scores = self.scores.rename_axis(columns=self.metric).to_html(float_format=number)
        return f"<p>{words}</p>{scores}{self.heads.to_html(index=False, float_format=number)}"
