"""The version that a route's `{ref}` names, as the database has it now."""

from typing import Annotated

from fastapi import Depends

from schemas.common import Reference
from service.http.guard import Call
from service.models.versions import Version


def latest(call: Call, ref: Reference) -> Version:
    call.caller.require_model(ref.partition("@")[0])
    return call.runtime.catalogue.refresh().versions.find(ref)


def remembered(call: Call, ref: Reference) -> Version:
    """A numbered version never changes, so one that is in memory waits for no database."""
    name, _, tag = ref.partition("@")
    call.caller.require_model(name)
    known = call.runtime.catalogue.current.versions.get(ref) if tag.isdigit() else None
    return known or latest(call, ref)


Referenced = Annotated[Version, Depends(latest)]
Remembered = Annotated[Version, Depends(remembered)]
