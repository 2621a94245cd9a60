"""`grandmaster,rating=N`: the settings at which it plays at each rating, with planner at 1000.

A weaker setting has a short search, and misjudges each ending by more. It still chooses among
lines that its policy thinks of, so small mistakes are common and large ones rare.
"""

from typing import Any

import numpy as np

# A rating, a budget and a temperature. `benchmarks.dial` finds them.
# At a high temperature a wider search is weaker, since it meets more bad lines to misjudge.
_MEASURED = [
    (600, 43, 70.0),
    (705, 33, 65.0),
    (780, 30, 50.0),
    (865, 30, 31.0),
    (980, 30, 20.0),
    (1090, 30, 13.0),
    (1250, 30, 7.0),
    (1345, 30, 3.5),
    (1385, 30, 0.0),
    (1420, 220, 0.0),
]
RATINGS = range(_MEASURED[0][0], _MEASURED[-1][0] + 1)


def dialled(rating: int) -> dict[str, Any]:
    ratings, *columns = zip(*_MEASURED, strict=True)
    budget, temperature = (float(np.interp(rating, ratings, each)) for each in columns)
    return {"budget": round(budget), "temperature": temperature, "keeps_sculptures": True}
