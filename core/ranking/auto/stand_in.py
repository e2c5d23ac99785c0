"""Coordinates for a blend whose own net has memorised its training patients.

A key that scores can also ask for coordinates, and the main axis of a net's hidden layer tells
nearly what its output does. The stand-in learns from the served scores, and sees no outcome.
"""

from dataclasses import replace

from core.arrays import Floats
from core.ranking.auto.blend import Blend, NetMember
from core.ranking.auto.families import EPOCHS, SHALLOW
from core.ranking.net.heads import Head
from core.ranking.net.trainer import Trainer

STAND_IN = "stand_in"


def with_stand_in(blend: Blend, values: Floats, seed: int) -> Blend:
    """The same scores, and the coordinates of a net that imitates them on these rows."""
    scores = blend.score(values)
    head = Head("number", (scores - scores.mean()) / max(scores.std(), 1e-6))
    trainer = Trainer(blend.features.by_feature(values).T, [head], SHALLOW, seed)
    for epoch in range(EPOCHS):
        trainer.epoch(pace=1 - epoch / EPOCHS)
    member = NetMember(trainer.network().with_first_output())
    return replace(blend, members=blend.members | {STAND_IN: member}, embedder=STAND_IN)
