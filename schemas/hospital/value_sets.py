"""A FHIR ValueSet in a mapping's list of codes, where it stands for the codes of its expansion."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import ValidationError

from schemas.hospital.fhir import Element

_PARTIAL = ("/valueset-toocostly", "/valueset-unclosed")


class Member(Element):
    system: str | None = None
    code: str | None = None
    contains: list["Member"] = []


class Flag(Element):
    url: str = ""
    value_boolean: bool = False


class Expansion(Element):
    total: int = 0
    offset: int = 0
    extension: list[Flag] = []
    contains: list[Member] = []


class ValueSet(Element):
    """As `$expand` gives it."""

    resource_type: Literal["ValueSet"]
    expansion: Expansion


def with_expansions(items: Any) -> Any:
    """The list, with each ValueSet's `system|code` tokens in its place."""
    if not isinstance(items, list):
        return items
    return [one for item in items for one in (_tokens(item) if isinstance(item, dict) else [item])]


def _tokens(resource: dict[str, Any]) -> list[str]:
    try:
        expansion = ValueSet.model_validate(resource).expansion
    except ValidationError:
        raise ValueError(
            "give `system|code`, or a ValueSet with an `expansion`, as `$expand` gives it"
        ) from None
    members = list(_flat(expansion.contains))
    is_flagged = any(
        flag.value_boolean and flag.url.endswith(_PARTIAL) for flag in expansion.extension
    )
    if is_flagged or expansion.offset or expansion.total > len(members):
        raise ValueError("a ValueSet's expansion is not whole. Join its pages, or raise `count`")
    coded = [member for member in members if member.code]
    if not coded or not all(member.system for member in coded):
        raise ValueError("a ValueSet's expansion must have codes, each with its `system`")
    return list(dict.fromkeys(f"{member.system}|{member.code}" for member in coded))


def _flat(members: list[Member]) -> Iterator[Member]:
    for member in members:
        yield member
        yield from _flat(member.contains)
