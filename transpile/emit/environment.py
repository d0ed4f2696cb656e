"""The Jinja2 environment that renders target code."""

from __future__ import annotations

from functools import cache

import jinja2
from jinja2.runtime import Context

from ..language.types import Type


@jinja2.pass_context
def _spell(context: Context, value: object) -> object:
    return context["spell"](value) if isinstance(value, Type) else value


@cache
def environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("cl2cuda.templates", "."),
        extensions=["jinja2.ext.do"],
        undefined=jinja2.StrictUndefined,
        finalize=_spell,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


@cache
def find_template(name: str) -> jinja2.Template | None:
    try:
        return environment().get_template(name)
    except jinja2.TemplateNotFound:
        return None
