"""Fetching what a hook's call did not bring. It only waits, so it needs no thread or child."""

from contextlib import suppress
from dataclasses import dataclass

from core.cells.options import Limits
from core.errors import InputError
from service.mappings.inputs import Mapped
from service.mappings.record.times import Decision
from service.protocols.cds_hooks.fetching import FhirServer, NotFetched, connected, together
from service.protocols.cds_hooks.prefetch import NOT_SUPPLIED, WHOLE_RESULT, Errand, Fetched, Lack
from service.protocols.cds_hooks.readings import ReadingSearch
from service.settings import Settings


@dataclass(frozen=True)
class Filler:
    mapped: Mapped
    decision: Decision
    errand: Errand

    async def fetch(self, settings: Settings, limits: Limits) -> Fetched:
        errand = self.errand
        needed = [lack for lack in errand.lacks if lack.is_needed]
        fetched: Fetched = {lack.key: [] for lack in errand.lacks}
        try:
            async with connected(errand.server, errand.token, settings, limits) as server:
                found = await together(lambda lack: self._fill(server, lack), needed)
                fetched.update(zip((lack.key for lack in needed), found, strict=True))
                # Last, so that these spend no time or pages that the others need.
                for lack in errand.lacks:
                    if not lack.is_needed:
                        with suppress(InputError):
                            fetched[lack.key] = await self._fill(server, lack)
        except NotFetched as reason:
            if needed:
                raise _refusal(needed[0], reason) from None
        return fetched

    async def _fill(self, server: FhirServer, lack: Lack) -> list[list[str]]:
        try:
            if lack.key == "observations":
                id, base = self.errand.patient_id, self.errand.server
                searches = await ReadingSearch(server, self.mapped, self.decision, id, base).run()
            elif "?" in lack.query:
                searches = [await server.all_pages(lack.query)]
            else:
                searches = [[await server.get(lack.query)]]
        except NotFetched as reason:
            raise _refusal(lack, reason) from None
        return [[page.text for page in pages] for pages in searches]


def _refusal(lack: Lack, reason: NotFetched) -> InputError:
    return InputError(
        NOT_SUPPLIED, f"{lack.why}, and could not be fetched: {reason}. {WHOLE_RESULT}"
    )
