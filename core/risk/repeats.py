"""Which cases are patients who were ranked a moment ago, as a board's are every minute.

What this remembers stays in one process's memory and is never written. A new patient is now and
then taken for a known one, so each test is made to err alike for common and for rare patients:
that loses a little evidence, but does not bend the counts.
"""

import threading
from collections import deque

import numpy as np
from numpy.typing import NDArray

from core.arrays import Flags, Floats, Ints
from core.compiled import VECTORISE, compiled
from core.evidence.histograms import EDGES, MISSING
from core.inputs.batch import Cases
from core.risk.model import DriftReference
from core.tables.sketch import row_hashes

Keys = NDArray[np.uint64]
Places = NDArray[np.float32]

PATIENTS = 1024  # that are remembered; among more than these, a repeat hardly moves the counts
LONGEST_LIST = 512  # beyond this a list is compared as a whole, which is quicker
SHORTEST_LIST = 10  # that can be recognised as a whole
LISTS, LISTED_KEYS = 32, 200_000
TELLING_INPUT = 10  # cases that other patients would leave unpaired, for an input to name a list
NEIGHBOURS, NEARER = 5, 0.4  # a patient's earlier self is this much nearer than the fifth nearest
NEAR_NAMESAKE = 0.25  # an id may be a bed or a row: its last holder must be among this nearest part
LOOKALIKES = 0.1  # if more strangers are expected to share a case's values, they identify nobody
VALUES_IN_A_BIN = 3  # at least, where no one value fills the bin
FEWEST_TO_LEARN_FROM, PAIRS = 16, 8000  # to learn which inputs go together
BLANK, FAR, UNEQUAL = -9.0, 0.5, 0.1  # places run from 0 to 1, as shares of training


class Repeats:
    def __init__(self, reference: DriftReference) -> None:
        self._edges, self._is_category = reference.inputs.edges, reference.inputs.is_category
        counts = reference.input_counts[:, :MISSING]
        self._shares = (counts + 1) / (counts.sum(axis=1, keepdims=True) + 1)
        self._places = np.zeros((len(counts), PATIENTS), dtype=np.float32)
        self._patients = np.zeros((3, PATIENTS), dtype=np.int64)  # id, oddities, when last seen
        self._clock = np.zeros(2, dtype=np.int64)  # cases seen, patients remembered
        self._novelty, self._learnt_from = np.ones(len(counts)), FEWEST_TO_LEARN_FROM // 2
        self._lists: deque[tuple[int, Keys]] = deque(maxlen=LISTS)
        self._lock = threading.Lock()

    def first_sightings(self, cases: Cases) -> Flags:
        with self._lock:
            if len(cases) > LONGEST_LIST:
                return self._arrivals(row_hashes(cases.lead)[None, :])
            places, chances = _locate(cases.lead, self._edges, self._is_category, self._shares)
            ids = [0 if id is None else hash(f"#{id}") for id in cases.ids or [None] * len(cases)]
            new = _recognise(
                places,
                chances,
                self._novelty,
                np.array(ids, dtype=np.int64),
                cases.outside,
                self._places,
                self._patients,
                self._clock,
            )
            remembered = min(self._clock[1], PATIENTS)
            if remembered >= 2 * self._learnt_from:
                self._novelty = _novelty(self._places[:, :remembered])
                self._learnt_from = remembered
            if len(cases) >= SHORTEST_LIST:
                commonest = np.exp((np.log(chances) * self._novelty).sum(axis=1).max())
                if commonest * PATIENTS > LOOKALIKES:
                    new &= self._arrivals(_views(cases))
            return new

    def _arrivals(self, views: Keys) -> Flags:
        """The cases that an earlier list lacks, if this is plainly that list again; or else all.

        This knows a board again even where its patients are too alike to be known one by one.
        `views` has the hashes of whole rows, and then any of single inputs.
        """
        numbered = [_numbered(hashes) for hashes in views]
        keys, by_chance = (np.array(part) for part in zip(*numbered, strict=True))
        limits = np.append(by_chance[0] / 2, by_chance[1:] / 5)
        telling = np.append(True, by_chance[1:] >= TELLING_INPUT)
        keys, limits = keys[telling], limits[telling]
        new, found = np.ones(keys.shape[1], dtype=bool), None
        for index, (cases, earlier) in enumerate(self._lists):
            if len(new) / 2 <= cases <= 2 * len(new):
                unpaired = earlier[earlier.searchsorted(keys).clip(max=len(earlier) - 1)] != keys
                counts = unpaired.sum(axis=1)
                counts[counts >= limits] = len(new)
                if counts.min() < new.sum():
                    new, found = unpaired[counts.argmin()], index
        if found is not None:
            del self._lists[found]
        while self._lists and keys.size + sum(len(kept) for _, kept in self._lists) > LISTED_KEYS:
            self._lists.popleft()
        self._lists.append((len(new), np.sort(keys, axis=None)))
        return new


def _views(cases: Cases) -> Keys:
    """An input that stays as it was, such as age, names a list whose readings have changed."""
    inputs, odd = np.arange(cases.lead.shape[1]), cases.outside.any(axis=1)
    cells = np.column_stack(
        [cases.lead.T.ravel(), inputs.repeat(len(cases)), np.tile(odd, len(inputs))]
    )
    by_input = row_hashes(cells).reshape(len(inputs), -1)
    return np.vstack([by_input.sum(axis=0), by_input])


