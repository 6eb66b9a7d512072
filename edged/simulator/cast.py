"""Four figures whose builds differ enough for one colour camera to tell them apart."""

from edged.simulator.figures import Figure
from edged.simulator.gait import Build

CHILD = Figure(
    "Mia",
    Build(thigh=0.25, shin=0.23, hips=0.13, torso=0.38, shoulders=0.26, neck=0.18, upper_arm=0.19,
          forearm=0.16, hand=0.055, foot=0.12, stride=0.42, arm_swing=0.4, arm_spread=0.3),
    shirt=(60, 196, 246), trousers=(150, 110, 50), hair=(40, 78, 140), head_m=0.11, girth=0.75,
)  # fmt: skip
LONG_LEGGED = Figure(
    "Zoë",
    Build(thigh=0.54, shin=0.52, hips=0.16, torso=0.44, shoulders=0.31, upper_arm=0.3, forearm=0.26,
          stride=0.3, arm_spread=0.1, elbow_bend=0.15),
    shirt=(72, 72, 208), trousers=(72, 58, 52), skin=(104, 140, 190), hair=(30, 30, 36), girth=0.88,
)  # fmt: skip
BROAD = Figure(
    "Omar",
    Build(thigh=0.37, shin=0.35, hips=0.24, torso=0.62, shoulders=0.46, neck=0.25,
          upper_arm=0.33, forearm=0.3, stride=0.27, stance=0.07, arm_swing=0.12, arm_spread=0.2,
          elbow_bend=0.1, lean=-0.04, stoop=0.0),
    shirt=(104, 150, 48), trousers=(92, 104, 122), skin=(118, 156, 206), hair=(34, 38, 46), girth=1.1,
)  # fmt: skip
MIDDLING = Figure("Visitor", shirt=(178, 108, 120), trousers=(124, 84, 56), hair=(84, 138, 178))

HOUSEHOLD = (CHILD, LONG_LEGGED, BROAD)
