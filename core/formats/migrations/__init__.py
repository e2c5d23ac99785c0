"""The chain of migrations. The first leads from format 1 to format 2."""

from core.arrays import Json
from core.errors import InputError
from core.formats.migration import Migration
from core.formats.migrations import to_2

MIGRATIONS = (to_2.MIGRATION,)
FORMAT = len(MIGRATIONS) + 1


def migrations_from(version: int) -> tuple[Migration, ...]:
    if version not in range(1, FORMAT + 1):
        raise InputError(
            "unknown_model_format",
            f"This was stored in format version {version}, and this release reads 1 to {FORMAT}."
            " Upgrade Wardrank.",
        )
    return MIGRATIONS[version - 1 :]


def migrate_report(report: Json, version: int) -> Json:
    for migration in migrations_from(version):
        migration.report(report)
    return report
