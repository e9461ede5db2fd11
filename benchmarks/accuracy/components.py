"""Which component is blamed, on simulated machines that are drawn at random."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from benchmarks.accuracy.replayed import by_angle, hit
from benchmarks.accuracy.trial import (
    Judges,
    Row,
    manifest,
    mixed,
    settled,
    strokes_in,
    strokes_of,
    weakest_db,
)
from drivers.sim.source import simulate
from models.physics.catalogue import CATALOGUE, SUPPORTS, find_bearing
from models.physics.components import Mechanics, Motor, guide_order
from models.physics.families import Family, families_of
from models.verdicts import FAULTS

# The machines that the thresholds were chosen on have numbers under this.
FIRST_MACHINE, MACHINES = 100, 20
_DAMAGE = {
    "bearing": ({"fault": "outer_race"}, {"fault": "inner_race"}),
    "far_bearing": tuple(
        {"fault": f, "fault_on": "far_bearing"} for f in ("outer_race", "inner_race")
    ),
    "nut": ({"fault": "nut"},),
    "screw": ({"fault": "screw"},),
    "guide": ({"fault": "guide"},),
    "coupling": ({"fault": "coupling"},),
}
_6205 = find_bearing("6205")


def machine(number: int) -> tuple[Mechanics, dict]:
    rng = np.random.default_rng([15, number])
    supports, far = list(SUPPORTS.values()), list(CATALOGUE.values())
    mechanics = Mechanics(
        supports[rng.integers(len(supports))],
        far[rng.integers(len(far))],
        rng.uniform(7, 13),
        guide_order(rng.choice([2.778, 3.175, 3.969, 4.763, 6.35]), 10),
    )
    settings = {
        "machine": number,
        "feed_mm_s": rng.uniform(80, 160),
        "stroke_mm": rng.uniform(400, 700),
    }
    return mechanics, settings | {
        "modulation": rng.uniform(0.1, 0.7),
        "slip": rng.uniform(0, 0.012),
    }


def _named(alarm) -> set[str]:
    return {each.component for each in alarm.findings if each.component}


def _is_distinct(mechanics: Mechanics, component: str, fault: str) -> bool:
    families = [each for each in families_of(mechanics) if each.component]
    families.append(Family("coupling", 1.0))
    own = next(f.order for f in families if f.source == component and f.part in (fault, None))
    kin = {component, "screw", "nut"} if component in ("nut", "screw") else {component, "screw"}
    others = (each.order for each in families if each.component not in kin)
    return all(abs(own / order - 1) > 0.045 for order in others)


def _rows(cases) -> Iterator[Row]:
    """Each case is the damaged component, whether its order is distinct, and the alarm."""
    for component in dict.fromkeys(case[0] for case in cases):
        own = [(distinct, alarm) for name, distinct, alarm in cases if name == component]
        raised = sum(alarm.state in FAULTS for _, alarm in own)
        named = Counter(component in _named(alarm) for distinct, alarm in own if distinct)
        wrong = sum(bool(_named(alarm) - {component}) for _, alarm in own)
        missed = sum(all(component not in f.components for f in each.findings) for _, each in own)
        yield (
            f"`{component}`",
            f"raised {raised} of {len(own)}; named {named[True]} of {named.total()} with distinct "
            f"orders; {wrong} named wrong; {missed} missing from the candidates",
        )


def components(judges: Judges) -> Iterator[Row]:
    cases, healthy = [], 0
    for number in range(FIRST_MACHINE, FIRST_MACHINE + MACHINES):
        mechanics, settings = machine(number)

        def run(mechanics=mechanics, settings=settings, **more):
            return strokes_in(simulate(orders=mechanics, **settings | {"moves": 8} | more))

        judge = judges.commissioned(run(), mechanics)
        healthy += settled(judge, run(seed=1, level_g=0.06)).state == "healthy"
        for component, faults in _DAMAGE.items():
            for damage in faults:
                alarm = settled(judge, run(seed=2, **damage))
                cases.append(
                    (component, _is_distinct(mechanics, component, damage["fault"]), alarm)
                )
    yield ("No fault: `healthy`", f"{healthy} of {MACHINES}")
    yield from _rows(cases)


def drive_and_cover(judges: Judges) -> Iterator[Row]:
    """The same machines, driven through a belt."""
    cases = []
    for number in range(FIRST_MACHINE, FIRST_MACHINE + MACHINES):
        mechanics, settings = machine(number)
        mechanics = replace(
            mechanics, motor=Motor(find_bearing("MOCHU 6204"), (1.5, 2)[number % 2])
        )

        def run(mechanics=mechanics, settings=settings, **more):
            return strokes_in(simulate(orders=mechanics, **settings | {"moves": 8} | more))

        judge = judges.commissioned(run(), mechanics)
        for fault in ("outer_race", "inner_race"):
            alarm = settled(judge, run(seed=2, fault=fault, fault_on="motor"))
            cases.append(("motor", _is_distinct(mechanics, "motor", fault), alarm))
        cases.append(("belt", True, settled(judge, run(seed=2, fault="belt"))))
        cases.append(("cover", True, settled(judge, run(seed=2, clack_mm=250))))
    yield from _rows(cases)


def real_bearings(judges: Judges) -> Iterator[Row]:
    """The damage is a `hit` recording, and a 6205 stands at that end of the simulated screw."""
    cases, faults = [], hit("inner_race", 600) + hit("outer_race", 600)
    for number, component in product(range(MACHINES), ("bearing", "far_bearing")):
        mechanics, settings = machine(FIRST_MACHINE + number)
        other = {"far_bearing": mechanics.bearing} if component == "bearing" else {}
        mechanics = replace(mechanics, **{component: _6205} | other)
        settings, fault = settings | {"moves": 8, "feed_mm_s": 100}, faults[number % len(faults)]
        judge = judges.commissioned(strokes_in(simulate(orders=mechanics, **settings)), mechanics)
        blocks = by_angle(simulate(orders=mechanics, seed=2, **settings), fault, 0.05)
        alarm = settled(judge, strokes_in(blocks))
        cases.append((component, _is_distinct(mechanics, component, fault.label), alarm))
    yield from _rows(cases)


def no_orders(judges: Judges) -> Iterator[Row]:
    healthy = [each for each in manifest("hit") if each.label == "healthy"]
    faults = [(r, strokes_of(r)[0]) for r in manifest("hit") if r.label != "healthy"]
    early = strokes_of(*(replace(each, end_s=2.5) for each in healthy))
    running = {each.rpm: strokes_of(replace(each, start_s=2.5))[0].raw_g for each in healthy}
    told, blind = (judges.commissioned(early, Mechanics(known)) for known in (_6205, None))

    def judged(judge, recording, stroke, level_db):
        own = running[recording.rpm]
        return judge.judge(mixed(own, stroke.raw_g[: len(own)], level_db, stroke))

    later_db, blind_db, errors = [], [], []
    for recording, stroke in faults:
        with_db, without_db = (
            weakest_db(
                lambda db, j=judge, r=recording, s=stroke: judged(j, r, s, db).verdict in FAULTS
            )
            for judge in (told, blind)
        )
        later_db.append(without_db - with_db)
        blind_db.append(without_db)
        true = _6205.outer if recording.label == "outer_race" else _6205.inner
        for level_db in (without_db, 0, 20):
            found = judged(blind, recording, stroke, level_db).evidence.order
            errors.append(abs((found or 0) / true - 1))
    yield "Weakest level raised with no orders, dB", f"{np.mean(blind_db):.1f}"
    within = sum(db <= 2 for db in later_db)
    yield (
        "Raised within 2 dB of the level needed with orders",
        f"{within} of {len(faults)}; {np.mean(later_db):+.1f} dB on average",
    )
    yield ("`evidence.order` within 2%", f"{sum(e <= 0.02 for e in errors)} of {len(errors)}")
