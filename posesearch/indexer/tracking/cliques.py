"""Grouping detections into tracks by clique partitioning (Eichner et al. 2012, section 4.1)."""

import heapq
from collections.abc import Sequence

import numpy as np

from posesearch.pose.boxes import iou
from posesearch.pose.poses import Floats, Ints

SIGMA = 2.0  # analysed frames
BAND = 5  # analysed frames; beyond them even equal boxes fall under MIN_AFFINITY
MIN_AFFINITY = 0.05  # a lower affinity is no evidence of being the same person
SAME_TRACKLET_BONUS = 2.0  # added affinity: where people touch, their boxes alone would swap them
SHORTEST_TRACK = 0.5  # seconds


def affinity(earlier: Floats, later: Floats, steps: int | Ints) -> Floats:
    """Return the (m, n) IoU of boxes, damped by the (m, 1) analysed frames between them (eq. 4)."""
    return iou(earlier[:, None], later) * np.exp(-((steps - 1) ** 2) / SIGMA**2)


def partition(frames: Sequence[Floats], tracklets: Sequence[int] = ()) -> list[list[int]]:
    """Group the boxes of successive analysed frames into tracks.

    The two cliques with the most affinity between them merge, until only those are left that have none or
    that share a frame.

    Args:
        frames: Each analysed frame's (n, 4) boxes, which are numbered through all frames.
        tracklets: For each box, a number above 0 that it shares with those that were followed one from
            another.

    Returns:
        Each track's box numbers, rising.
    """
    firsts = np.cumsum([0, *map(len, frames)]).tolist()
    members = {firsts[t] + n: {t: firsts[t] + n} for t, boxes in enumerate(frames) for n in range(len(boxes))}
    links: dict[int, dict[int, float]] = {clique: {} for clique in members}
    boxes = np.concatenate([np.zeros((0, 4), np.float32), *frames])
    frame_of = np.arange(len(frames)).repeat(np.diff(firsts))
    tracklet_of = np.array(tracklets or [0] * len(boxes))
    for t, later in enumerate(frames):
        recent = slice(firsts[max(t - BAND + 1, 0)], firsts[t])
        table = affinity(boxes[recent], later, t - frame_of[recent, None])
        earlier = tracklet_of[recent, None]
        table += SAME_TRACKLET_BONUS * ((earlier == tracklet_of[firsts[t] : firsts[t + 1]]) & (earlier > 0))
        for m, n in np.argwhere(table > MIN_AFFINITY).tolist():
            a, b = recent.start + m, firsts[t] + n
            links[a][b] = links[b][a] = float(table[m, n])
    queue = [(-weight, a, b) for a in links for b, weight in links[a].items() if a < b]
    heapq.heapify(queue)
    while queue:
        weight, a, b = heapq.heappop(queue)
        if links.get(a, {}).get(b) != -weight or not members[a].keys().isdisjoint(members[b].keys()):
            continue
        if len(members[a]) < len(members[b]):
            a, b = b, a
        members[a] |= members.pop(b)
        for other, pull in links.pop(b).items():
            del links[other][b]
            if other != a:
                links[a][other] = links[other][a] = links[a].get(other, 0) + pull
                heapq.heappush(queue, (-links[a][other], a, other))
    return sorted(sorted(clique.values()) for clique in members.values())
