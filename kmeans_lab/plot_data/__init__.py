"""The geometry, tables and images behind the charts.

They are outside `charts` so that a stepper can be displayed before Altair, which is slow to
import, has loaded. Import the modules directly.
"""
