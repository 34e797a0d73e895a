"""Export a notebook as a talk in one HTML file."""

from kmeans_lab.instructor.slides.export import export_lecture, export_notebook

__all__ = ["export_lecture", "export_notebook"]
