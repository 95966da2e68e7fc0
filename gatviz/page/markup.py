"""HTML from templates. Every value is escaped, so a user's text stays text."""

import json
import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from gatviz.figures.colours import UNKNOWN

_templates = Environment(
    loader=PackageLoader("gatviz.page", "web/templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def _maths(text: str) -> Markup:
    return Markup(re.sub(r"_(\w+)", r"<sub>\1</sub>", str(escape(text))))


def _shorten(text: str, length: int) -> str:
    end = length // 2
    return text if len(text) <= length else f"{text[: length - end - 1]}…{text[-end:]}"


def _percent(value: float, places: int = 1) -> str:
    return f"{value:.{places}%}"


def _number(value: float) -> str:
    text = f"{value:.3f}" if abs(value) < 1e4 else f"{value:.3e}"
    return text.replace("-0.000", "0.000").replace("-", "−")


_templates.filters |= {
    "percent": _percent,
    "count": lambda value: f"{value:,}",
    "number": _number,
    "shorten": _shorten,
    "maths": _maths,
    "json": json.dumps,
}
_templates.globals |= {"zip": zip, "unknown": UNKNOWN}


def render(template: str, **values: Any) -> str:
    return _templates.get_template(f"{template}.html").render(values)
