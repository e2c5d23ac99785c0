"""Searching for the readings that a model needs, without reading all of a long stay.

A series needs every page of its window. Any other input needs only its latest reading.

The order of a server's results is not trusted. A complete result of `date=ge<time>` that has a
valid reading must have the latest one. So where a result takes several pages, the time is bisected
until it fits one.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

import anyio

from schemas.hospital import fhir
from schemas.hospital.mapping import FromObservation
from service.mappings.inputs import ModelInput
from service.mappings.record.bundles import Contents, Item
from service.mappings.record.charts import sort_by_patient
from service.mappings.record.codes import canonical
from service.mappings.record.observations import choose, index_readings
from service.mappings.record.times import Decision
from service.protocols.cds_hooks.discovery import Observed, first_day, observation_search
from service.protocols.cds_hooks.fetching import (
    READING_THREADS,
    FetchedPage,
    FhirServer,
    NotUnderstood,
    map_concurrently,
)

MOST_NARROWINGS = 8
NARROWEST = timedelta(minutes=1)
_SECOND = timedelta(seconds=1)


@dataclass(frozen=True)
class _ObservedInput:
    source: FromObservation
    item: ModelInput


@dataclass(frozen=True)
class _ReadingTimes:
    """The times of one input's readings in some pages."""

    latest: datetime | None  # the time of the reading that would be used
    earliest: datetime | None  # the earliest end of any reading, valid or not


@dataclass(frozen=True)
class ReadingSearch:
    server: FhirServer
    decision: Decision
    patient_id: str
    base: str | None

    async def run(self, observed: list[Observed]) -> list[list[FetchedPage]]:
        """Some searches, each with all its pages, that between them settle every input."""
        windows: dict[date, list[_ObservedInput]] = {}
        series: dict[date, list[_ObservedInput]] = {}
        for item, source in observed:
            wanted, groups = _ObservedInput(source, item), series if item.series else windows
            groups.setdefault(self._first_day(wanted), []).append(wanted)
        found = await map_concurrently(self._search_group, [*windows.values(), *series.values()])
        return [pages for searches in found for pages in searches]

    async def _search_group(self, group: list[_ObservedInput]) -> list[list[FetchedPage]]:
        """Search once for inputs that share a start day, then singly for any still unsettled."""
        day = self._first_day(group[0])
        if group[0].item.series:
            return [await self.server.all_pages(self._query(group, day))]
        page = await self.server.search(self._query(group, day))
        start = datetime.combine(day, time.min, UTC)
        unsettled = [
            (wanted, seen.latest)
            for wanted, seen in zip(group, await self._reading_times([page], group), strict=True)
            # An ongoing reading that began before the window may since have been replaced.
            if page.next_url or (seen.latest and seen.latest < start)
        ]
        searches = await map_concurrently(lambda pair: self._search_one(*pair), unsettled)
        return searches if page.next_url else [[page], *searches]

    async def _search_one(
        self, wanted: _ObservedInput, known: datetime | None
    ) -> list[FetchedPage]:
        with suppress(NotUnderstood):  # A server may take a date, but no time of day.
            if pages := await self._bisect(wanted, known):
                return pages
        day = min(self._first_day(wanted), known.date() - timedelta(days=1) if known else date.max)
        return await self.server.all_pages(self._query([wanted], day))

    async def _bisect(
        self, wanted: _ObservedInput, known: datetime | None
    ) -> list[FetchedPage] | None:
        """Bisect the start time. `known` is a valid reading's time, so none earlier is needed."""
        at, oldest = self.decision.at, self._oldest(wanted)
        since = known or oldest
        empty, crowded = NARROWEST, at - since  # windows known to be too short and too long

        def settles(whole: _ReadingTimes) -> bool:
            return since <= whole.latest if whole.latest else not known and since <= oldest

        for _ in range(MOST_NARROWINGS):
            page = await self.server.search(self._query([wanted], since))
            (seen,) = await self._reading_times([page], [wanted])
            if not page.next_url and settles(seen):
                return [page]
            is_first_found = known is None and seen.latest is not None
            known = max(filter(None, (known, seen.latest)), default=None)
            if page.next_url:
                crowded = at - max(since, known or since)
            else:
                empty = at - since
            ignores_time = seen.earliest and seen.earliest < since - NARROWEST
            if ignores_time or crowded - empty < NARROWEST:
                break
            # Where results come newest first, the first valid reading seen is the one.
            since = known if known and is_first_found else at - _between(empty, crowded)
        since = known or oldest
        pages = await self.server.all_pages(self._query([wanted], since))
        (seen,) = await self._reading_times(pages, [wanted])
        return pages if settles(seen) else None

    def _oldest(self, wanted: _ObservedInput) -> datetime:
        return self.decision.at - timedelta(hours=wanted.source.max_age_hours)

    def _first_day(self, wanted: _ObservedInput) -> date:
        return first_day([(wanted.item, wanted.source)], self.decision.at)

    def _query(self, group: list[_ObservedInput], since: date) -> str:
        search = observation_search([wanted.source for wanted in group], self.patient_id)
        if isinstance(since, datetime):
            return f"{search}&date=ge{since - _SECOND:%Y-%m-%dT%H:%M:%SZ}"
        return f"{search}&date=ge{since}"

    async def _reading_times(
        self, pages: list[FetchedPage], group: list[_ObservedInput]
    ) -> list[_ReadingTimes]:
        return await anyio.to_thread.run_sync(self._read, pages, group, limiter=READING_THREADS)

    def _read(self, pages: list[FetchedPage], group: list[_ObservedInput]) -> list[_ReadingTimes]:
        """Find each input's reading by the same rules that will choose it for the card."""
        contents = Contents()
        if bundles := [page.bundle for page in pages if page.bundle]:
            contents.add_pages(bundles, "prefetch.observations")
        items: list[Item[fhir.Resource]] = [Item(fhir.Patient(id=self.patient_id), None, "")]
        items += [item for item in contents.items if isinstance(item.resource, fhir.Observation)]
        (chart,) = sort_by_patient(items, self.decision, self.base).charts
        index, times = index_readings(chart.observations, self.decision), []
        for wanted in group:
            used = choose(wanted.source, wanted.item, index, self.decision).used
            readings = (
                r for token in wanted.source.tokens for r in index.get(canonical(token), ())
            )
            ends = (reading.when.last for reading in readings if reading.when)
            latest = used.when.first if used and used.when else None
            times.append(_ReadingTimes(latest, min(ends, default=None)))
        return times


def _between(short: timedelta, long: timedelta) -> timedelta:
    """The geometric mean, since the latest reading is far more often minutes old than years."""
    return timedelta(seconds=math.sqrt(short.total_seconds() * long.total_seconds()))
