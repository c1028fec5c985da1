"""Mends JSON in which a text was cut in the middle of an emoji, as Twitter cuts long tweets."""

import re

REPLACEMENT = "\ufffd"

# An escaped backslash and a whole pair are matched too, so that no part of them passes for a half.
_ESCAPE = re.compile(
    r"\\(?:(\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)


def mended(json_text: str) -> str:
    """Put the replacement character for each half of a surrogate pair, which UTF-8 cannot hold."""
    return _ESCAPE.sub(lambda escape: escape[0] if escape[1] else REPLACEMENT, json_text)
