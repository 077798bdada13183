"""Markdown, LaTeX and CSV writers."""
