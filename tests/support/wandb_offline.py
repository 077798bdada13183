"""Write synthetic runs with the real wandb library, offline. Run as a script with a JSON list of runs."""

import json
import os
import subprocess
import sys

QUIET = {"WANDB_ERROR_REPORTING": "false", "WANDB_SILENT": "true", "WANDB_CONSOLE": "off", "WANDB_DISABLE_GIT": "true"}


def write_runs(folder, runs, python=sys.executable):
    folder.mkdir(parents=True, exist_ok=True)
    homes = {name: str(folder / ".home") for name in ("WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR")}
    environment = os.environ | QUIET | homes | {"WANDB_MODE": "offline", "WANDB_BASE_URL": "http://127.0.0.1:9"}
    subprocess.run([python, __file__], input=json.dumps(runs), text=True, cwd=folder, env=environment, check=True)
    return folder


if __name__ == "__main__":
    import wandb

    for spec in json.load(sys.stdin):
        settings = {"host": "host", "username": "user", "disable_code": True}
        private = {"_disable_stats": True, "_disable_meta": True}
        settings |= private if wandb.__version__.startswith("0.16") else {f"x{k}": v for k, v in private.items()}
        run = wandb.init(settings=wandb.Settings(**settings), **spec.get("init", {}))
        for name, axis in spec.get("axes", {}).items():
            run.define_metric(name, step_metric=axis)
        for row in spec.get("rows", []):
            run.log(row)
        run.summary.update(spec.get("summary", {}))
        run.finish(exit_code=spec.get("exit", 0))
