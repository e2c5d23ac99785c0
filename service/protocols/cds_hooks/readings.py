"""Searching for each input's latest reading, without reading all of a long stay.

No order of results is trusted. The whole result of "since then" proves that its latest valid
reading is the latest of all, so where a window holds too many, a later "then" is looked for.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

import anyio

from schemas.hospital import fhir
from schemas.hospital.mapping import FromObservation
from service.mappings.inputs import Mapped, ModelInput
from service.mappings.record.bundles import Contents, Item
from service.mappings.record.charts import sort_by_patient
from service.mappings.record.codes import canonical
from service.mappings.record.observations import choose, index_readings
from service.mappings.record.times import Decision
from service.protocols.cds_hooks.discovery import observation_search
from service.protocols.cds_hooks.fetching import (
    READING_THREADS,
    FetchedPage,
    FhirServer,
    NotUnderstood,
    together,
)

MOST_NARROWINGS = 8
NARROWEST = timedelta(minutes=1)
_SECOND = timedelta(seconds=1)


@dataclass(frozen=True)
class Wanted:
    source: FromObservation
    item: ModelInput


@dataclass(frozen=True)
class Sighting:
    """What some pages show of one input."""

    latest: datetime | None  # when the reading that would be used was made
    earliest: datetime | None  # by when the first of its readings, valid or not, was over


@dataclass(frozen=True)
class ReadingSearch:
    server: FhirServer
    mapped: Mapped
    decision: Decision
    patient_id: str
    base: str | None

    async def run(self) -> list[list[FetchedPage]]:
        """Some searches, each with all its pages, that between them settle every input."""
        windows: dict[date, list[Wanted]] = {}
        for item in self.mapped.inputs:
            if isinstance(source := self.mapped.mapping.inputs[item.name], FromObservation):
                wanted = Wanted(source, item)
                windows.setdefault(self._first_day(wanted), []).append(wanted)
        found = await together(self._window, windows.values())
        return [pages for searches in found for pages in searches]

    async def _window(self, group: list[Wanted]) -> list[list[FetchedPage]]:
        """For most patients one page holds all the inputs that share a window."""
        day = self._first_day(group[0])
        page = await self.server.search(self._query(group, day))
        start = datetime.combine(day, time.min, UTC)
        unsettled = [
            (wanted, seen.latest)
            for wanted, seen in zip(group, await self._look([page], group), strict=True)
            # One that began before the window and goes on may since have been replaced.
            if page.following or (seen.latest and seen.latest < start)
        ]
        searches = await together(lambda pair: self._input(*pair), unsettled)
        return searches if page.following else [[page], *searches]

    async def _input(self, wanted: Wanted, known: datetime | None) -> list[FetchedPage]:
        with suppress(NotUnderstood):  # A server may take a date, but no time of day.
            if pages := await self._narrowed(wanted, known):
                return pages
        day = min(self._first_day(wanted), known.date() - timedelta(days=1) if known else date.max)
        return await self.server.all_pages(self._query([wanted], day))

    async def _narrowed(self, wanted: Wanted, known: datetime | None) -> list[FetchedPage] | None:
        """`known` is the time of a valid reading, so nothing earlier is needed."""
        at, oldest = self.decision.at, self._oldest(wanted)
        since = known or oldest
        empty, crowded = NARROWEST, at - since  # the ages between which to look

        def settles(whole: Sighting) -> bool:
            return since <= whole.latest if whole.latest else not known and since <= oldest

        for _ in range(MOST_NARROWINGS):
            page = await self.server.search(self._query([wanted], since))
            (seen,) = await self._look([page], [wanted])
            if not page.following and settles(seen):
                return [page]
            is_first_sight = known is None and seen.latest is not None
            known = max(filter(None, (known, seen.latest)), default=None)
            if page.following:
                crowded = at - max(since, known or since)
            else:
                empty = at - since
            ignores_time = seen.earliest and seen.earliest < since - NARROWEST
            if ignores_time or crowded - empty < NARROWEST:
                break
            # Where results come newest first, the first valid reading seen is the one.
            since = known if known and is_first_sight else at - _between(empty, crowded)
        since = known or oldest
        pages = await self.server.all_pages(self._query([wanted], since))
        (seen,) = await self._look(pages, [wanted])
        return pages if settles(seen) else None

    def _oldest(self, wanted: Wanted) -> datetime:
        return self.decision.at - timedelta(hours=wanted.source.max_age_hours)

    def _first_day(self, wanted: Wanted) -> date:
        """That a reading could be from, in whatever zone the server takes it."""
        return (self._oldest(wanted) - timedelta(days=1)).date()

    def _query(self, group: list[Wanted], since: date) -> str:
        search = observation_search([wanted.source for wanted in group], self.patient_id)
        if isinstance(since, datetime):
            return f"{search}&date=ge{since - _SECOND:%Y-%m-%dT%H:%M:%SZ}"
        return f"{search}&date=ge{since}"

    async def _look(self, pages: list[FetchedPage], group: list[Wanted]) -> list[Sighting]:
        return await anyio.to_thread.run_sync(self._read, pages, group, limiter=READING_THREADS)

    def _read(self, pages: list[FetchedPage], group: list[Wanted]) -> list[Sighting]:
        """By the rules that will choose the reading for the card."""
        contents = Contents()
        if bundles := [page.bundle for page in pages if page.bundle]:
            contents.add_pages(bundles, "prefetch.observations")
        items: list[Item[fhir.Resource]] = [Item(fhir.Patient(id=self.patient_id), None, "")]
        items += [item for item in contents.items if isinstance(item.resource, fhir.Observation)]
        (chart,) = sort_by_patient(items, self.decision, self.base).charts
        index, sightings = index_readings(chart.observations, self.decision), []
        for wanted in group:
            used = choose(wanted.source, wanted.item, index, self.decision).used
            readings = (
                r for token in wanted.source.tokens for r in index.get(canonical(token), ())
            )
            ends = (reading.when.last for reading in readings if reading.when)
            latest = used.when.first if used and used.when else None
            sightings.append(Sighting(latest, min(ends, default=None)))
        return sightings


def _between(short: timedelta, long: timedelta) -> timedelta:
    """The geometric mean, since the latest reading is far more often minutes old than years."""
    return timedelta(seconds=math.sqrt(short.total_seconds() * long.total_seconds()))
