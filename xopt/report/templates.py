"""The templates in `assets/`. Whatever goes into them is escaped."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_ENVIRONMENT = Environment(
    loader=PackageLoader("xopt.report", "assets"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def render(name: str, /, **values: Any) -> str:
    return printable(_ENVIRONMENT.get_template(name).render(values))


def printable(text: str) -> str:
    """An assert's message may hold bytes that neither XML nor UTF-8 can."""
    return re.sub("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)
