"""Self-play training trees, raw or collated."""
