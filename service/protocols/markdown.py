"""Users' text in GitHub's Markdown, escaped no more than it must be, since some show it raw."""

import re

_MARKUP = re.compile(
    r"""
    [\\`*\[\]<>&|~$]
    | (?<![^\W_])_ | _(?![^\W_])          # Inside a word it is no emphasis.
    | :(?=/) | (?<=www)\.                 # These would make a link, unasked.
    | ^[-+=#:]
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")
_ADDRESS = re.compile(r"@(?=[\w-]+\\?\.\w)")


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def markdown_text(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", one_line(text))
    # No backslash keeps an e-mail address from becoming a link, but a word joiner does.
    return _ADDRESS.sub("@\u2060", _NUMBERED.sub(r"\1\\\2", escaped))
