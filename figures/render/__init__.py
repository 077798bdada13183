"""Styles, sizes, colours, marks and saving. Knows no input format."""
