"""The paper's two experiments on a site's own cohort: error against λ, and against size."""

from dataclasses import asdict, dataclass, replace
from typing import Literal

import numpy as np

from core.arrays import Floats, Json
from core.parallel import parallel_map
from core.progress import Progress
from core.ranking.cohort import Cohort
from core.ranking.study_findings import Gain, conclude, mean_and_error, worth
from core.ranking.study_plan import StudyPlan, StudySpec, draw_trial, plan_study, trial_seeds

__all__ = ["StudySpec", "plan_study", "run_study"]


@dataclass(frozen=True)
class Arm:
    """One model that every trial fits."""

    size: int
    task_weight: float
    control: Literal["shuffled", "untrained"] | None = None


def run_study(cohort: Cohort, spec: StudySpec, progress: Progress) -> Json:
    """Within a trial all arms share a test set, and each training sample holds the smaller ones."""
    plan = plan_study(cohort, spec)
    arms = _arms(spec, plan)
    progress.begin(f"running {spec.trials} trials")
    trials = zip(trial_seeds(spec), progress.split([1] * spec.trials), strict=True)
    errors = parallel_map(lambda trial: _run_trial(cohort, spec, arms, *trial), trials)
    return _report(cohort, spec, plan, dict(zip(arms, np.transpose(errors), strict=True)))


def _arms(spec: StudySpec, plan: StudyPlan) -> list[Arm]:
    arms = [Arm(plan.size, weight) for weight in plan.task_weights]
    arms += [Arm(plan.size, weight, "shuffled") for weight in plan.task_weights if weight]
    arms += [Arm(size, weight) for size in plan.sizes for weight in (0.0, plan.task_weight)]
    if spec.method == "kernel":
        arms.append(Arm(plan.size, 0.0, "untrained"))
    return list(dict.fromkeys(arms))


def _run_trial(
    cohort: Cohort, spec: StudySpec, arms: list[Arm], seed: int, progress: Progress
) -> list[float]:
    trial = draw_trial(cohort, seed)
    test = cohort.take(trial.test)
    errors = []
    for arm, part in zip(arms, progress.split([arm.size for arm in arms]), strict=True):
        train = cohort.take(trial.train[: arm.size])
        method = spec.build(seed, task_weight=arm.task_weight)
        if arm.control == "shuffled":
            # A stream of its own, so that the shuffle cannot echo a split made from the seed.
            others = np.random.default_rng([seed, 1]).permutation(len(train))
            train = replace(train, tasks=train.tasks.take(others))
        elif arm.control == "untrained":
            method.set_params(steps=0)
        scores = method.fit_scorer(train, Progress()).score(test.inputs.values)
        errors.append(spec.metric.error(test.outcome, scores))
        part.reach(1.0)
    return errors


def _report(cohort: Cohort, spec: StudySpec, plan: StudyPlan, errors: dict[Arm, Floats]) -> Json:
    single_task = np.array([errors[Arm(size, 0.0)].mean() for size in plan.sizes])

    def summary(arm: Arm) -> Json | None:
        return mean_and_error(errors[arm]) if arm in errors else None

    def gain_over(other: Arm) -> Gain:
        multitask = errors[Arm(other.size, plan.task_weight)]
        return Gain.between(errors[other], multitask, other.size / len(cohort))

    def at_size(size: int) -> Json:
        gain = gain_over(Arm(size, 0.0))
        return {
            "size": size,
            "single_task": summary(Arm(size, 0.0)),
            "multitask": summary(Arm(size, plan.task_weight)),
            "gain": asdict(gain),
            "worth": worth(plan.sizes, single_task, size, gain),
        }

    over_shuffled = gain_over(Arm(plan.size, plan.task_weight, "shuffled"))
    return {
        "conclusion": conclude(at_size(plan.size), over_shuffled),
        "method": spec.method,
        "metric": asdict(spec.metric),
        "rows": len(cohort),
        "events": int(cohort.outcome.sum()),
        "trials": spec.trials,
        "size": plan.size,
        "task_weight": plan.task_weight,
        "untrained": summary(Arm(plan.size, 0.0, "untrained")),
        "by_task_weight": [
            {
                "task_weight": weight,
                "error": summary(Arm(plan.size, weight)),
                "shuffled": summary(Arm(plan.size, weight, "shuffled")),
            }
            for weight in plan.task_weights
        ],
        "by_size": [at_size(size) for size in plan.sizes],
        "gain_over_shuffled": asdict(over_shuffled),
    }
