"""The red flags that a model trained on a data set would be offered. A child process runs this."""

from core.evidence.ordinary import ordinary_values
from core.inputs.fitting import fit_inputs
from core.inputs.series_fitting import Declared
from core.risk.red_flags import bears_on_red_flags, offer_red_flags
from core.risk.rules import Rule
from core.risk.wording import Wording
from core.tables.table import Table
from schemas.red_flags import RedFlagOffer, RedFlagRequest
from service import specs
from service.datasets.records import open_dataset
from service.datasets.timelines import open_timeline
from service.storage.stores import Stores


def offer_for_dataset(stores: Stores, id: str, request: RedFlagRequest) -> RedFlagOffer:
    with stores.scratch.folder() as scratch:
        table = open_dataset(stores, id, scratch).table
        rules = _red_flags(open_timeline(stores, table, request.timelines, None, scratch), request)
    return RedFlagOffer(red_flags=[specs.public_rule(rule) for rule in rules])


def _red_flags(table: Table, request: RedFlagRequest) -> list[Rule]:
    meanings = specs.meanings(request.columns)
    labels = {name: meaning.label for name, meaning in request.columns.items()}
    names = [
        name
        for name in dict.fromkeys(request.inputs)
        if table.column(name).type == "number" and bears_on_red_flags(name, labels.get(name))
    ]
    kept = table.exclude(specs.exclusions(request.exclude))
    if not (names or table.readings) or not len(kept):
        return []
    ranges = {name: meaning.range for name, meaning in request.columns.items() if meaning.range}
    fitted = fit_inputs(kept, names, Declared(request.categorical, ranges))
    return offer_red_flags(
        [Wording.of(item, meanings) for item in fitted.inputs],
        ordinary_values(fitted.coded),
        specs.about(request.about),
        specs.rules(request.rules),
    )
