"""Which motion features are compared, and how much each counts.

`benchmarks/fit_motion.py` chose the weights on filmed clips, and prints these two tables. They act on the
query's side alone, so changing a number needs no new index.
"""

# A method of `features.MotionFeatures`, and the part that it describes. Left and right count the same.
BODY_WEIGHTS = {
    ("direction", "upper_arm"): 1.2,
    ("direction", "lower_arm"): 0.4,
    ("direction", "thigh"): 2.5,
    ("direction", "shin"): 1.0,
    ("lean", "torso"): 1.4,
    ("position", "lower_arm"): 0.4,
    ("length", "lower_arm"): 0.5,
    ("velocity", "upper_arm"): 2.4,
    ("velocity", "lower_arm"): 0.5,
    ("velocity", "shin"): 2.1,
    ("velocity", "torso"): 0.8,
    ("speed", "upper_arm"): 0.7,
    ("speed", "thigh"): 1.1,
    ("speed", "shin"): 1.0,
    ("speed", "torso"): 1.1,
    ("swing", "lower_arm"): 1.3,
    ("swing_axis", "lower_arm"): 0.3,
    ("swing_shape", "lower_arm"): 0.7,
    ("palm", "lower_arm"): 0.7,
    ("turn", "torso"): 0.9,
    ("gaze", "head"): 0.8,
}
# The groups of `pairs.geometry.layout_features`, as shares of a pair's score. The two bodies get the rest.
LAYOUT_WEIGHTS = {"across": 0.05, "depth": 0.03, "gaze": 0.03, "reach": 0.07, "contact": 0.3}
