"""The widget that steps through a run of K-means."""

from kmeans_lab.stepper.widget import KMeansStepper

__all__ = ["KMeansStepper"]
