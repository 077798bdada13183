"""Runs kept on a W&B server, mirrored into the cache."""
