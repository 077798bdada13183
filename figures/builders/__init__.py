"""One module for each figure or table, and the registry."""
