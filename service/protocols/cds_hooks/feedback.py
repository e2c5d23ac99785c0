"""What clinicians did with cards. A card's id encodes its version, so cards are not stored."""

import hashlib
import secrets
import uuid
from datetime import UTC, datetime

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from schemas.hospital.hooks import Feedback, FeedbackCounts, FeedbackReceipt
from service.access import audit
from service.access.callers import Caller
from service.models.versions import Version, Versions
from service.storage.database import Database
from service.storage.tables import card_feedback, now

_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)


def new_card_id(version: Version) -> uuid.UUID:
    """Four bytes of version number, eight random bytes, and a four-byte checksum."""
    start = uuid.UUID(bytes=version.number.to_bytes(4) + secrets.token_bytes(12), version=4)
    return _with_checksum(start, version)


def record(
    database: Database, caller: Caller, versions: Versions, name: str, feedback: list[Feedback]
) -> FeedbackReceipt:
    """Of several reports on one card the latest stands, in whatever order they arrive."""
    insert = (sqlite if database.is_sqlite else postgresql).insert
    counted = 0
    with database.transaction() as connection:
        for item in sorted(feedback, key=lambda item: item.card):
            version = versions.get(f"{name}@{int.from_bytes(item.card.bytes[:4])}")
            if version is None or _with_checksum(item.card, version) != item.card:
                continue
            key = {"name": name, "version": version.number, "card": str(item.card)}
            at = max(_EARLIEST, min(item.outcome_timestamp, now()))
            report = {"outcome": item.outcome, "at": at}
            connection.execute(
                insert(card_feedback)
                .values(key | report)
                .on_conflict_do_update(
                    index_elements=list(key), set_=report, where=card_feedback.c.at <= at
                )
            )
            counted += 1
        audit.record(connection, caller.name, "model.feedback", name, cards=counted)
    return FeedbackReceipt(counted=counted, unknown=len(feedback) - counted)


def count(database: Database, version: Version) -> FeedbackCounts:
    outcome = card_feedback.c.outcome
    query = sa.select(outcome, sa.func.count().label("cards")).group_by(outcome)
    rows = database.rows(query.filter_by(name=version.name, version=version.number))
    counts = {"accepted": 0, "overridden": 0} | {row.outcome: row.cards for row in rows}
    return FeedbackCounts.model_validate({"model": version.public, **counts})


def _with_checksum(card: uuid.UUID, version: Version) -> uuid.UUID:
    start = card.bytes[:12]
    check = hashlib.sha256(start + version.location.folder.encode()).digest()
    return uuid.UUID(bytes=start + check[:4])
