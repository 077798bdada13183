from pathlib import Path


def fetched(address: str) -> list[Path]:
    raise NotImplementedError
