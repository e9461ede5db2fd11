"""All that one stroke shows, if the sound is the axis's own: a sign for each fault."""

from dataclasses import dataclass, replace

from models import reasons
from models import thresholds as limit
from models.diagnosis.blame import blame, blame_stretch, knocks
from models.diagnosis.explain import Comb
from models.diagnosis.judgement import Sign
from models.diagnosis.memory import StrokeMemory
from models.diagnosis.reading import Reading
from models.features.crosstalk import share_at_rest
from models.features.presence import worn_stretch
from models.physics.families import LOCKED
from models.stroke import Travel


@dataclass(frozen=True)
class Shown:
    sign: Sign
    # How far it is past its threshold: in the score, or in dB.
    margin: float
    # None for a loud place, and for a change that draws no lines.
    comb: Comb | None = None


def comb_signs(combs: list[Comb], reading: Reading, memory: StrokeMemory) -> list[Shown]:
    """Those that say most come first."""
    found: list[Shown] = []
    for comb in (_without_mains(each, reading) for each in combs):
        healthy_too = comb.of_rival or (comb.slow and not comb.fits)
        least = limit.RIVAL if healthy_too else limit.DAMAGE
        if hard := next((each.comb for each in found if each.comb and _strikes(each)), None):
            least += limit.AFTER_STRONGER * hard.score * (3 if _may_be_left_over(comb, hard) else 1)
        if comb.score >= least:
            found.append(Shown(_sign(comb, reading, memory), comb.score - least, comb))
    fast = [each for each in found if each.comb and not (each.comb.slow or each.comb.of_rival)]
    if fast:
        # Impacts that turn through the load swell with the shaft or the cage, and draw that too.
        own = ("guide", "belt") if _turning(fast) else ("guide", "belt", "coupling")
        found = [each for each in found if each in fast or _knocks_of(each, own, reading)]
    named = [each for each in found if each.sign.component or each.sign.candidates]
    found = sorted(named or found[:1], key=lambda each: not each.sign.part)
    # A fault's harmonics may be left over as a second comb.
    first = {
        (each.sign.component, each.sign.part, each.sign.candidates): each for each in found[::-1]
    }
    return [each for each in found if each in first.values()]


def _may_be_left_over(comb: Comb, stronger: Comb) -> bool:
    """As a harmonic of a slow comb, or at a rate that fits nothing."""
    harmonic = comb.order / stronger.order
    if stronger.slow and abs(round(harmonic) / harmonic - 1) <= LOCKED:
        return True
    # A race's impacts swell with the shaft or the cage, and that swell may outscore them.
    return not comb.fits and (comb.slow or not stronger.slow)


def _strikes(shown: Shown) -> bool:
    """Unlike a swell or a drive's hum. Only impacts draw stray lines."""
    return bool(shown.sign.component or (shown.comb and not shown.comb.of_rival))


def _turning(fast: list[Shown]) -> bool:
    return any(each.sign.part == "inner_race" or not each.sign.component for each in fast)


def _knocks_of(shown: Shown, components: tuple[str, ...], reading: Reading) -> bool:
    return bool(shown.comb and shown.sign.component in components and knocks(shown.comb, reading))


def _without_mains(comb: Comb, reading: Reading) -> Comb:
    """The mains go on while the axis stands, so impacts that stop with it are a component's."""
    if comb.of_mains and comb.fits_component:
        share = share_at_rest(reading.stroke, comb.order)
        if share is not None and share < 10 ** (limit.SILENT_AT_REST_DB / 10):
            return replace(comb, fits=tuple(each for each in comb.fits if not each.timed))
    return comb


def _sign(comb: Comb, reading: Reading, memory: StrokeMemory) -> Sign:
    cycle = reading.cycle
    travels = [move.travel for move in reading.stroke.pieces if move.travel]
    if not travels or (comb.of_rival and not comb.fits_component):
        return blame(comb, reading, whole=True)
    heard = Travel(min(each.low_mm for each in travels), max(each.high_mm for each in travels))
    whole = not cycle or heard.length_mm >= limit.WHOLE_TRAVEL * cycle.length_mm
    worn = worn_stretch(reading.measured.envelopes, comb.order, comb.band, reading.lines.healthy)
    before = memory.worn_before(comb.order, worn or heard)
    # In faint impacts a stretch does not show.
    whole &= comb.score >= limit.STRETCH_SHOWS
    # A short stroke may lie wholly within a stretch that longer ones have shown.
    if worn := worn or (None if whole and cycle and len(travels) == 1 else before):
        return blame_stretch(comb, reading, worn, before=before is not None)
    return blame(comb, reading, whole=whole)


def largest_change(reading: Reading) -> Shown:
    """Of those that draw no lines. Its margin is under 0 if none is clear."""
    rise_db, rms_db, slack_db = reading.level_rise_db, reading.rms_db, reading.slack_db
    impacts_db = 3 * (reading.impacts_rise_db - limit.IMPACTS_DB)

    def louder(reason: reasons.Reason, db: float, limit_db: float) -> Shown:
        sign = Sign(reason.of(db=db), louder_db=db - slack_db if impacts_db < 0 else None)
        return Shown(sign, db - slack_db - limit_db)

    return max(
        Shown(Sign(reasons.IRREGULAR_IMPACTS), impacts_db),
        louder(reasons.LOUDER, rise_db, limit.LEVEL_DB),
        louder(reasons.RMS_UP, rms_db, limit.RMS_DB + limit.RESONANCE_DB * (not reading.at_feed)),
        key=lambda change: change.margin,
    )
