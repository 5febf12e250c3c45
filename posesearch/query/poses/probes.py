"""What to look for, given the poses of a query."""

from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.parts import compared_parts
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import OPPOSITE_PART


def pose_probe(query: Poses, descriptor: Descriptor, parts: str | None, mirror: bool) -> Probe:
    """Return the linear functions by which a search for one person scores frames.

    Args:
        query: The person's pose, which decides the parts that are compared, then their poses around it.
        descriptor: The descriptor to search.
        parts: One of `parts.SELECTIONS`, or None to choose by what the query shows.
        mirror: Whether the mirror image matches too.

    Raises:
        Error: Nothing of `parts` is seen in the query, or the descriptor cannot compare them.
    """
    weights = compared_parts(query[:1], parts)
    probe = descriptor.denoised_probe(query, weights)
    if mirror:
        probe = probe.with_mirror(
            descriptor.denoised_probe(descriptor.mirrored(query), weights[OPPOSITE_PART])
        )
    return probe
