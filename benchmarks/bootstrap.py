"""The bootstrap on synthetic scores, against rliable: `python -m benchmarks.bootstrap PYTHON_WITH_RLIABLE`.

rliable needs pandas below 3, so it gets its own environment: `pip install rliable 'pandas<3' 'arch<8'`.
"""

import subprocess
import sys

import numpy as np

from benchmarks.measure import python, run, seconds_of
from figures.stats.aggregates import Aggregates
from figures.stats.shares import improvement
from figures.stats.stratified import Bootstrap

AGGREGATE_REPS, IMPROVEMENT_REPS = 50_000, 2000
RLIABLE = f"""
import time
import numpy as np
from rliable import library, metrics
x, y = np.random.default_rng(0).lognormal(size=(2, 10, 26))
four = (metrics.aggregate_median, metrics.aggregate_iqm, metrics.aggregate_mean, metrics.aggregate_optimality_gap)
start = time.perf_counter()
library.get_interval_estimates({{"x": x}}, lambda scores: np.array([f(scores) for f in four]), reps={AGGREGATE_REPS})
middle = time.perf_counter()
library.get_interval_estimates({{"x,y": (x, y)}}, metrics.probability_of_improvement, reps={IMPROVEMENT_REPS})
print(middle - start, time.perf_counter() - middle)
"""
LARGE = """
import numpy as np, pandas as pd, figures
index = pd.MultiIndex.from_product([["a", "b"], range(57), range(100)], names=["method", "task", "seed"])
figures.{}(pd.DataFrame({{"score": np.random.default_rng(0).random(len(index))}}, index), reps=50_000)
"""

if __name__ == "__main__":
    x, y = (list(scores.T) for scores in np.random.default_rng(0).lognormal(size=(2, 10, 26)))
    peers = map(float, subprocess.check_output([sys.argv[1], "-c", RLIABLE], text=True).split())
    ours = (
        seconds_of(lambda: Aggregates()(x, Bootstrap("percentile", reps=AGGREGATE_REPS))),
        seconds_of(lambda: improvement(x, y, Bootstrap("percentile", reps=IMPROVEMENT_REPS))),
    )
    for name, own, peer, goal in zip(("four aggregates", "improvement"), ours, peers, (40, 200), strict=True):
        print(f"{name}: ours {own:.3f} s; rliable {peer:.1f} s; ratio {peer / own:.0f} (at least {goal})")
    for builder in ("aggregate", "improvement", "performance_profile"):
        print(
            f"{builder}, 2 methods, 57 tasks, 100 runs, 50,000 reps: {run(python(LARGE.format(builder)))} (under 500 MB)"
        )
