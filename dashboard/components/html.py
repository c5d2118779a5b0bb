"""Draw templates. They escape every value, which Streamlit's own text elements do not."""

import re
from typing import Any

import streamlit as st
from jinja2 import Environment, PackageLoader, PrefixLoader, StrictUndefined

from core import clock
from core.accounts.access import Permission
from core.phrasing import counted
from dashboard.components import labels, links, times, words
from dashboard.context import current_actor, viewer_zone

_TEMPLATES = Environment(
    loader=PrefixLoader(
        {
            name: PackageLoader(f"dashboard.{name}")
            for name in (
                "admin",
                "coding",
                "components",
                "learning",
                "members",
                "overview",
                "queue",
                "reports",
                "research",
                "sources",
                "threads",
            )
        }
        | {"findings": PackageLoader("core.reporting")}
    ),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(labels=labels, links=links, words=words, badge=labels.badge)
_TEMPLATES.globals["is_moderator"] = lambda: current_actor().can(Permission.WORK_CASES)
_TEMPLATES.filters.update(
    span=times.span,
    ago=lambda moment: times.ago(moment, clock.now()),
    due=lambda moment: times.due(moment, clock.now()),
    clock=lambda moment, exact=True: times.clock(moment, clock.now(), viewer_zone(), exact),
    shorten=words.shorten,
    counted=counted,
)


def render(template: str, **values: Any) -> str:
    return f'<div class="lk">{_TEMPLATES.get_template(template).render(values)}</div>'


def draw(template: str, **values: Any) -> None:
    st.html(render(template, **values))


def draw_notice(text: str, *, problem: bool = False) -> None:
    draw("components/notice.html", text=text, problem=problem)


def literal(text: str) -> str:
    """An admin's wording for a button's label, which is Markdown. Never for members' words."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)
