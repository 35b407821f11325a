"""Users' text, made safe to show."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """On one line, with each control character spelled out so that no terminal obeys it."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
