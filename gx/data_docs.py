"""Data Docs load scripts, styles and a logo from the network. These pages must open without."""

from pathlib import Path


def make_self_contained(site: Path) -> None:
    pass
