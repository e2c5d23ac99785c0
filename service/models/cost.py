"""The time that a model takes for a case, measured when it is loaded."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from core.inputs.batch import CaseOptions
from core.inputs.cases import CaseReader
from core.inputs.description import coded, recipe_of
from core.ldr.model import LdrModel
from core.risk.drift import Counter
from schemas.scoring import Action
from service.models.types import Model, actions, ranker

SAMPLE_CASES = 16
SCORINGS_PER_INPUT = 4  # of an explained case
# To read a case and write its answer, on an ordinary core.
CASE_SECONDS, CELL_SECONDS = 10e-6, 0.5e-6
# To read one timed reading from a file, where its time is a number and where it is a date.
READING_SECONDS, DATED_READING_SECONDS = 4e-6, 15e-6
# To read a text of ordinary length, and to find the words that mattered among so many.
TEXT_SECONDS, QUOTE_SECONDS, QUOTED_WORDS = 50e-6, 300e-6, 20


@dataclass(frozen=True)
class Cost:
    inputs: int
    columns: int  # that those become
    score_seconds: float  # of one row through the scorer
    embed_seconds: float
    reading_seconds: float
    texts: int = 0  # of its inputs
    neighbour_cells: int = 0  # in the account of one case's neighbours

    def of_case(self, action: Action, explain: bool, neighbours: bool = False) -> float:
        """In seconds of one core."""
        handling = CASE_SECONDS + CELL_SECONDS * self.columns + TEXT_SECONDS * self.texts
        if action != "rank":
            return handling + self.embed_seconds + neighbours * CELL_SECONDS * self.neighbour_cells
        handling += explain * self.texts * (QUOTE_SECONDS + QUOTED_WORDS * self.score_seconds)
        return handling + self.score_seconds * (1 + explain * SCORINGS_PER_INPUT * self.inputs)


def warm_up(model: Model, reader: CaseReader | None = None) -> Cost:
    """Score and time blank cases. This also compiles the loops that real cases will need."""
    reader, options = reader or CaseReader(model.inputs), CaseOptions(absent="missing")
    one, sample = (reader.from_records([{}] * count, options) for count in (1, SAMPLE_CASES))
    score_seconds = embed_seconds = 0.0
    if "rank" in actions(model):
        risk = ranker(model)
        Counter(risk).count(one, risk.assess(one, explain=True))
        score_seconds = _seconds(lambda: risk.scorer.score(sample.values)) / SAMPLE_CASES
    if "embed" in actions(model):
        model.embed(one)
        embed_seconds = _seconds(lambda: model.embed(sample)) / SAMPLE_CASES
    told = 0
    if isinstance(model, LdrModel) and model.neighbourhoods:
        model.neighbours(model.embed(one, for_neighbours=True))
        told = model.neighbourhoods.ranges[0].size
    recipe = recipe_of(model.inputs)
    of_reading = DATED_READING_SECONDS if recipe and not recipe.clock.unit else READING_SECONDS
    texts = sum(item.reads_words for item in model.inputs)
    columns = one.values.shape[1] - int(coded(model.inputs, one.values).packed.sum())
    return Cost(len(model.inputs), columns, score_seconds, embed_seconds, of_reading, texts, told)


def _seconds(work: Callable[[], object]) -> float:
    """The quicker of two runs, in this thread's CPU time, which excludes waiting for a core."""
    times = []
    for _ in range(2):
        started = time.thread_time()
        work()
        times.append(time.thread_time() - started)
    return min(times)
