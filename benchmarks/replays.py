"""Scanning synthetic replays of the trainer's shape and size, against a plain json.load loop."""

import json
import os
import random
from pathlib import Path

from benchmarks.measure import best, python, run, scratch

OURS = """
from pathlib import Path
from figures.sources.selfplay.replays import tally_replays
assert sum(tally.files for tally in tally_replays(sorted(Path("{}").iterdir())).values()) == {}
"""
PLAIN = """
import glob, json
total = 0
for path in glob.glob("small/*/*.json"):
    with open(path) as stream:
        replay = json.load(stream)
    for position in replay["positions"]:
        if position["state"]["whose_move"] == replay["agent_settings"]["agent_num"]:
            total += sum(action["visit_count"] for action in position["actions_considered"].values())
"""


def replay(rng: random.Random) -> str:
    def position(index: int) -> dict[str, object]:
        board = [[rng.randrange(3) for _ in range(6)] for _ in range(7)]
        actions = {
            str(n): {
                "id": n,
                "prior_probability": rng.random(),
                "visit_count": rng.randrange(200),
                "rewards_total": rng.random(),
            }
            for n in range(7)
        }
        state = {"board": board, "whose_move": index % 2}
        return {
            "index": index,
            "state": state,
            "actions_considered": actions,
            "chosen_action_id": 3,
            "value": rng.random(),
        }

    return json.dumps({"agent_settings": {"agent_num": 0}, "positions": [position(index) for index in range(39)]})


if __name__ == "__main__":
    with scratch():
        texts = [replay(random.Random(seed)) for seed in range(50)]
        Path("small/0").mkdir(parents=True)
        for index in range(6000):
            Path(f"small/0/{index}.json").write_text(texts[index % 50])
        for batch in range(10):
            Path(f"large/{batch}").mkdir(parents=True)
            for path in Path("small/0").iterdir():
                os.link(path, f"large/{batch}/{path.name}")
        small = python(OURS.format("small", 6000))
        ours, plain, cached = best(5, lambda: run(small), lambda: run(python(PLAIN)), lambda: run(small, cache="cache"))
        large = run(python(OURS.format("large", 60_000)))
    print(f"6,000 replays of {len(texts[0]) // 1000} KB: ours {ours}; json.load {plain}")
    print(f"ratio: {plain.seconds / ours.seconds:.1f} (at least 5)\nfrom the cache: {cached}\n60,000 replays: {large}")
