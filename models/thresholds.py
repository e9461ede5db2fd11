"""Every figure that the diagnosis decides by. Levels are over the baseline, unless they say not."""

import math

# The threshold. A healthy stroke's best comb tops a score s with a chance of about
# CHANCE_AT_ZERO * exp(-CHANCE_FALLS * s), which `benchmarks.accuracy false_alarms` checks. A line
# that has drifted is there for a whole cycle, so a cycle counts as one chance and not as twelve.
CHANCE_AT_ZERO, CHANCE_FALLS = 0.65, 2.75
FALSE_ALARMS_A_CYCLE = 1 / (100 * 365)
DAMAGE = math.log(CHANCE_AT_ZERO / FALSE_ALARMS_A_CYCLE) / CHANCE_FALLS
# From here a comb keeps its stroke from being `healthy`.
POSSIBLE = DAMAGE / 2
# Healthy machines draw the shaft's and the drive's lines, and those come and go with the load.
RIVAL = 2.5 * DAMAGE
# Hard impacts draw stray lines. A later comb needs this share of the first one's score on top.
AFTER_STRONGER = 0.15
# Two faults, each with its swell, and a rival.
MOST_COMBS = 5

# What a healthy axis may show. Noise tops this many times its mean in one cell of fifteen.
NOISE_PEAK = 2.7
# A line of the baseline may grow this much in power, move by this share with slip, and show in
# another band with this share of its power.
LINE_GROWTH, LINE_WANDER, OTHER_BAND = 3.0, 0.01, 0.04
# A machine with deep lines draws stray ones too, with this share of their power.
STRAY_HEALTHY = 0.005
# Healthy bearings modulate their own noise, and that drifts with grease and load. The depth that is
# allowed for it grows with the stroke's rise in level, since a faint line cannot be the cause of a
# loud change. The second also holds an octave from any commissioned speed.
DEPTHS, AT_RISE_DB = (0.01, 0.064), (2.0, 10.0)
# With no baseline, this must cover all the lines of a healthy machine.
DEPTH_NO_BASELINE = 0.07

# The chance that each harmonic of impacts shows. A slow knock is short beside its period, and has
# more of them.
HARMONICS = (0.9, 0.8, 0.6, 0.4, 0.3, 0.3)
SLOW_ORDER, KNOCK_HARMONICS, KNOCK_CHANCE = 1.6, range(7, 13), 0.2
# Impacts have most in their first harmonic. A higher one counts for this many times it at most.
OVER_FIRST = 1.5
# Combs are sought from this many times the spectrum's resolution, up to this order.
RESOLVED, FASTEST_COMB = 3.0, 80.0
# A line is placed to within this share of the resolution.
PLACED_TO = 0.25

# Which family. A search at any order finds more by chance than one at a known order: about 20
# times as much, and this is the log of that.
ANY_ORDER = 3.0
# A comb is every nth line of a slower one if the lines between have this share of its power. A
# belt's knock has this many lines under a race's.
BETWEEN_LINES, MOST_BETWEEN = 0.4, 40
# A family is ruled out by one that is this much likelier. Sidebands alone never do that, since any
# rolling part may have them.
TOLD_APART, SIDEBANDS_MOST = 4.0, 3.0
# The odds that one sideband gives at most, so that a few stray lines are not taken for a row.
SIDEBAND_ODDS = 8.0
# A sideband or a high harmonic is at most this many times the power of those before it, and
# impacts draw stray lines with this share of their own.
ROW_SLACK, STRAY = 2.0, 0.05

# The speed. A stated one is within the first share of the true one half of the time, and always
# within the second.
SPEED_SPREAD, SPEED_ERROR = 0.01, 0.065
# A line of the shaft's tells the speed from this many times the noise, and by this much at most: in
# the envelope, where damage draws lines too, and as a plain tone.
SHAFT_LINE, SHAFT_MOST = 8.0, (2.5, 4.0)

# The network's mean log-odds count this many times, since a stroke has several windows. It has
# heard only simulated machines, so it is kept within limits: it can neither raise a fault that
# draws no line, nor hide a clear one.
NETWORK_WEIGHT, NETWORK_LIMITS = 1.5, (-2.0, 2.0)
# A stroke is not `healthy` if the network is this sure of a fault.
NETWORK_SURE = 0.9

# The pools forget a stroke over about this many later ones: a test cycle's, and several days'.
POOLED_STROKES = (10, 60)
# Fewer have not yet lowered the noise by much.
FEWEST_POOLED = 4

# What counts as a clear change with no comb. A warm-up moves the level by 2 to 3 dB.
IMPACTS_DB = 2.5
LEVEL_DB = 6.0
RMS_DB = 10.0
# At another speed a tone may meet a resonance, and lift the RMS by this much more.
RESONANCE_DB = 6.0
QUIET_DB = -12.0
# A sensor's own noise is under this RMS in g, and level across the bands to within this.
SENSOR_NOISE_G, SENSOR_NOISE_FLAT_DB = 0.005, 1.5
# A sine's kurtosis is 1.5 and noise's is 3.
TONE_KURTOSIS, IMPULSIVE_KURTOSIS = 1.55, 6.0
# Few bearings strike more often than this in a turn, and most cutters do.
FASTEST_ORDER = 16.0
# Even a light cut adds this much to the vibration.
CUTTING_DB = 2.0

# A place is loud at this much over the rest of the stroke, and at so many times its spread.
PLACE_DB, PLACE_SPREADS = 4.0, 6.0
# More of the stroke than this is no longer one place.
PLACE_SHARE = 0.3
SAME_PLACE_MM = 15.0
# A nut's loaded balls take several turns to cross a pit. A clack is over within the first of
# these, and a pit lasts at least the second.
CLACK_TURNS, PIT_TURNS = 0.25, 0.5
# Rapids run beside tool changes and cuts, so a place must be loud on this many passes.
RAPID_PASSES = 4
# Impacts that are heard over this share of the travel are not those of a worn stretch.
WHOLE_TRAVEL = 0.65
# Under this score, impacts are too faint to show whether they keep to a stretch.
STRETCH_SHOWS = 3 * DAMAGE

# Sensors and their mounts differ by a few dB, and two faults at once must both be heard.
NEIGHBOUR_DB = 4.0
# Impacts that keep this much of their power at standstill do not come from the axis's turning,
# and those that keep under the second do not come from the mains.
AT_REST_DB, SILENT_AT_REST_DB = -4.0, -17.0
