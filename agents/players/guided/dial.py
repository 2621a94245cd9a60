"""`grandmaster,rating=N`: the settings at which it plays at each rating, with planner at 1000.

A weaker setting searches less, and misjudges each ending by more. It still chooses among lines that
its policy thinks of, so small mistakes are common and large ones rare.
"""

from typing import Any

import numpy as np

# A rating, a budget and a temperature. `benchmarks.dial` finds them.
_MEASURED = [(600, 30, 80.0), (800, 30, 31.0), (1000, 30, 14.5), (1300, 30, 0.0), (1340, 220, 0.0)]
RATINGS = range(_MEASURED[0][0], _MEASURED[-1][0] + 1)


def dialled(rating: int) -> dict[str, Any]:
    ratings, *columns = zip(*_MEASURED, strict=True)
    budget, temperature = (float(np.interp(rating, ratings, each)) for each in columns)
    return {"budget": round(budget), "temperature": temperature, "keeps_sculptures": True}
