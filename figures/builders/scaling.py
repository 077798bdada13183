from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from figures.builders.core.base import FigureBuilder, Result
from figures.builders.core.joining import Piece
from figures.builders.core.options import option
from figures.builders.shared.cost_fits import (
    FORMULAS,
    FitOptions,
    Fitted,
    fit_each,
    fit_table,
    hold_out_sentence,
    parameter_words,
)
from figures.builders.shared.cost_points import Points, left_out
from figures.builders.shared.cost_source import CostSource
from figures.builders.shared.wording import level_of
from figures.errors import FiguresError, counted, notify, span
from figures.schema import joined, tidy
from figures.sources.logs.layout.vocabulary import looks_like_a_loss

if TYPE_CHECKING:
    import pandas as pd

    from figures.render.canvas import Canvas

POINTS, FRONTIER = "points", "frontier"
_LEAST_COST, _MOST_COST = 1e-100, 1e100
_FITS_IN_A_CAPTION = 3  # the parameters of more are left to the table
_SERIES_IN_A_COLUMN = 8


@dataclass(frozen=True, kw_only=True)
class Scaling(CostSource, FigureBuilder):
    """Plot a score, loss or Elo against compute, size, time or playouts, with its frontier and a fitted law."""

    frontier: bool = option(False, "Mark the points that nothing as cheap beats. A fit is then of those.")
    fit: Literal["log-linear", "power", "sigmoid"] | None = option(None, "Fit each series, by least squares in y.")
    hold_out: int = option(0, "Fit without the N points of largest cost, and predict them.", metavar="N", minimum=0)
    extrapolate: tuple[float, ...] = option(
        (), "Continue the fit, dashed, to these costs.", metavar="COST", minimum=_LEAST_COST, maximum=_MOST_COST
    )

    listed_under = "Vary a setting or a cost"

    def validate(self) -> None:
        super().validate()
        if not self.fit and (self.hold_out or self.extrapolate):
            raise FiguresError("--hold-out and --extrapolate need a curve. Add --fit log-linear, power or sigmoid.")

    def is_lower_better(self, names: Sequence[str]) -> bool:
        """A frontier of the highest losses would mean nothing, so there a loss needs no flag."""
        if super().is_lower_better(names):
            return True
        is_a_loss = self.frontier and any(map(looks_like_a_loss, names))
        if is_a_loss:
            notify(f"Lower {names[0]} counts as better, as its name suggests.", doubtful=False)
        return is_a_loss

    def compute(self) -> Result:
        points = self._drawable(self.points())
        table = points.table
        frames = [table.assign(panel=POINTS)]
        groups = dict(list(table.groupby("series", observed=True, sort=False)))
        series = list(groups)
        sentences = [
            f"{points.score_label} against {_in_a_sentence(points.cost_label)}.",
            points.note,
            *points.sentences,
        ]
        notes = [points.note]
        if self.frontier:
            best = _frontier_of(points)
            groups = {FRONTIER: best}
            frames.append(best.assign(panel=FRONTIER, series=FRONTIER, of=best["series"]))
            better = "lower" if points.lower_is_better else "higher"
            sentences.append(
                f"The frontier is the {len(best):,} of {counted(len(table), 'point')} that no point of equal or lower "
                f"cost beats, where {better} is better. Choosing the best flatters noisy scores."
            )
        tables = {}
        if self.fit:
            options = FitOptions(self.fit, level_of(self.level), self.hold_out, self.extrapolate)
            fitted = fit_each(groups, points, options)
            frames.append(tidy("estimates", (row for one in fitted for row in one.rows)))
            held = [label for one in fitted for label in one.held_out.index]
            frames[0] = frames[0].assign(held_out=table.index.isin(held))
            how = self._fit_sentence(fitted, options, points)
            tables["table"] = fit_table(fitted, f"{how} y is {points.score_label} and x is {points.cost_label}.")
            sentences += [how, *self._fit_details(fitted, points)]
            if frames[-1]["low"].notna().any():
                notes.append(f"Band: the {self.fit} fit's {options.interval_words}.")
        estimates = joined("estimates", frames)
        if (estimates["panel"] == "extrapolated").any():
            sentences.append("Dashed: the fit beyond the costs that it was fitted to, where the law may not hold.")
        extras = {
            "note": " ".join(filter(None, notes)),
            "labels": (points.cost_label, points.score_label),
            "is_time": points.is_time,
            "along_runs": points.along_runs,
        }
        caption = " ".join(filter(None, sentences))
        return Result(estimates, caption, tables, series=series, families=points.families, extras=extras)

    def _drawable(self, points: Points) -> Points:
        """In order of series and cost, and without a cost of zero unless the axis has a place for it."""
        import pandas as pd

        table = points.table
        free = table["x"] <= 0
        if free.all():
            raise FiguresError(f"No point has a {self.x} above zero. Choose another --x.")
        on_free = []
        if self.xscale in (None, "log"):
            reason = "costing nothing, which a logarithmic axis cannot show"
            on_free = left_out(list(table["name"][free]), "point", reason, doubtful=False)
            table = table[~free]
        elif free.any() and self.fit:
            on_free = ["Points that cost nothing are not fitted."]
        table = table.assign(order=pd.factorize(table["series"])[0]).sort_values(["order", "x", "name"], kind="stable")
        return replace(points, table=table.drop(columns="order"), sentences=[*points.sentences, *on_free])

    def _fit_sentence(self, fitted: Sequence[Fitted], options: FitOptions, points: Points) -> str:
        counts = span((one.count for one in fitted), "point")
        of = f"{counts} of the frontier" if self.frontier else counts
        if len(fitted) > 1:
            of += " a series"
        unit = ", with x in seconds" if points.is_time else ""
        return f"Fit: {FORMULAS[options.law]}{unit}, by least squares in y over {of}, with {options.interval_words}s."

    def _fit_details(self, fitted: Sequence[Fitted], points: Points) -> list[str]:
        sentences = []
        if len(fitted) <= _FITS_IN_A_CAPTION:
            for one in fitted:
                values = ", ".join(f"{name} = {parameter_words(found)}" for name, found in one.parameters.items())
                sentences.append(f"For {one.series}, {values}." if len(fitted) > 1 else f"It gives {values}.")
        has_single_runs = points.along_runs and points.shared_error(points.table.index[:1].to_numpy()) is None
        sentences.append("Intervals are widened where the points scatter unevenly or share an error.")
        if self.frontier or has_single_runs:
            sentences.append(
                "The intervals show scatter about the curve alone, and not how another set of runs would differ."
            )
        if self.hold_out:
            sentences.append(hold_out_sentence(fitted))
        return sentences

    def panel_in(self, suite: str, panel: str, *, is_a_task: bool) -> str:
        return f"{suite}/{panel}"

    def joined(self, pieces: Sequence[Piece], remarks: Sequence[str]) -> Result:
        """A suite's several panels in the CSV are one panel in the figure, so `draw` takes all suites at once."""
        whole = super().joined(pieces, remarks)
        parts = {piece.title: piece.result for piece in pieces}
        kept: dict[str, Any] = {name: getattr(whole, name) for name in ("tables", "notices", "series", "families")}
        return Result(whole.estimates, whole.caption, **kept, extras={"parts": parts})

    def natural_width(self, result: Result) -> str:
        is_wide = len(result.extras.get("parts", ())) > 1 or len(result.series or ()) > _SERIES_IN_A_COLUMN
        return "page" if is_wide else "column"

    def draw(self, result: Result, canvas: Canvas) -> None:
        from figures.builders.core.joined_text import joined_text
        from figures.builders.shared.cost_drawing import draw_panel
        from figures.render.text import plain

        parts = result.extras.get("parts", {"": result})
        for axes, (title, part) in zip(canvas.panels(len(parts)), parts.items(), strict=True):
            draw_panel(canvas, axes, part, log_x=self.xscale in (None, "log"))
            axes.set_title(plain(title))
        canvas.note(joined_text({(title,): part.extras["note"] for title, part in parts.items()}))


def _frontier_of(points: Points) -> pd.DataFrame:
    from figures.stats.fits import frontier

    scores = points.table["y"].to_numpy()
    return points.table.iloc[frontier(points.table["x"].to_numpy(), -scores if points.lower_is_better else scores)]


def _in_a_sentence(label: str) -> str:
    """`Playouts` loses its capital, and `CPU time` keeps its own."""
    return label[0].lower() + label[1:] if label[1:] == label[1:].lower() else label
