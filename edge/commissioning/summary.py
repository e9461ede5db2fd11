"""What `feedmon commission` says that it has learnt."""

from collections import Counter
from collections.abc import Iterator

from edge.condition.votes import seen_of
from edge.condition.words import name_of
from models.diagnosis.commissioning import Commissioning

# Below this, a baseline has seen too little of how the axis varies from stroke to stroke.
_THIN_SECONDS = 15


def summary(
    axis: str, learnt: Commissioning, left_out: Counter[str], weakest_db: int | None
) -> Iterator[str]:
    sounds = sorted(
        learnt.baseline.sounds, key=lambda sound: (round(sound.rpm), sound.direction or "")
    )
    speeds, rapids = learnt.baseline.speeds, learnt.baseline.rapids
    judged = (
        f"from {speeds[0]:.0f} to {speeds[1]:.0f} rpm, and in rapids" if speeds else "in rapids"
    )
    yield f"Axis {axis} is commissioned, and is judged {judged}. It was heard at:"
    if rapids:
        yield f"  {rapids.rpm:.0f} rpm in rapids: {rapids.seconds:.1f} s"
    for sound in sounds:
        way = f", direction {sound.direction}" if sound.direction else ""
        strokes = f"{sound.strokes} stroke{'s' * (sound.strokes != 1)}"
        heard = f"{strokes}, {sound.seconds:.1f} s, {sound.usual[0]:.3g} g RMS"
        yield f"  {sound.rpm:.0f} rpm{way}: {heard}"
    lines = {
        f"{order:.1f}": (order, depth) for p in sounds for order, depth in p.strongest_lines(4)
    }
    for damage in learnt.baseline.damage:
        size = (
            f", with impacts of {max(damage.impacts_g.values()):.2g} g" if damage.impacts_g else ""
        )
        yield (
            f"Known damage: {name_of(seen_of(damage.sign, None, None))}{size}. It is a finding, "
            "and its growth counts from now. Commission again after the repair."
        )
    if lines and not learnt.baseline.damage:
        listed = (f"{order:.2f}× ({depth:.0%})" for order, depth in sorted(lines.values())[:6])
        yield (
            f"Learnt as normal: lines at {', '.join(listed)} shaft speed, with their depth. "
            "A healthy nut, coupling or drive draws such lines."
        )
    for reason, count in left_out.most_common():
        yield f"Left out {count}: {reason}."
    if (ways := {sound.direction for sound in sounds}) in ({"+"}, {"-"}):
        yield (
            f"Only direction {ways.pop()} was learnt, so moves the other way are `unknown`. "
            "Run the test cycle again, and commission with --add."
        )
    if not sounds:
        yield "Add the test cycle with --add, so that it also finds pits and a rise in level."
    elif weakest_db is None:
        yield "It missed even strong simulated faults. Check the sensor's mounting and the speed."
    else:
        yield (
            f"It detects a simulated race fault at {weakest_db:+d} dB: "
            f"{10 ** (weakest_db / 10):.1%} of the healthy vibration's power."
        )
    if learnt.orders is None:
        yield "The bearing's orders are not known, so its damage is `abnormal`, with no race named."
    if 0 < max((sound.seconds for sound in sounds), default=0) < _THIN_SECONDS:
        yield "That is little running to learn from. More, with --add, makes the baseline surer."
