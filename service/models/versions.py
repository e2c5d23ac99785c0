"""References such as `name@3` and `name@live`, and the versions that they mean."""

from dataclasses import dataclass, field

import sqlalchemy as sa

from schemas.models import ModelVersion, Retirement
from service.errors import Conflict, NotFound
from service.storage import tables

LIVE, SHADOW = "live", "shadow"


@dataclass(frozen=True)
class Location:
    """Where a version's files are, and the checksum of the manifest, which has the others'."""

    folder: str
    manifest_sha256: str


@dataclass(frozen=True)
class Version:
    serial: int
    location: Location
    public: ModelVersion
    is_silent: bool = False  # It stands in for a live one, and its answers are not to be shown.

    @property
    def name(self) -> str:
        return self.public.name

    @property
    def number(self) -> int:
        return self.public.version

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.number}"

    def require_in_use(self) -> None:
        if retired := self.public.retired:
            raise Conflict(
                "model_retired",
                f"The model {self.name!r} was retired on {retired.at:%Y-%m-%d}, and scores nobody."
                " An analyst can bring it back.",
            )


@dataclass(frozen=True)
class Versions:
    newest_first: tuple[Version, ...] = ()
    _by_reference: dict[str, Version] = field(default_factory=dict)

    def get(self, reference: str) -> Version | None:
        return self._by_reference.get(reference if "@" in reference else f"{reference}@{LIVE}")

    def find(self, reference: str) -> Version:
        if version := self.get(reference):
            return version
        name, _, tag = reference.partition("@")
        numbers = [str(version.number) for version in self.newest_first if version.name == name]
        if not numbers:
            raise NotFound("model_not_found", f"There is no model {name!r}.")
        raise NotFound(
            "version_not_found",
            f"{name!r} has no version or alias {tag or LIVE!r}. It has: {', '.join(numbers[:20])}.",
        )

    def foremost(self, reference: str) -> Version:
        """As `find`, but a name with no live version means its shadow, or else its newest."""
        others = (version for version in self.newest_first if version.name == reference)
        found = self.get(reference) or self.get(f"{reference}@{SHADOW}") or next(others, None)
        return found or self.find(reference)

    def shadow_of(self, version: Version) -> Version | None:
        """Only the live version has one."""
        shadow = self.get(f"{version.name}@{SHADOW}") if LIVE in version.public.aliases else None
        return shadow if shadow and shadow.number != version.number else None


def read_versions(connection: sa.Connection) -> Versions:
    aliases: dict[tuple[str, int], list[str]] = {}
    for row in connection.execute(tables.aliases.select().order_by(tables.aliases.c.alias)):
        aliases.setdefault((row.name, row.version), []).append(row.alias)
    names = tables.model_names.select().where(tables.model_names.c.retired_at.is_not(None))
    retired = {
        row.name: Retirement(at=row.retired_at, by=row.retired_by)
        for row in connection.execute(names)
    }
    query = tables.model_versions.select().order_by(tables.model_versions.c.serial.desc())
    versions = tuple(
        Version(
            row.serial,
            Location(row.folder, row.manifest_sha256),
            ModelVersion(
                name=row.name,
                version=row.version,
                aliases=aliases.get((row.name, row.version), []),
                created_by=row.created_by,
                created_at=row.created_at,
                retired=retired.get(row.name),
                **row.summary,
            ),
        )
        for row in connection.execute(query)
    )
    return Versions(
        versions,
        {
            f"{version.name}@{tag}": version
            for version in versions
            for tag in (version.number, *version.public.aliases)
        },
    )
