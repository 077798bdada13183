"""The self-contained HTML report. Every value is escaped, and the page's policy forbids any request."""

from __future__ import annotations

import base64
import hashlib
from pathlib import Path
from typing import Any
from urllib.parse import quote

_SCRIPT = """
const box = document.getElementById("filter");
const plots = [...document.querySelectorAll("figure")];
function apply() {
  const words = box.value.toLowerCase().split(/\\s+/);
  for (const plot of plots) plot.hidden = !words.every((word) => plot.dataset.words.toLowerCase().includes(word));
  for (const section of document.querySelectorAll(".experiment")) {
    section.hidden = box.value !== "" && !section.querySelector("figure:not([hidden])");
  }
  document.getElementById("count").textContent = `${plots.filter((plot) => !plot.hidden).length} of ${plots.length} plots`;
}
box.addEventListener("input", apply);
apply();
"""


def report_page(**content: Any) -> bytes:
    import jinja2
    from markupsafe import Markup

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    # Nothing that ends a double-quoted attribute or starts an entity is left; base64 would be a third larger.
    environment.filters["in_url"] = lambda text: Markup(quote(text, safe=" ',/:;=()-_.!*+"))
    template = environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8"))
    script_hash = "sha256-" + base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
    return template.render(script=_SCRIPT, script_hash=script_hash, **content).encode(errors="replace")
