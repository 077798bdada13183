"""training-efficiency on the real example, against a bare matplotlib script that saves the same panels."""

from benchmarks.measure import FIGURES, ROOT, best, python, run, scratch

BARE = f"""
import json
import matplotlib
matplotlib.use("agg")
import matplotlib.pyplot as plt
rows = json.load(open({str(ROOT / "data/selfplay/expected.json")!r}))["generations"]
figure, grid = plt.subplots(2, 2, figsize=(6.5, 4.1), sharey=True, layout="constrained")
for axes, cost in zip(grid.flat, ("cpu_seconds", "mcts_considerations", "wall_seconds", "generation")):
    for species in dict.fromkeys(row["species"] for row in rows):
        own = [row for row in rows if row["species"] == species]
        axes.errorbar([r[cost] for r in own], [r["mu"] for r in own], [2 * r["sigma"] for r in own], marker="o", label=species)
    axes.set(xlabel=cost, ylabel="TrueSkill")
figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
figure.savefig("bare.png", dpi=300)
figure.savefig("bare.pdf")
"""

if __name__ == "__main__":
    with scratch():
        command = [*FIGURES, "training-efficiency", "--data", ROOT / "data/selfplay"]
        ours, bare, helped = best(7, lambda: run(command), lambda: run(python(BARE)), lambda: run([*FIGURES, "--help"]))
    print(
        f"--help: {helped}\nours: {ours}\nbare matplotlib: {bare}\nratio: {ours.seconds / bare.seconds:.2f} (at most 1.5)"
    )
