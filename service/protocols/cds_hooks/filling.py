"""Fetching the prefetch data that a hook's call left out."""

from contextlib import suppress
from dataclasses import dataclass

from core.cells.options import Limits
from core.errors import InputError
from service.mappings.inputs import Mapped
from service.mappings.record.times import Decision
from service.protocols.cds_hooks.fetching import FhirServer, NotFetched, connected, map_concurrently
from service.protocols.cds_hooks.prefetch import (
    NOT_SUPPLIED,
    WHOLE_RESULT,
    Fetched,
    FetchPlan,
    MissingPrefetch,
)
from service.protocols.cds_hooks.readings import ReadingSearch
from service.settings import Settings


@dataclass(frozen=True)
class Filler:
    mapped: Mapped
    decision: Decision
    plan: FetchPlan

    async def fetch(self, settings: Settings, limits: Limits) -> Fetched:
        plan = self.plan
        needed = [item for item in plan.missing if item.is_needed]
        fetched: Fetched = {item.key: [] for item in plan.missing}
        try:
            async with connected(plan.server, plan.token, settings, limits) as server:
                found = await map_concurrently(lambda item: self._fill(server, item), needed)
                fetched.update(zip((item.key for item in needed), found, strict=True))
                # Last, so that these spend no time or pages that the others need.
                for item in plan.missing:
                    if not item.is_needed:
                        with suppress(InputError):
                            fetched[item.key] = await self._fill(server, item)
        except NotFetched as reason:
            if needed:
                raise _refusal(needed[0], reason) from None
        return fetched

    async def _fill(self, server: FhirServer, item: MissingPrefetch) -> list[list[str]]:
        try:
            if item.key == "observations":
                id, base = self.plan.patient_id, self.plan.server
                searches = await ReadingSearch(server, self.mapped, self.decision, id, base).run()
            elif "?" in item.query:
                searches = [await server.all_pages(item.query)]
            else:
                searches = [[await server.get(item.query)]]
        except NotFetched as reason:
            raise _refusal(item, reason) from None
        return [[page.text for page in pages] for pages in searches]


def _refusal(item: MissingPrefetch, reason: NotFetched) -> InputError:
    return InputError(
        NOT_SUPPLIED, f"{item.why}, and could not be fetched: {reason}. {WHOLE_RESULT}"
    )
