"""Fetching the prefetch data that a hook's call left out."""

from contextlib import suppress
from dataclasses import dataclass

from core.cells.options import Limits
from core.errors import InputError
from service.mappings.inputs import Mapped
from service.mappings.record.times import Decision
from service.protocols.cds_hooks.discovery import observation_keys
from service.protocols.cds_hooks.fetching import FhirServer, NotFetched, connected, map_concurrently
from service.protocols.cds_hooks.prefetch import NOT_SUPPLIED, WHOLE_RESULT, Fetched, FetchPlan, Gap
from service.protocols.cds_hooks.readings import ReadingSearch
from service.settings import Settings


@dataclass(frozen=True)
class Filler:
    mapped: Mapped
    decision: Decision
    plan: FetchPlan

    async def fetch(self, settings: Settings, limits: Limits) -> Fetched:
        plan = self.plan
        needed = [gap for gap in plan.gaps if gap.is_needed]
        fetched: Fetched = {gap.key: [] for gap in plan.gaps}
        try:
            async with connected(plan.server, plan.token, settings, limits) as server:
                found = await map_concurrently(lambda gap: self._fill(server, gap), needed)
                fetched.update(zip((gap.key for gap in needed), found, strict=True))
                # Last, so that these spend no time or pages that the others need.
                for gap in plan.gaps:
                    if not gap.is_needed:
                        with suppress(InputError):
                            fetched[gap.key] = await self._fill(server, gap)
        except NotFetched as reason:
            if needed:
                raise _refusal(needed[0], reason) from None
        return fetched

    async def _fill(self, server: FhirServer, gap: Gap) -> list[list[str]]:
        try:
            if wanted := observation_keys(self.mapped).get(gap.key):
                id, base = self.plan.patient_id, self.plan.server
                searches = await ReadingSearch(server, self.decision, id, base).run(wanted)
            elif "?" in gap.query:
                searches = [await server.all_pages(gap.query)]
            else:
                searches = [[await server.get(gap.query)]]
        except NotFetched as reason:
            raise _refusal(gap, reason) from None
        return [[page.text for page in pages] for pages in searches]


def _refusal(gap: Gap, reason: NotFetched) -> InputError:
    return InputError(
        NOT_SUPPLIED, f"{gap.why}, and could not be fetched: {reason}. {WHOLE_RESULT}"
    )
