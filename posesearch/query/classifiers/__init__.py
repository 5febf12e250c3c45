"""Pose classifiers: training them from examples and marks, and scoring with them."""
