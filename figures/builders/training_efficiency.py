from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from figures.builders.base import Result
from figures.builders.options import option
from figures.builders.selfplay import COST_LABELS, families, notice_unknown_cost, reasons
from figures.builders.skill import SkillFigure, Skills
from figures.errors import FiguresError, notify
from figures.files import natural_key
from figures.schema import joined

if TYPE_CHECKING:
    import pandas as pd

    from figures.render.canvas import Canvas


@dataclass(frozen=True, kw_only=True)
class TrainingEfficiency(SkillFigure):
    """Plot skill against CPU time, MCTS considerations, wall-clock time and generation."""

    panels: tuple[str, ...] = option((), "Which of cpu_seconds, mcts_considerations, wall_seconds and generation.")
    sigmas: float = option(2.0, "The half-width of the error bars, in standard deviations.", minimum=0)
    annotate: bool = option(False, "Label each point with its generation.")
    log_x: bool = option(False, "Logarithmic cost axes, with a short linear stretch down to generation 1's zero.")

    def wanted_costs(self) -> Sequence[str]:
        return self.panels

    def compute(self) -> Result:
        skills = self.skills()
        order = sorted(set(skills.table["series"]), key=natural_key)
        rank = skills.table["series"].map({name: index for index, name in enumerate(order)})
        table = skills.table.assign(rank=rank).sort_values(["rank", "generation"])
        estimates = joined("estimates", (self._panel(table, cost, skills) for cost in skills.costs))
        if estimates.empty:
            raise FiguresError(f"None of the chosen costs is known, so there is nothing to draw.{reasons()}")
        return Result(estimates, self._caption(skills), families=families(order), extras={"scale": skills.scale})

    def _panel(self, table: pd.DataFrame, cost: str, skills: Skills) -> pd.DataFrame:
        known = table[cost].notna()
        quantity = COST_LABELS.get(cost, cost)
        if not known.all() and not (table[cost] > 0).any():
            notify(f"The {cost} panel is left out: {quantity} is unknown for every trained generation.")
            return table[:0]
        notice_unknown_cost(quantity, table[~known])
        rows, reach = table[known], self.sigmas * table["sigma"][known]
        rows = rows.assign(
            panel=cost, x=rows[cost], y=rows["skill"], low=rows["skill"] - reach, high=rows["skill"] + reach
        )
        rows = rows.assign(n=1, interval=f"±{self.sigmas:g} sigma of the {skills.scale} rating")
        return rows[["panel", "series", "x", "y", "low", "high", "n", "interval", "generation"]]

    def _caption(self, skills: Skills) -> str:
        caption = (
            f"{skills.scale} rating of each generation. Bars are ±{self.sigmas:g}σ of the rating's uncertainty, not "
            f"variation between runs; each line is one training run. Time counts {self.phases_counted}, rejected "
            "batches included."
        )
        if self.phases == "all" and "mcts_considerations" in skills.costs:
            caption += " MCTS considerations are recorded for self-play only."
        return caption + " Cost axes are logarithmic, and linear next to zero." * self.log_x

    def draw(self, result: Result, canvas: Canvas) -> None:
        from figures.render.annotate import label_points
        from figures.render.marks import points
        from figures.render.ticks import set_scale, tidy_axis

        panels = result.by_panel()
        roomy = self.annotate or len(result.series or ()) > 6
        grid = canvas.panels(len(panels), sharey=True, columns=2 if roomy and canvas.width > 26 * canvas.em else None)
        for axes, (cost, rows) in zip(grid, panels.items(), strict=True):
            label, unit = self.cost_axis(cost, rows["x"])
            points(canvas, axes, rows, x_unit=unit)
            axes.set_xlabel(label)
            if cost == "generation":
                tidy_axis(axes.xaxis, whole=True)
            elif self.log_x and (rows["x"] > 0).any():
                set_scale(axes, "x", "log", rows["x"] / unit)
            if self.annotate and (cost != "generation" or len(panels) == 1):
                labels = [
                    (r.x / unit, r.y, f"{r.generation:.0f}", canvas.look(r.series).color) for r in rows.itertuples()
                ]
                label_points(canvas, axes, labels[::-1])
        canvas.label_edges(y=result.extras["scale"])
        canvas.note(
            f"Bars: ±{self.sigmas:g}σ of each rating; one run a line." + " Numbers: generation." * self.annotate
        )
