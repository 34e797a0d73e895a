"""Keep students' data out of a course's git repository."""

from codecs import BOM_UTF8

from kmeans_lab.instructor.course.model import Course
from kmeans_lab.resources import write_file_atomically
from kmeans_lab.templating import render_template


def update_gitignore(course: Course) -> None:
    """Add the patterns for students' data to the .gitignore of `course`, unless it has them.

    They go first, so that the instructor's own patterns take precedence.
    """
    rules = render_template(
        "instructor/templates/gitignore.jinja",
        student_directories=_list_directories(course, "submitted", "autograded", "feedback"),
        assignment_directories=[
            *_list_directories(course, "source", "release"),
            *("handout", course.exercises_directory.name),
        ],
    ).encode()
    path = course.root / ".gitignore"
    existing = path.read_bytes().removeprefix(BOM_UTF8) if path.exists() else b""
    if rules.splitlines()[0] not in existing:
        write_file_atomically(path, b"\n".join(filter(None, [rules, existing])))


def _list_directories(course: Course, *steps: str) -> list[str]:
    """Return the relative path of each of nbgrader's `steps` that lies inside the course."""
    paths = [course.get_directory(step) for step in steps]
    return [p.relative_to(course.root).as_posix() for p in paths if course.root in p.parents]
