"""What the preprocessor hands on: the tokens, and how they came from the files."""

from __future__ import annotations

from dataclasses import dataclass

from .source import SourceFile, Token


@dataclass(eq=False, slots=True)
class Preprocessed:
    tokens: list[Token]  # with PRAGMA tokens where they stood, and an END token last
    main: SourceFile
    dependencies: dict[str, str | None]
    """Each path that an `#include` tried, with the SHA-256 of its bytes, or None if absent."""
