"""One run's final results and no curve: a JSON object, or lines such as `mean reward: 5.2`."""

from __future__ import annotations

import json
import re
from itertools import takewhile
from pathlib import Path
from typing import Any

from figures.errors import FiguresError
from figures.fields import typed_value
from figures.io.files import read_text
from figures.runs import Run
from figures.sources.logs.config import read_yaml
from figures.sources.logs.formats import nested_json
from figures.sources.logs.formats.shared.rows import flattened
from figures.sources.logs.layout import vocabulary
from figures.sources.logs.layout.infer_metric import is_a_score, results_among
from figures.sources.logs.layout.infer_series import is_a_metric
from figures.sources.logs.layout.tokens import seed_in
from figures.sources.tabular.cells import read_cell
from figures.sources.tabular.header import fold, head_text, is_binary
from figures.sources.tabular.numerals import as_number

IS_GENERAL = True
IS_LAST_RESORT = True
MAX_BYTES = 32 << 10  # within the first bytes, by which a file is recognised
_YAML = (".yaml", ".yml")
_ENDINGS = (".json", ".txt", ".log", *_YAML)
_INDENTED_KEY = re.compile(r"(?m)^[ \t]+([^\s:#][^:\n]{0,80}):")
_PAIR = re.compile(r"([^\W\d][^:=]{0,80}?) *[:=] *(\S.*)")
_WORDS_AND_A_NUMBER = re.compile(r"([^\W\d][^\d:=]{0,80}) ([-+]?\d\S*)")


def recognises(path: Path, head: bytes) -> bool:
    return False  # beside a run's curves, it only repeats them


def may_recognise(path: Path, head: bytes) -> bool:
    if path.suffix.lower() not in _ENDINGS or len(head) > MAX_BYTES or is_binary(head):
        return False
    text = head_text(head)
    try:
        document = _document(path, text)
    except FiguresError:
        return True  # reading it will say what is wrong with its YAML
    numbers = _run_of(_record(document, text)).summary
    is_one_seeds = seed_in(f"{path.parent.name}/{path.name}") is not None
    return bool(results_among(numbers)) if is_one_seeds else any(map(is_a_score, numbers))


def _document(path: Path, text: str) -> dict[str, Any] | None:
    """JSON, or nested YAML that may hold a score. None for plain lines, which flat YAML is too."""
    if text.lstrip().startswith("{"):
        try:
            return dict(json.loads(text))
        except (ValueError, RecursionError):
            return {}
    nests_a_score = path.suffix.lower() in _YAML and any(map(is_a_score, _INDENTED_KEY.findall(text)))
    return read_yaml(path) if nests_a_score else None


def _record(document: dict[str, Any] | None, text: str) -> dict[str, Any]:
    """Empty unless most of the text is names with values, and no name comes twice."""
    if document is not None:
        return flattened(document, "/")
    lines = [line.strip() for line in text.split("\n") if any(map(str.isalnum, line))]
    pairs = [found for line in lines if (found := _PAIR.fullmatch(line) or _WORDS_AND_A_NUMBER.fullmatch(line))]
    record = {found[1].strip(): found[2] for found in pairs}
    return record if len(record) == len(pairs) and 2 * len(pairs) > len(lines) else {}


def _run_of(record: dict[str, Any]) -> Run:
    run = Run()
    for key, value in record.items():
        number = read_cell(value).value() if isinstance(value, str) else as_number(value)
        is_a_setting = vocabulary.names_setting(key) or fold(key) in vocabulary.NAMING
        if setting := vocabulary.in_settings_section(key):
            run.config[setting.replace("/", ".")] = value
        elif number is not None and not is_a_setting:
            run.summary[key] = number
        elif isinstance(value, str | int | float):
            run.config[fold(key)] = typed_value(value)
    return run


def _has_several_owners(run: Run) -> bool:
    """As `ppo/reward` and `sac/reward` have, and `train/reward` and `eval/reward` have not."""
    scores = (name.split("/") for name in results_among(run.summary))
    return len({tuple(takewhile(lambda key: not is_a_metric(key), keys)) for keys in scores} - {()}) > 1


def read(path: Path) -> list[Run]:
    text = read_text(path, MAX_BYTES)
    document = _document(path, text)
    run = _run_of(_record(document, text))
    if document and _has_several_owners(run):
        return nested_json.runs_in(path, document)
    if not run.summary:
        raise FiguresError(f"{path}: it holds no result. Write one name and one number on each line.")
    return [run]
