"""Tracking people through a shot: key frames, the motion gate and clique partitioning."""