def _numbered(hashes: Keys) -> tuple[Keys, float]:
    """Keys that pair one to one, and about how many a list of other patients leaves unpaired."""
    order = np.argsort(hashes)
    ordered, keys = hashes[order], hashes.copy()
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    sizes = np.diff(starts, append=len(ordered))
    keys[order] += (np.arange(len(ordered)) - np.repeat(starts, sizes)).astype(np.uint64)
    return keys, float(np.sqrt(sizes / np.pi).sum())


def _novelty(known: Places) -> Floats:
    """The part of each input's power to tell patients apart that no earlier input has too.

    Two patients with one diagnosis also share its chapter, which is no sign that they are one.
    """
    first, second = np.random.default_rng(0).integers(known.shape[1], size=(2, PAIRS))
    equal = (known[:, first] == known[:, second])[:, first != second].astype(np.float32)
    alone = (equal.sum(axis=1) + 1) / (equal.shape[1] + 2)
    both = equal @ equal.T
    given = (both + 20 * alone[:, None]) / (both.diagonal() + 20)  # few pairs show little
    return np.asarray(np.log(np.maximum(alone, np.tril(given, -1).max(axis=1))) / np.log(alone))


@compiled()
def _locate(
    values: Floats, edges: Floats, is_category: Flags, shares: Floats
) -> tuple[Places, Floats]:
    """Each value's place in training, and the chance that a stranger has it."""
    places = np.full(values.shape, BLANK, dtype=np.float32)
    chances = np.ones(values.shape)
    for column in range(values.shape[1]):
        cuts = edges[column][edges[column] < np.inf]
        for row in range(len(values)):
            value = values[row, column]
            if np.isnan(value):  # Gaps come together, so they are trusted to tell nobody apart.
                continue
            passed = (value >= cuts).sum()
            if is_category[column]:
                is_named = passed > 0 and cuts[passed - 1] == value
                places[row, column] = value
                chances[row, column] = shares[column, passed - 1 if is_named else EDGES]
                continue
            place, share = shares[column, :passed].sum(), shares[column, passed]
            if 0 < passed < len(cuts):
                place += share * (value - cuts[passed - 1]) / (cuts[passed] - cuts[passed - 1])
            elif len(cuts):
                beyond = value - cuts[-1 if passed else 0]
                place += share * (1 + beyond / (1 + abs(beyond))) / 2
            places[row, column] = place
            chances[row, column] = share / VALUES_IN_A_BIN if len(cuts) > EDGES - 3 else share
    return places, chances


@compiled(fastmath=VECTORISE)
def _measure(place: Places, known: Places, distances: Places) -> None:
    """Any change costs `UNEQUAL`, since much of a patient, such as age, stays exactly as it was."""
    distances[:] = 0
    for column in range(len(place)):
        own, others = place[column], known[column]
        for patient in range(len(distances)):
            gap = abs(others[patient] - own)
            distances[patient] += min(gap, np.float32(FAR)) + np.float32(UNEQUAL) * (gap > 0)


@compiled()
def _recognise(
    places: Places,
    chances: Floats,
    novelty: Floats,
    ids: Ints,
    outside: Flags,
    known: Places,
    patients: Ints,
    clock: Ints,
) -> Flags:
    """Flags the new cases, and remembers every case in place of its earlier self."""
    new = np.zeros(len(places), dtype=np.bool_)
    known_ids, oddities, seen = patients[0], patients[1], patients[2]
    room, nearest = np.empty(PATIENTS, dtype=np.float32), np.empty(NEIGHBOURS, dtype=np.float32)
    for row in range(len(places)):
        # A value that leaves training's range, as in a change of unit, is always counted.
        oddity = (np.flatnonzero(outside[row]) + 1).sum()
        distances = room[: min(clock[1], PATIENTS)]
        _measure(places[row], known, distances)
        nearest[:] = np.inf
        closest = namesake = -1
        for patient in range(len(distances)):
            if distances[patient] < nearest[-1]:
                closest = patient if distances[patient] < nearest[0] else closest
                k = NEIGHBOURS - 1
                while k and nearest[k - 1] > distances[patient]:
                    nearest[k], k = nearest[k - 1], k - 1
                nearest[k] = distances[patient]
            if ids[row] and known_ids[patient] == ids[row]:
                namesake = patient

        found = -1
        if namesake >= 0:
            if (distances < distances[namesake]).sum() <= NEAR_NAMESAKE * len(distances):
                found = namesake
            known_ids[namesake] = 0
        if found < 0 and closest >= 0:
            # While few are known, an eighth of the usual distance stands in for the neighbours'.
            reach = NEARER * nearest[-1] if len(distances) >= NEIGHBOURS else 0.05 * len(known)
            if clock[0] - seen[closest] < row:  # in this very list, so only a copy is the same
                reach = 0.0
            strangers = min(clock[0] - seen[closest] + len(places), len(distances) + len(places))
            if nearest[0] <= reach:
                as_near = chances[row] + 2 * np.abs(known[:, closest] - places[row])
                if strangers * (np.minimum(as_near, 1) ** novelty).prod() <= LOOKALIKES:
                    found = closest
        if found < 0 or oddities[found] != oddity:
            new[row] = True
        if found < 0:
            found = clock[1] % PATIENTS
            clock[1] += 1
        clock[0] += 1
        for column in range(len(known)):  # A slice's assignment would double the compile time.
            known[column, found] = places[row, column]
        known_ids[found], oddities[found], seen[found] = ids[row], oddity, clock[0]
    return new
