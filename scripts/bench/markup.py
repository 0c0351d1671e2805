# SPDX-License-Identifier: BSD-2-Clause
"""Prints tables as the manual has them, in Markdown."""


def print_row(*cells: object) -> None:
    texts = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def print_titles(first: str, *titles: str) -> None:
    print()
    print_row(first, *titles)
    print("|---|" + "--:|" * len(titles))
