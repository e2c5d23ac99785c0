"""Cases' ids, as the record matches them."""

import hashlib
import re

from core.cells.text import as_written
from core.reading.json_text import write_json

LONGEST = 200  # PostgreSQL cannot index a text of any length.
_WHOLE = re.compile(r"(-?[0-9]+)\.0")


def id_key(id: object) -> str:
    """Equal for 17, "17", "17.0" and "Patient/17", but not "017". Empty where there is no id."""
    if isinstance(id, list | dict):
        id = write_json(id).decode()
    text = "" if id != id else as_written(id).removeprefix("Patient/")
    if len(text) > LONGEST or not text.isprintable():
        return key_digest(text)
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def key_digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
