"""Training logs of any kind, as runs."""
