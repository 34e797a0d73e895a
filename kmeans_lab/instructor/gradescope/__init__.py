"""Autograding on Gradescope: `bundle` builds the zip to upload, and `results` runs there."""

lazy from kmeans_lab.instructor.gradescope.bundle import write_bundle

__all__ = ["write_bundle"]
