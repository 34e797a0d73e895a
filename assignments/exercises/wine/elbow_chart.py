"""The student's chart of inertia against K."""

from kmeans_lab.checks import Property, VariableExercise, has_curve


def has_k_on_x_axis(elbow_chart, inertia_by_k):
    ks, inertias = list(inertia_by_k), list(inertia_by_k.values())
    return has_curve(elbow_chart, ks, inertias) or not has_curve(elbow_chart, inertias, ks)


def has_inertia_curve(elbow_chart, inertia_by_k):
    return has_curve(elbow_chart, inertia_by_k.keys(), inertia_by_k.values())


properties = [
    Property(
        "axes-swapped", "The axes are swapped. K goes across, and inertia up.", has_k_on_x_axis
    ),
    Property(
        "no-inertia-curve",
        "No line shows `inertia_by_k`. Is there a row for every K, with K on x and the inertia, "
        "as an amount (:Q), on y?",
        has_inertia_curve,
    ),
]
EXERCISE = VariableExercise("elbow_chart", properties)
