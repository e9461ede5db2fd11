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
    HotSpot,
    TravelProfile,
    find_hot_spots,
    is_filter_ringing,
    measure_profile,
    without_hot_spots,
)
from models.stroke import PooledRapids, Stroke


@dataclass(frozen=True)
class Measurement:
    rms_g: float
    peak_g: float
    kurtosis: float
    levels: Levels
    # Of the stroke without its hot spots.
    spectrum: OrderSpectrum
    envelopes: tuple[AngleEnvelope, ...]
    travel_profile: TravelProfile | None
    hot_spots: list[HotSpot]


def measure(stroke: Stroke, healthy_profile: TravelProfile | None = None) -> Measurement:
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
    hot_spots = find_hot_spots(profile, healthy_profile) if profile else []
    hot_spots = [spot for spot in hot_spots if not is_filter_ringing(spot, stroke)]
    envelope = AngleEnvelope.of(without_hot_spots(envelopes, stroke, hot_spots), stroke)
    levels, spectrum = measure_levels(envelopes, stroke), order_spectrum(envelope, envelopes)
    return Measurement(*overall, levels, spectrum, (envelope,), profile, hot_spots)
