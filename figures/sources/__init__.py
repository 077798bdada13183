"""One module for each input format. Sources return tidy tables and never draw."""
