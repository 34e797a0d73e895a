"""Write what people read: grades, uploads, feedback and the class report. No grade changes here."""

from kmeans_lab.instructor.reports.report import write_report
from kmeans_lab.instructor.reports.totals import write_totals

__all__ = ["write_report", "write_totals"]
