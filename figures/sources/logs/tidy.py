"""Runs as the tidy `curves` and `runs` tables."""

from __future__ import annotations

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from figures.schema import tidy, typed
from figures.sources.logs.run import Run


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str) if value else ""


def tables_of(runs: Sequence[Run]) -> dict[str, pd.DataFrame]:
    curves = [(run, metric, curve) for run in runs for metric, curve in run.curves.items()]
    counts = np.array([len(curve) for *_, curve in curves], "int64")
    labels = [(run.method, run.task, run.name, metric) for run, metric, _ in curves]
    columns = {
        name: pd.Categorical([label[at] for label in labels]).repeat(counts)
        for at, name in enumerate(("method", "task", "run", "metric"))
    }
    for name in ("step", "value", "wall_time"):
        columns[name] = np.concatenate([[], *(getattr(curve, name) for *_, curve in curves)])
    details = (
        {"run": run.name, "name": run.title}
        | {name: getattr(run, name) for name in ("method", "task", "seed", "state", "source", "step_name", "started")}
        | {name: _json(getattr(run, name)) for name in ("tags", "config", "summary")}
        | {"restarts": _json({metric: curve.restarts for metric, curve in run.curves.items() if curve.restarts})}
        for run in runs
    )
    return {"curves": typed("curves", pd.DataFrame(columns)), "runs": tidy("runs", details)}
