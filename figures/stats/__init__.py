"""Statistics: numbers in, numbers out. No files and no matplotlib."""
