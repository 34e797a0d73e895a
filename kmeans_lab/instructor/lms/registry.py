"""The list of adapters. To support another LMS, add its module's `ADAPTER` to `ADAPTERS`."""

from kmeans_lab.instructor.lms.adapter import LmsAdapter
from kmeans_lab.instructor.lms.blackboard import ADAPTER as BLACKBOARD
from kmeans_lab.instructor.lms.brightspace import ADAPTER as BRIGHTSPACE
from kmeans_lab.instructor.lms.canvas import ADAPTER as CANVAS
from kmeans_lab.instructor.lms.directory import ADAPTER as DIRECTORY
from kmeans_lab.instructor.lms.gradescope import ADAPTER as GRADESCOPE
from kmeans_lab.instructor.lms.moodle import ADAPTER as MOODLE

# Adapters claim an archive's entries and a roster's headings in this order, so the strictest
# patterns come first. The directory adapter claims the remaining entries.
ADAPTERS: dict[str, LmsAdapter] = {
    adapter.name: adapter
    for adapter in (GRADESCOPE, MOODLE, BRIGHTSPACE, BLACKBOARD, CANVAS, DIRECTORY)
}
ROSTER_FORMATS = {
    roster_format.kind: roster_format
    for adapter in ADAPTERS.values()
    for roster_format in adapter.roster_formats
}
