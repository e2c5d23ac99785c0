"""The resources in a Bundle, and whether the Bundle is incomplete."""

import re
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar
from urllib.parse import parse_qsl, unquote

import pydantic

from core.errors import InputError
from schemas.hospital import fhir

Kind = TypeVar("Kind", bound=fhir.Resource, covariant=True)
Parsed = TypeVar("Parsed", bound=pydantic.BaseModel)

RESTFUL = re.compile(r"(?:(https?://.+)/)?([A-Z][A-Za-z]+)/([^/]+)(?:/_history/[^/]+)?")
_READ: dict[str, type[fhir.Resource]] = {
    "Patient": fhir.Patient,
    "Observation": fhir.Observation,
    "Condition": fhir.Condition,
    "Encounter": fhir.Encounter,
}
_CUT_SHORT = {"incomplete", "too-costly", "timeout", "throttled"}
_PLAIN_ID = re.compile(r"[A-Za-z0-9._-]{1,256}")


@dataclass(frozen=True)
class Item(Generic[Kind]):
    resource: Kind
    url: str | None
    place: str  # its path in the request, which names a resource that has no id or URL

    @property
    def server(self) -> str | None:
        match = RESTFUL.fullmatch(self.url or "")
        return match[1] if match else None

    @property
    def reference(self) -> str | None:
        """The reference by which the sender's system identifies the resource."""
        id, url = self.resource.id, self.url
        if id and _PLAIN_ID.fullmatch(id) and url != f"urn:uuid:{id}":
            return f"{type(self.resource).__name__}/{id}"
        return url

    @property
    def name(self) -> str:
        return (self.reference or self.place)[:300]


@dataclass
class Contents:
    items: list[Item[fhir.Resource]] = field(default_factory=list)
    gap: str | None = None  # why the contents are incomplete, if they are
    warnings: list[fhir.Issue] = field(default_factory=list)
    # What searches for Observations say of themselves, in their `self` links.
    limit: str | None = None  # how one asked for only the latest few
    since: list[str] = field(default_factory=list)  # the times from which they asked
    is_fetched: bool = False  # by us, and not by the caller

    def add(self, resource: dict[str, Any], place: str, url: str | None = None) -> None:
        """Add a resource, or all that a Bundle holds."""
        kind = resource_type(resource)
        if kind in _READ:
            self.items.append(Item(parse(_READ[kind], resource, place), url, place))
        elif kind == "Bundle":
            self.add_pages([parse(fhir.Bundle, resource, place)], place)
        elif kind == "OperationOutcome":
            for issue in parse(fhir.OperationOutcome, resource, place).issue:
                if issue.severity in ("warning", "information"):
                    self.warnings.append(issue)
                else:
                    self.gap = f"{place} reports a failure"

    def add_pages(self, pages: list[fhir.Bundle], place: str) -> None:
        entries = [entry for page in pages for entry in page.entry]
        for number, entry in enumerate(entries):
            if entry.response and not entry.response.status.startswith("2"):
                self.gap = f"{place}.entry[{number}] reports a failure"
            if entry.resource:
                self.add(entry.resource, f"{place}.entry[{number}]", entry.full_url)
        # Count distinct resources, so that a repeated page cannot hide a missing one.
        distinct = {
            (entry.full_url, resource_type(entry.resource), str(entry.resource.get("id", number)))
            for number, entry in enumerate(entries)
            if entry.resource and resource_type(entry.resource) != "OperationOutcome"
        }
        if link(pages[-1], "next") or link(pages[0], "previous", "prev"):
            self.gap = f"{place} is one page of several"
        elif (pages[0].total or 0) > len(distinct):
            self.gap = f"{place} has {len(distinct)} of its {pages[0].total} resources"
        self._read_search(pages[0], len(distinct))

    def _read_search(self, page: fhir.Bundle, found: int) -> None:
        path, _, query = (link(page, "self") or "").partition("?")
        if "Observation" not in path:
            return
        asked = parse_qsl(query)
        self.since += [v[2:] for k, v in asked if k == "date" and v.startswith(("ge", "gt", "sa"))]
        if unquote(path).endswith("$lastn"):
            self.limit = "the search asked for the latest readings alone"
        elif page.total is None and found and ("_count", str(found)) in asked:
            self.limit = "the search stopped at its `_count`"


def says_cut_short(issue: fhir.Issue) -> bool:
    """Whether a warning says that results are incomplete.

    `suppressed` does not count: Epic adds it to every search, for data the app may never read.
    """
    return issue.code in _CUT_SHORT


def link(page: fhir.Bundle, *relations: str) -> str | None:
    return next((link.url for link in page.link if link.relation in relations), None)


def resource_type(resource: object) -> str | None:
    kind = resource.get("resourceType") if isinstance(resource, dict) else None
    return kind if isinstance(kind, str) else None


def parse(schema: type[Parsed], fields: object, place: str) -> Parsed:
    try:
        return schema.model_validate(fields)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        where = ".".join([place, *(str(step)[:100] for step in fault["loc"])])
        raise InputError("invalid_request", f"`{where}`: {fault['msg']}.") from None
