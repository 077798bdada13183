"""The median, IQM, mean and optimality gap across tasks (Agarwal et al., 2021). Tasks weigh equally."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from figures.stats.centers import Floats
from figures.stats.stratified import Bootstrap, Estimate, by_size, satterthwaite, variance_of_mean, without_interval

NAMES = ("median", "iqm", "mean", "optimality_gap")


def _task_means(groups: Sequence[Floats]) -> Floats:
    return np.concatenate([np.einsum("rtn->rt", group) / group.shape[2] for group in groups], axis=1)


def _iqm(groups: Sequence[Floats]) -> Floats:
    pooled = np.concatenate([group.reshape(len(group), -1) for group in groups], axis=1)
    if len(groups) == 1:
        pooled.sort(axis=1)
        cut = pooled.shape[1] // 4
        return np.asarray(pooled[:, cut : pooled.shape[1] - cut].mean(axis=1))
    # With unequal counts each task shares one unit of weight among its runs, and the middle half of the weight is kept.
    weights = np.concatenate([np.full(group[0].size, 1 / group.shape[2]) for group in groups])
    order = np.argsort(pooled, axis=1)
    kept = np.diff(np.clip(np.cumsum(weights[order], axis=1) / weights.sum(), 0.25, 0.75), axis=1, prepend=0.25)
    return np.asarray(np.einsum("rn,rn->r", kept, np.take_along_axis(pooled, order, axis=1)) * 2)


@dataclass(frozen=True)
class Aggregates:
    names: Sequence[str] = NAMES
    gamma: float = 1.0
    lower_is_better: bool = False

    def _shortfall(self, scores: Floats) -> Floats:
        return np.maximum(scores - self.gamma if self.lower_is_better else self.gamma - scores, 0)

    def _of(self, groups: Sequence[Floats]) -> Floats:
        """Each statistic of each repetition. Every group is reps by tasks by runs."""
        means = np.sort(_task_means(groups), axis=1)
        count = means.shape[1]
        statistics = {
            "median": lambda: (means[:, (count - 1) // 2] + means[:, count // 2]) / 2,
            "iqm": lambda: _iqm(groups),
            "mean": lambda: means.mean(axis=1),
            "optimality_gap": lambda: _task_means([self._shortfall(group) for group in groups]).mean(axis=1),
        }
        return np.array([statistics[name]() for name in self.names])  # type: ignore[no-untyped-call]

    def _degrees(self, name: str, groups: Sequence[Floats], value: float, error: float) -> float:
        """From each task's share of the statistic's variance."""
        runs = np.concatenate([np.full(len(group), group.shape[1]) for group in groups])
        if name == "iqm":
            pooled = np.concatenate([group.ravel() for group in groups])
            quartiles = np.quantile(pooled, [0.25, 0.75], weights=np.repeat(1 / runs, runs), method="inverted_cdf")
            groups = [np.clip(group, *quartiles) for group in groups]
        elif name == "optimality_gap":
            groups = [self._shortfall(group) for group in groups]
        variances = np.concatenate([variance_of_mean(group) for group in groups])
        if name == "median":
            # Only tasks whose mean could be the middle one move the median.
            distances = np.concatenate([group.mean(axis=1) for group in groups]) - value
            variances = variances * np.exp(-0.5 * np.minimum(distances**2 / (variances + error**2 + 1e-150), 200))
        return float(satterthwaite(variances, runs))

    def __call__(self, tasks: Sequence[Floats], bootstrap: Bootstrap) -> dict[str, Estimate]:
        groups = by_size(tasks)
        values = dict(zip(self.names, self._of([group[None] for group in groups])[:, 0], strict=True))
        if groups[-1].shape[1] == 1:
            return {name: without_interval(value) for name, value in values.items()}
        rng = np.random.default_rng(bootstrap.seed)
        batches = [
            self._of([group.ravel().take(bootstrap.picks(rng, reps, *group.shape)) for group in groups])
            for reps in bootstrap.batches(sum(group.size for group in groups))
        ]
        estimates = {}
        for (name, value), draws in zip(values.items(), np.concatenate(batches, axis=1), strict=True):
            floor = 0 if name == "optimality_gap" else -np.inf
            estimates[name] = bootstrap.estimate(
                value, draws, self._degrees(name, groups, value, draws.std()), (floor, np.inf)
            )
        return estimates
