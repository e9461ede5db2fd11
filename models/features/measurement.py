"""Everything that is measured on a stroke, before any judging."""

from dataclasses import dataclass

import numpy as np

from models.features.envelope import Levels, demodulate, measure_levels
from models.features.order_spectrum import (
    AngleEnvelope,
    OrderSpectrum,
    order_spectrum,
    pooled_spectrum,
)
from models.features.rapid import RapidEnvelope
from models.features.travel_profile import (
    TravelProfile,
    find_loud_places,
    measure_profile,
    without_places,
)
from models.stroke import LoudPlace, PooledRapids, Stroke


@dataclass(frozen=True)
class Measurement:
    rms_g: float
    peak_g: float
    kurtosis: float
    levels: Levels
    # Of the stroke without its loud places.
    spectrum: OrderSpectrum
    envelopes: tuple[AngleEnvelope, ...]
    travel_profile: TravelProfile | None
    loud_places: list[LoudPlace]


def measure(stroke: Stroke) -> Measurement:
    squares = np.square(stroke.accel_g - stroke.accel_g.mean())
    power = float(squares.mean()) + 1e-20
    overall = power**0.5, float(squares.max()) ** 0.5, float(np.square(squares / power).mean())
    if isinstance(stroke, PooledRapids):
        rapids = list(zip(stroke.moves, stroke.measures, strict=True))
        # The median, since a cut or a tool change may have got into some of the moves.
        levels = Levels(*np.median([each.levels_db for each in stroke.measures], axis=0))
        spectrum = pooled_spectrum([(each.power, each.floor, move.turns) for move, each in rapids])
        by_angle = tuple(RapidEnvelope(move, each.depth) for move, each in rapids)
        return Measurement(*overall, levels, spectrum, by_angle, None, [])
    envelopes = demodulate(stroke)
    profile = measure_profile(envelopes, stroke)
    places = find_loud_places(envelopes, stroke, profile) if profile else []
    envelope = AngleEnvelope.of(without_places(envelopes, stroke, places), stroke)
    levels, spectrum = measure_levels(envelopes, stroke), order_spectrum(envelope, envelopes)
    return Measurement(*overall, levels, spectrum, (envelope,), profile, places)
