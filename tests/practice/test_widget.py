import pytest

from kmeans_lab import Practice, hand_problem


def send_message(practice, action, seed=None, **details):
    """Send a frontend message, and return the resulting page."""
    channel = practice._channel
    message = {"action": action, "seed": seed or channel.page["seed"], **details}
    channel._handle_custom_msg(message, [])
    return channel.page


@pytest.mark.parametrize("options", [(3, 2, False), (7, 6, False), (8, 3, True)])
@pytest.mark.slow
def test_problem_is_solvable_after_incorrect_entries(options):
    n_points, n_clusters, has_edge_cases = options
    practice = Practice(2, n_points, n_clusters, tie=has_edge_cases, empty_cluster=has_edge_cases)
    for stage in practice._worksheet.stages:
        for field in (stage[0], stage[-1]):
            page = send_message(practice, "enter", blank=field.name, text="-99")
            assert page["entries"][field.name]["hint"] and not page["ended"]
        for field in stage:
            page = send_message(practice, "enter", blank=field.name, text=str(field.answer))
    assert page["ended"] and "Solved." in page["sheet"]


def test_requesting_solution_does_not_mark_problem_solved():
    page = send_message(Practice(0), "solution")
    assert page["ended"] and "Solved." not in page["sheet"]


def test_new_problem_preserves_size_and_ignores_stale_messages():
    practice = Practice("first", 4, 3)
    send_message(practice, "new")
    assert practice.problem == hand_problem(practice.seed, 4, 3) != hand_problem("first", 4, 3)
    page = send_message(practice, "enter", seed="first", blank="distance-0-0-0", text="1")
    assert page["entries"] == {}
