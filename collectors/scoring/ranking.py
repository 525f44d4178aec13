"""The area under the ROC curve."""

from collections.abc import Sequence

import numpy as np

from collect_base.types import Floats


class Ranking:
    """Scores in order, for their AUC under any weights."""

    def __init__(self, scores: Sequence[float], positive: Sequence[bool]) -> None:
        self.scores, self.positive = np.array(scores, float), np.array(positive, bool)
        self._levels = np.unique(self.scores.round(9), return_inverse=True)[1]

    def auc(self, weights: Floats | float = 1.0) -> float | None:
        """The share of pairs in which the positive scores higher, with a tie as half."""
        positive, negative = (np.bincount(self._levels, weights * each) for each in (self.positive, ~self.positive))
        pairs = positive.sum() * negative.sum()
        return float(positive @ (negative.cumsum() - negative / 2) / pairs) if pairs else None
