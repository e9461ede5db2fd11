"""What can be set about a simulated axis. Light enough to load with the configuration."""

from typing import Literal

from pydantic import Field

from drivers.schema import Settings

SimulatedFault = Literal[
    "inner_race", "outer_race", "ball", "compound", "nut", "screw", "guide", "coupling", "belt"
]


class SimSettings(Settings):
    driver: Literal["sim"] = "sim"
    rate_hz: float = Field(default=10_000, ge=2_000, le=204_800)
    # 1 is real time, 0 as fast as it goes.
    pace: float = Field(default=1.0, ge=0)
    # The run ends at the first of these. With neither it goes on for ever.
    seconds: float | None = Field(default=None, gt=0)
    moves: int | None = Field(default=None, ge=1)
    # `seed` draws this run's noise and programme, `machine` the resonances and tones.
    seed: int = Field(default=0, ge=0)
    machine: int = Field(default=0, ge=0)

    programme: Literal["cycle", "production", "patterns", "rapids"] = "cycle"
    start_mm: float = 0.0
    stroke_mm: float = Field(default=550.0, ge=1)
    feed_mm_s: float = Field(default=100.0, ge=1, le=2_000)
    accel_mm_s2: float = Field(default=1_000.0, ge=1)
    # Standstill before the first move, and after each.
    wait_s: float = Field(default=0.5, ge=0)
    dwell_s: float = Field(default=0.5, ge=0)
    # The feed override on the test cycle of an axis that has a `cycle` table.
    override: float = Field(default=1.0, ge=0.05, le=4)
    # How a real control runs that cycle. It limits the feed after the override, may take one time
    # for every ramp, and dwells up to so much longer or shorter.
    feed_limit_mm_min: float | None = Field(default=None, ge=60)
    ramp_s: float | None = Field(default=None, gt=0)
    dwell_scatter_s: float = Field(default=0.0, ge=0)
    # Feed hold is pressed so long after each cycle's first move starts, and held for `hold_s`.
    hold_at_s: float | None = Field(default=None, ge=0)
    hold_s: float = Field(default=3.0, ge=0)
    # Whether to give the position.
    position: bool = True
    # Whether to give the signal that is low while the tool may be cutting.
    enable: bool = False

    # RMS of the healthy axis at 600 rpm.
    level_g: float = Field(default=0.05, gt=0)
    # Without it the healthy axis is silent, so that a recording can take its place.
    rolling: bool = True
    # The share by which that level changes as the machine warms. Default: 0.3 in production.
    warm_up: float | None = Field(default=None, gt=-1)

    # Against `level_g`: pumps and fans, a spindle that never stops, and a drive's interference.
    idle_db: float | None = Field(default=None, le=60)
    spindle_db: float | None = Field(default=None, le=60)
    drive_db: float | None = Field(default=None, le=60)

    fault: SimulatedFault | None = None
    # Whose race or ball it is.
    fault_on: Literal["bearing", "far_bearing", "motor"] = "bearing"
    # The stretch of a `screw` fault. Default: the middle half of the travel.
    worn_mm: tuple[float, float] | None = None
    # The fault's power at its onset, against the healthy vibration at the same speed.
    fault_db: float = Field(default=0.0, le=60)
    onset_s: float = Field(default=0.0, ge=0)
    growth_db_per_min: float = Field(default=0.0, ge=0)
    growth_limit_db: float = Field(default=30.0, ge=0, le=60)
    fault_direction: Literal["+", "-"] | None = None
    # How much the load varies around the ring: near 1 under radial load, 0.1 in a preloaded pair.
    modulation: float = Field(default=0.7, ge=0, le=1)
    # The share by which the cage lags pure rolling.
    slip: float = Field(default=0.005, ge=0, le=0.1)

    # A pit in the screw, from `onset_s` on. Its power is stated with the nut right over it.
    pit_mm: float | None = None
    pit_db: float = Field(default=12.0, le=60)
    # A way cover that clacks at one place, from `onset_s` on, and the clack's peak.
    clack_mm: float | None = None
    clack_g: float = Field(default=3.0, gt=0)

    # From `onset_s` on: the peak of a knock as each move starts, and a gain on the shaft's tones.
    backlash_g: float = Field(default=0.0, ge=0)
    shaft_tones: float = Field(default=1.0, ge=0)
    # The share by which every resonance is off, for the whole run.
    resonance_shift: float = Field(default=0.0, gt=-0.5, lt=0.5)
    crash_s: float | None = Field(default=None, ge=0)
    crash_g: float = Field(default=45.0, gt=0)

    # Axes that name one casting share a source, and each hears the others at its `cross_talk_db`.
    casting: str | None = None
    cross_talk_db: float = Field(default=-10.0, le=0)
