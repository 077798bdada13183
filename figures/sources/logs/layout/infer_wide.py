"""Whether a wide table's further columns are metrics, methods, variants, tasks or seeds."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from figures.sources.logs.layout import vocabulary
from figures.sources.logs.layout.column_names import (
    SEED_COLUMN,
    are_numbered_repeats,
    are_run_ids,
    holds_for_most,
)
from figures.sources.logs.layout.model import ColumnMeaning
from figures.sources.logs.layout.vocabulary import IDENTITY, SPREADS, names_margin
from figures.sources.tabular.header import fold
from figures.sources.tabular.sheet import Sheet
from figures.sources.tabular.statistics import without_mean

_OTHER_STATISTICS = ("count", "size", "min", "max", "median", "var")
_AMOUNT = re.compile(r"\d+(?:\.\d+)?(?:e-\d+)?")


def infer_meaning(columns: Sequence[str], roles: Mapping[str, str]) -> ColumnMeaning:
    """What each of a wide table's further columns is."""
    if columns and all(SEED_COLUMN.fullmatch(name) for name in columns):
        return "seed"
    if "seed" not in roles and (are_run_ids(columns) or are_numbered_repeats(columns) or _are_titles(columns)):
        return "seed"
    if any(map(vocabulary.names_outcome, columns)) or any(map(vocabulary.names_diagnostic, columns)):
        return "metric"
    if len(columns) < 2:
        names_no_runs = roles.keys().isdisjoint(IDENTITY)
        return "method" if names_no_runs and any(map(_is_a_methods_name, columns)) else "metric"
    counts = ([str(number + first) for number in range(len(columns))] for first in (0, 1))
    if "seed" not in roles and list(columns) in counts:
        return "seed"
    if "task" not in roles and holds_for_most(vocabulary.names_task, columns):
        return "task"
    if "method" not in roles and _are_values_of_settings(columns):
        return "variant"
    algorithms = holds_for_most(vocabulary.algorithms_in, columns) or _are_rivals_of_an_algorithm(columns)
    scores_by_task = "task" in roles and "step" not in roles
    return "method" if (algorithms or scores_by_task) and "method" not in roles else "metric"


def _are_titles(columns: Sequence[str]) -> bool:
    """As W&B makes them up. `top-acc-1` and `top-acc-5` share their words."""
    words = {name.rpartition("-")[0] for name in columns}
    are_invented = len(columns) > 1 and all(map(vocabulary.looks_invented, columns))
    return are_invented and len(words) == len(columns) and not holds_for_most(vocabulary.names_outcome, columns)


def _are_rivals_of_an_algorithm(columns: Sequence[str]) -> bool:
    """As in `SAC,Mine` and `SARSA,HRS,RRS`, where no column is named like a metric."""
    names = list(map(without_mean, columns))
    if any(vocabulary.names_metric(word) for name in names for word in vocabulary.words_of(name)):
        return False
    known = sum(map(_is_a_methods_name, names))
    return 2 * known >= len(names) or (known > 0 and all(map(str.isupper, names)))


def _are_values_of_settings(columns: Sequence[str]) -> bool:
    """As in `lr=0.1,lr=0.01` and `a0.1_g1,a0.2_g0.9`. `p0.5` and `q0.9` are quantiles, and `h1,h2` could be anything."""
    labels, *others = {_AMOUNT.sub(" ", name) for name in columns}
    words = vocabulary.words_of(labels)
    if others or not words or not any(re.search(r"=|\d\.\d", name) for name in columns):
        return False
    return vocabulary.names_setting("_".join(words)) or all(
        vocabulary.names_amount(word) or (len(word) == 1 and word not in "pq") for word in words
    )


def _is_a_methods_name(column: str) -> bool:
    """As `Double DQN` is, and `dqn_q` is not."""
    return bool(vocabulary.algorithms_in(column)) and not any(map(vocabulary.names_metric, vocabulary.words_of(column)))


def describes_others(sheet: Sheet, column: str, columns: Sequence[str]) -> bool:
    """Whether a column is a setting, a spread or a margin. A method called `mean` is none: its numbers do not fit."""
    stem, _, ending = fold(column).rpartition("_")
    if _is_named_as_a_spread(stem, ending, columns) or vocabulary.is_setting_column(column):
        return True
    if sheet.is_given_once(column) and not SEED_COLUMN.fullmatch(column) and _seed_columns(columns):
        return True
    if _sums_up(column):
        results = (name for name in columns if not _sums_up(name) and not vocabulary.is_setting_column(name))
        return _summarises(sheet, column, _seed_columns(columns) or list(results))
    return _sums_up(ending) and _summarises(sheet, column, _seed_columns(columns))


def _is_named_as_a_spread(stem: str, ending: str, columns: Sequence[str]) -> bool:
    """Or as a further statistic beside one, as `PPO_min` is beside `PPO_std`."""
    if ending in SPREADS:
        return not stem or not {stem, f"{stem}_mean"}.isdisjoint(map(fold, columns))
    if ending not in (*_OTHER_STATISTICS, "lower", "upper"):
        return False
    return not {f"{stem}_{kind}" for kind in (*SPREADS, "se")}.isdisjoint(map(fold, columns))


def _seed_columns(columns: Sequence[str]) -> list[str]:
    """Empty unless there are several."""
    seeds = list(filter(SEED_COLUMN.fullmatch, columns))
    return seeds if len(seeds) > 1 else []


def _summarises(sheet: Sheet, column: str, others: Sequence[str]) -> bool:
    if not others:
        return False
    values, table = sheet.parse(column)[0], pd.DataFrame([sheet.parse(name)[0] for name in others])
    summaries = (table.mean(), table.median(), table.sum(), table.min(), table.max())
    return any(np.isclose(values, summary, rtol=0.02, atol=0.005).mean() > 0.5 for summary in summaries)


def _sums_up(column: str) -> bool:
    return names_margin(column) or fold(column) in _OTHER_STATISTICS
