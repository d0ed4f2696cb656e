"""Keeps compiled templates in the cache, as compiling them is a third of a short translation."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import jinja2
from jinja2.bccache import Bucket

from ..emit.environment import environment
from ..runtime import cache


class _CompiledTemplates(jinja2.BytecodeCache):
    def load_bytecode(self, bucket: Bucket) -> None:
        if isinstance(compiled := cache.fetch(_key(bucket)), bytes):
            bucket.bytecode_from_string(compiled)

    def dump_bytecode(self, bucket: Bucket) -> None:
        cache.store(_key(bucket), bucket.bytecode_to_string())


def _key(bucket: Bucket) -> str:
    return cache.key("template", bucket.key, sys.version, jinja2.__version__)


@contextmanager
def cached_templates() -> Iterator[None]:
    if sys.platform != "win32":  # the cache checks its files' owners as POSIX has them
        environment().bytecode_cache = _CompiledTemplates()
    try:
        yield
    finally:
        environment().bytecode_cache = None
