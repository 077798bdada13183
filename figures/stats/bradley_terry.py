"""Bradley–Terry ratings by Newton's method. A draw is half a win."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figures.errors import FiguresError
from figures.stats.centers import Floats

ELO_PER_LOGIT = 400 / math.log(10)
Indices = NDArray[np.int64]
_MAX_ITERATIONS = 200
_TOLERANCE = 1e-4  # logits; the last step is still taken, which squares the error


@dataclass(frozen=True)
class Pairings:
    """Totals for each ordered pair of players that met, in an order that does not depend on the games'."""

    players: int
    first: Indices
    second: Indices
    games: Floats
    points: Floats  # the first player's
    draws: Floats

    @classmethod
    def of(cls, players: int, first: Any, second: Any, wins: Any, draws: Any, losses: Any) -> Pairings:
        keys = np.asarray(first, "int64") * players + np.asarray(second, "int64")
        if players**2 <= 8 * len(keys):
            distinct = np.flatnonzero(np.bincount(keys))
            totals = [np.bincount(keys, column)[distinct] for column in (wins, draws, losses)]
        else:
            distinct, which = np.unique(keys, return_inverse=True)
            totals = [np.bincount(which, column) for column in (wins, draws, losses)]
        won, drawn, lost = (np.asarray(total, "float64") for total in totals)
        return cls(players, distinct // players, distinct % players, won + drawn + lost, won + drawn / 2, drawn)

    def _rebuilt(self, players: int, first: Any, second: Any, points: Floats, keep: Any = slice(None)) -> Pairings:
        wins = points - self.draws / 2
        columns = (first, second, wins, self.draws, self.games - self.draws - wins)
        return Pairings.of(players, *(column[keep] for column in columns))

    def either_side(self) -> Pairings:
        """With who moved first forgotten."""
        points = np.where(self.first < self.second, self.points, self.games - self.points)
        return self._rebuilt(
            self.players, np.minimum(self.first, self.second), np.maximum(self.first, self.second), points
        )

    def among(self, members: Indices) -> Pairings:
        if len(members) == self.players:
            return self
        position = np.full(self.players, -1)
        position[members] = np.arange(len(members))
        first, second = position[self.first], position[self.second]
        return self._rebuilt(len(members), first, second, self.points, (first >= 0) & (second >= 0))

    def by_player(self, of_first: Floats, of_second: Floats) -> Floats:
        return np.asarray(
            np.bincount(self.first, of_first, self.players) + np.bincount(self.second, of_second, self.players)
        )

    def components(self, *, strong: bool = False) -> list[Indices]:
        """Groups linked by games, the largest first. `strong` links only those that have scored against each other."""
        from scipy.sparse import coo_array, csgraph

        scored = np.r_[self.points > 0, self.points < self.games]
        ends = np.r_[self.first, self.second][scored], np.r_[self.second, self.first][scored]
        graph = coo_array((np.ones(len(ends[0]), bool), ends), (self.players, self.players))
        labels = csgraph.connected_components(graph, connection="strong" if strong else "weak")[1]
        order = np.argsort(labels, kind="stable")
        return sorted(
            np.split(order, np.flatnonzero(np.diff(labels[order])) + 1), key=lambda group: (-len(group), group[0])
        )

    def sides_vary(self) -> bool:
        """Whether a first-move advantage can be told from a difference in strength."""
        from scipy.sparse import coo_array, csgraph

        graph = coo_array((np.ones(len(self.first)), (self.first, self.second)), (self.players, self.players)).tocsr()
        order, parents = csgraph.breadth_first_order(graph, 0, directed=False)
        height = np.zeros(self.players)
        for player in order[1:]:
            height[player] = height[parents[player]] + (1 if graph[player, parents[player]] else -1)
        return bool((height[self.first] - height[self.second] != 1).any())


@dataclass(frozen=True)
class Fit:
    """On the Elo scale, relative to the anchor or to the pool's mean."""

    elo: Floats
    covariance: Floats
    first_move: tuple[float, float] | None  # the advantage and its standard error


class _Likelihood:
    """The parameters are the players' strengths and, last, the first move's."""

    def __init__(self, pairs: Pairings, prior: float, first_move: bool) -> None:
        totals = pairs.by_player(pairs.games, pairs.games)
        # Each player has `prior` imaginary draws, shared among its opponents as its real games are.
        virtual = prior * pairs.games * (1 / totals[pairs.first] + 1 / totals[pairs.second]) / 2
        self.pairs, self.first_move = pairs, first_move
        self.games, self.points = pairs.games + virtual, pairs.points + virtual / 2

    def _logits(self, parameters: Floats) -> Floats:
        return np.asarray(parameters[self.pairs.first] - parameters[self.pairs.second] + parameters[-1])

    def chances(self, parameters: Floats) -> Floats:
        return np.asarray(0.5 + 0.5 * np.tanh(self._logits(parameters) / 2))

    def value(self, parameters: Floats) -> float:
        logits = self._logits(parameters)
        return float(
            (self.points * logits - self.games * (np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits))))).sum()
        )

    def derivatives(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The gradient, and the information with player 0 pinned so that it can be inverted."""
        pairs, chance = self.pairs, self.chances(parameters)
        surprise, weight = self.points - self.games * chance, self.games * np.maximum(chance * (1 - chance), 1e-12)
        gradient = np.r_[pairs.by_player(surprise, -surprise), surprise.sum() * self.first_move]
        information = np.zeros((len(gradient), len(gradient)))
        information[pairs.first, pairs.second] = -weight
        information[pairs.second, pairs.first] -= weight
        np.fill_diagonal(information, np.r_[pairs.by_player(weight, weight), weight.sum()])
        information[-1, :-1] = information[:-1, -1] = pairs.by_player(weight, -weight) * self.first_move
        information[0, 0] *= 2
        return gradient, information


def fit(pairs: Pairings, prior: float, *, first_move: bool = False, anchor: int | None = None) -> Fit:
    """For players that are all linked by games."""
    from scipy.linalg import lapack

    pairs = pairs if first_move else pairs.either_side()
    likelihood, lost = _Likelihood(pairs, prior, first_move), pairs.games - pairs.points
    odds = (pairs.by_player(pairs.points, lost) + 1) / (pairs.by_player(lost, pairs.points) + 1)
    parameters = np.r_[np.log(odds / odds[0]), 0]
    value = likelihood.value(parameters)
    for _ in range(_MAX_ITERATIONS):
        gradient, information = likelihood.derivatives(parameters)
        factor, failed = lapack.dpotrf(information.T, lower=True, overwrite_a=True)
        step = lapack.dpotrs(factor, gradient, lower=True)[0]
        if failed or np.abs(step).max() < _TOLERANCE:
            break
        while (trial := likelihood.value(parameters + step)) < value - 1e-12 * abs(value):
            step /= 2
        parameters, value = parameters + step, trial
    if failed or np.abs(step).max() >= _TOLERANCE or abs(parameters[-1]) > 15:
        raise FiguresError("The games are too one-sided for finite ratings. Raise --prior, or leave --first-move out.")
    parameters = parameters + step
    chance = likelihood.chances(parameters)
    # A game's score varies by p(1-p) less a quarter of the chance of a draw. One imaginary decisive game keeps this above 0.
    dispersion = 1 - pairs.draws.sum() / (4 * (pairs.games * chance * (1 - chance)).sum() + 1)
    covariance = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    covariance += np.tril(covariance, -1).T
    covariance *= max(dispersion, 1 / (pairs.games.sum() + 1), _decisive_floor(pairs)) * ELO_PER_LOGIT**2
    advantage = (parameters[-1] * ELO_PER_LOGIT, math.sqrt(covariance[-1, -1])) if first_move else None
    elo, covariance = parameters[:-1] * ELO_PER_LOGIT, covariance[:-1, :-1]
    for axis in (0, 1):
        covariance -= covariance.mean(axis, keepdims=True) if anchor is None else covariance.take([anchor], axis)
    return Fit(elo - (elo.mean() if anchor is None else elo[anchor]), covariance, advantage)


def _decisive_floor(pairs: Pairings) -> float:
    """With few games the fitted chances explain too much, and the estimate above can fall to nothing."""
    return float(1 - pairs.draws.sum() / pairs.games.sum()) / 2
