"""Alerts: each is raised once, stays open while its cause lasts, and goes to the webhook."""

from collections.abc import Mapping
from datetime import datetime

import httpx
import sqlalchemy as sa
import structlog

from schemas.common import Page
from schemas.monitoring import Alert, AlertQuery
from service.decisions.recordings import lock_record
from service.storage.database import Database
from service.storage.stores import Stores
from service.storage.tables import Row, alerts, new_id, recordings

log = structlog.get_logger()

WEBHOOK_SECONDS = 10
_IS_OPEN = alerts.c.resolved_at.is_(None)


def list_alerts(database: Database, query: AlertQuery) -> Page[Alert]:
    where = [alerts.c.name == query.model] if query.model else []
    if query.state:
        where.append(_IS_OPEN if query.state == "open" else ~_IS_OPEN)
    rows, cursor = database.page(alerts, *where, cursor=query.cursor, limit=query.limit)
    return Page(items=[_describe(row) for row in rows], next=cursor)


def open_alerts(connection: sa.Connection, name: str) -> list[Row]:
    return list(connection.execute(alerts.select().filter_by(name=name).where(_IS_OPEN)))


def update_alerts(
    database: Database, name: str, version: int, messages: Mapping[str, str], moment: datetime
) -> None:
    """Make these, by kind, the model's open alerts, unless a later check has been here first."""
    with database.transaction() as connection:
        if not lock_record(connection, name):
            return
        checked_at = connection.execute(recordings.select().filter_by(name=name)).one().checked_at
        if checked_at > moment:
            return
        connection.execute(recordings.update().filter_by(name=name).values(checked_at=moment))
        new = dict(messages)
        for alert in open_alerts(connection, name):
            # A new version does not mend a quiet feed.
            lasts = alert.kind in new and (alert.version == version or alert.kind == "quiet")
            ending = {"resolved_at": moment, "is_sent": False}
            changes = {"message": new.pop(alert.kind)} if lasts else ending
            connection.execute(alerts.update().filter_by(id=alert.id).values(changes))
        for kind, message in new.items():
            alert_row = {"name": name, "version": version, "kind": kind, "message": message}
            connection.execute(
                alerts.insert().values(id=new_id(), raised_at=moment, is_sent=False, **alert_row)
            )


def send_alerts(stores: Stores) -> None:
    """Post each change that the webhook has yet to accept. A failure waits for the next check."""
    database, url = stores.database, stores.settings.alert_webhook
    for row in database.rows(alerts.select().filter_by(is_sent=False).order_by("serial")):
        # Without a webhook an open alert stays unsent, so one that is set up later hears of it.
        if _post(url.get_secret_value(), _describe(row)) if url else row.resolved_at:
            unchanged = alerts.update().filter_by(id=row.id, resolved_at=row.resolved_at)
            with database.transaction() as connection:
                connection.execute(unchanged.values(is_sent=True))
        elif url:
            return


def _post(url: str, alert: Alert) -> bool:
    text = f"{alert.model}@{alert.version}, {alert.kind} alert {alert.state}: {alert.message}"
    body = alert.model_dump(mode="json") | {"text": text}  # which chat services show
    roots = httpx.create_ssl_context()  # which honours SSL_CERT_FILE
    try:
        # No proxy and no redirect: only the host that the operator named is called.
        with httpx.stream(
            "POST", url, json=body, timeout=WEBHOOK_SECONDS, verify=roots, trust_env=False
        ) as reply:
            fault = None if reply.is_success else str(reply.status_code)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        fault = type(error).__name__  # Its message could quote a secret in the address.
    if fault:
        log.warning("webhook failed", fault=fault)
    return fault is None


def _describe(row: Row) -> Alert:
    state = "resolved" if row.resolved_at else "open"
    return Alert.model_validate(row._asdict() | {"model": row.name, "state": state})
