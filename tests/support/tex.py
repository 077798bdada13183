import shutil
import subprocess

import pytest

from tests.support.paths import write

needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="pdflatex or pdftotext is not installed"
)


def pdflatex(name, cwd="."):
    """The page's text, or the log if LaTeX stopped."""
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
    if done.returncode:
        return "STOPPED " + done.stdout.replace("\n", "")
    return " ".join(subprocess.check_output(["pdftotext", f"{name}.pdf", "-"], cwd=cwd, text=True).split())


def typeset(body, preamble=r"\input{output/figures.tex}"):
    packages = r"\usepackage{lmodern}\usepackage[T1]{fontenc}"
    write("paper.tex", rf"\documentclass{{article}}{packages}{preamble}\begin{{document}}{body}\end{{document}}")
    return pdflatex("paper")
