"""The hidden course of simulated ward patients: what goes wrong, when, and what it risks.

Times are hours from the decision. A trouble starts unannounced, builds to a peak and recedes, so
the same reading can come from a patient who is worsening or from one who is mending.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from core.arrays import Flags, Floats, Ints

FOLLOWED = 36  # hours after the decision, for which readings go on

# A diagnosis, with its share of patients and how it rises with frailty.
DIAGNOSES = {
    "copd": (0.18, 0.4),
    "heart_failure": (0.15, 0.8),
    "hypertension": (0.4, 0.5),
    "diabetes": (0.2, 0.3),
}


@dataclass(frozen=True)
class Trouble:
    share: float  # of patients who have it during these days
    hours: float  # that it usually takes to reach its peak
    likelier_with: str | None = None
    is_dangerous: bool = True


TROUBLES = {
    "sepsis": Trouble(0.14, 40, likelier_with="diabetes"),
    "cold_sepsis": Trouble(0.06, 40),
    "lung_failure": Trouble(0.1, 40, likelier_with="copd"),
    "shock": Trouble(0.11, 36, likelier_with="heart_failure"),  # from bleeding or a failing heart
    "hypertensive_crisis": Trouble(0.08, 30, likelier_with="hypertension"),
    "oversedation": Trouble(0.07, 30),
    "pain": Trouble(0.3, 12, is_dangerous=False),
    "simple_fever": Trouble(0.2, 16, is_dangerous=False),
}


@dataclass(frozen=True)
class Course:
    """One trouble, in each patient. The peak is 0 in those who are spared, and 1 is severe."""

    onset: Floats
    hours: Floats
    peak: Floats

    def severity(self, patient: Ints, time: Floats) -> Floats:
        progress = np.maximum(time - self.onset[patient], 0) / self.hours[patient]
        return np.asarray(self.peak[patient] * progress**2 * np.exp(1 - progress**2))


@dataclass(frozen=True)
class Patients:
    age: Ints
    frailty: Floats
    diagnoses: dict[str, Flags]
    admitted: Floats
    courses: dict[str, Course]

    def __len__(self) -> int:
        return len(self.age)

    def severities(self, patient: Ints, time: Floats) -> dict[str, Floats]:
        return {name: course.severity(patient, time) for name, course in self.courses.items()}


def draw_patients(count: int, random: np.random.Generator) -> Patients:
    admitted = -random.uniform(14, 48, count)
    age = np.rint(18 + 82 * random.beta(4, 2.6, count)).astype(np.int64)
    frailty = 0.6 * (age - 68) / 15 + 0.8 * random.standard_normal(count)
    diagnoses = {
        name: random.random(count) < share * 2 * expit(slope * frailty)
        for name, (share, slope) in DIAGNOSES.items()
    }
    courses = {}
    for name, trouble in TROUBLES.items():
        is_prone = diagnoses[trouble.likelier_with] if trouble.likelier_with else 0
        is_struck = random.random(count) < trouble.share * (0.8 + 0.8 * is_prone)
        hours = trouble.hours * random.lognormal(0, 0.2, count)
        # At the decision some are on the way to the peak, at 1, and others are well past it.
        is_mending = random.random(count) < 0.4
        progress = np.where(is_mending, 1.6, 0.45) + random.uniform(0, 0.4, count)
        courses[name] = Course(
            onset=-progress * hours,
            hours=hours,
            peak=is_struck * random.uniform(0.4, 1.3, count),
        )
    return Patients(age, frailty, diagnoses, admitted, courses)


def illness(severities: dict[str, Floats]) -> Floats:
    """Troubles add up, though to less than their sum."""
    squares = [severities[name] ** 2 for name, item in TROUBLES.items() if item.is_dangerous]
    return np.asarray(np.sqrt(np.sum(squares, axis=0)))


def risk_of_death(patients: Patients) -> Floats:
    """By the worst that is still to come, and by how well the patient can bear it."""
    everyone = np.arange(len(patients))
    ahead = [
        illness(patients.severities(everyone, np.full(len(patients), float(hour))))
        for hour in range(0, FOLLOWED + 1, 6)
    ]
    worst = np.max(ahead, axis=0)
    return np.asarray(expit(-7.6 + 7.4 * np.tanh(1.1 * worst) + 0.5 * patients.frailty))
