"""What to look for, given the poses of a query."""

from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.parts import compared_parts, is_one_sided
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import OPPOSITE_PART


def pose_probe(query: Poses, descriptor: Descriptor, parts: str | None, mirror: bool | None) -> Probe:
    """The first pose decides which parts are compared. Mirroring is on unless they are one arm."""
    weights = compared_parts(query[:1], parts)
    probe = descriptor.probe(query, weights)
    if not is_one_sided(parts) if mirror is None else mirror:
        probe = probe.with_mirror(descriptor.probe(descriptor.mirrored(query), weights[OPPOSITE_PART]))
    return probe
