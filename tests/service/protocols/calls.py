"""A hook's call read in the test's own process, and a simulated FHIR server's searches."""

import random
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import anyio

from core.cells.options import Limits
from schemas.hospital.hooks import HookCall
from service.mappings.record.times import Decision
from service.protocols.cds_hooks.filling import Filler
from service.protocols.cds_hooks.prefetch import FetchPlan, extract_patient, gather
from service.settings import Settings
from tests.service.mappings.records import hook_call, searchset

NOW = datetime(2025, 3, 1, 12, tzinfo=UTC)


def read_call(mapped, prefetch, server=None, seconds=60, **fields):
    base = [f"{server.url}/fhir"] if server else []
    named = {"fhirServer": base[0], "fhirAuthorization": {"access_token": "t0k"}} if server else {}
    call = HookCall.model_validate(hook_call(prefetch, **named | fields))
    settings = Settings(fhir_servers=base, fhir_seconds=seconds)
    decision = Decision.of(None, NOW, None)
    found = gather(mapped, decision, call, {}, Limits())
    if isinstance(found, FetchPlan):
        fetched = anyio.run(Filler(mapped, decision, found).fetch, settings, Limits())
        found = gather(mapped, decision, call, fetched, Limits())
    return extract_patient(mapped, decision, call, found)


class Observations:
    """A page of `MockServer` that searches by code and date, and ignores `_count` and `_sort`.

    `times` is what it does with a time of day: `read`, `dropped`, `refused`, or `local`, which
    takes it to be five hours later. `ignored` ignores the whole date.
    """

    def __init__(self, readings, order="newest", times="read", size=50, seconds=0):
        self._times, self._size, self._seconds = times, size, seconds
        self._held = [(_end(reading), _codes(reading), reading) for reading in readings]
        self._held.sort(key=lambda held: held[0], reverse=order == "newest")
        if order == "none":
            random.Random(0).shuffle(self._held)

    def __call__(self, query):
        time.sleep(self._seconds)
        since = query.get("date", "ge1900-01-01").removeprefix("ge")
        if "T" in since and self._times == "refused":
            return 400, {}
        since = {"dropped": since[:10], "ignored": "1900-01-01"}.get(self._times, since)
        since = _moment(since) + timedelta(hours=5 * (self._times == "local"))
        codes = set(query["code"].split(","))
        found = [reading for end, its, reading in self._held if end >= since and its & codes]
        start = int(query.get("start", 0))
        stop = start + self._size
        following = f"Observation?{urlencode(query | {'start': stop})}"
        return searchset(*found[start:stop], next=following if found[stop:] else None)


def _moment(text):
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def _end(reading):
    if period := reading.get("effectivePeriod"):
        return _moment(period.get("end", "9000-01-01"))
    when = reading["effectiveDateTime"]
    return _moment(when if "T" in when else f"{when}T23:59:59")


def _codes(reading):
    return {"{system}|{code}".format(**coding) for coding in reading["code"]["coding"]}
