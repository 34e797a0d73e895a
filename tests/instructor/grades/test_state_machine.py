"""Compare random sequences of an instructor's commands with a simple model of one answer."""

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.instructor.helpers import write_files

ANSWERS = ["Apples.", "Pears."]
SCORES = st.sampled_from([0, 1, 2])
ROSTER = b"Student,ID,SIS Login ID,sums (8)\nPoints Possible,,,3\nAnn,11,ann,\n"


class GradingMachine(RuleBasedStateMachine):
    """For each version of the answer, the model holds the scores that count, by their author."""

    def __init__(self, driver):
        super().__init__()
        self.driver, self.answer, self.time = driver, ANSWERS[0], 0
        self.scores = {answer: {} for answer in ANSWERS}
        self.last_saved_scores = {}
        self.adjustment = None
        self.marks_files = []

    @initialize()
    def submit_first_version(self):
        self.driver.submit_notebook(answer=self.answer)

    @rule(answer=st.sampled_from(ANSWERS))
    def resubmit_answer(self, answer):
        self.answer = answer
        self.driver.submit_notebook(answer=answer)

    @rule(grader=st.sampled_from("ab"), score=st.none() | SCORES, answer=st.sampled_from(ANSWERS))
    def merge_new_marks_file(self, grader, score, answer):
        self.time += 1
        self.marks_files.append(self.driver.write_marks_file(grader, score, "", self.time, answer))
        self.driver.run_report(self.marks_files[-1])
        if self.last_saved_scores.get((grader, answer)) != score:
            self.scores[answer][grader] = self.last_saved_scores[grader, answer] = score

    @precondition(lambda self: self.marks_files)
    @rule(index=st.integers(0, 20))
    def merge_old_marks_file(self, index):
        self.driver.run_report(self.marks_files[index % len(self.marks_files)])

    @precondition(lambda self: not self.adjustment)
    @rule(score=SCORES)
    def enter_formgrader_score(self, score):
        row = self.driver.read_row()
        if (row["status"], row["why"]) != ("graded", str(score)):  # Otherwise nothing changes.
            self.scores[self.answer] = {"Formgrader": score}
        self.driver.set_formgrader_score("why", score)
        self.driver.run_report()

    @rule(score=st.none() | SCORES)
    def edit_adjustment(self, score):
        self.time += 1
        self.adjustment = None if score is None else (self.answer, score)
        rows = [] if score is None else [f"ann,sums,why,{score},Reason {self.time}"]
        self.driver.write_adjustments(*rows)
        self.driver.run_report()

    @invariant()
    def assert_upload_matches_model(self):
        scores = set(self.scores[self.answer].values()) - {None}
        if self.adjustment and self.adjustment[0] == self.answer:
            scores = {self.adjustment[1]}
        upload = (self.driver.root / "grades/sums-canvas.csv").read_text(encoding="utf-8")
        actual = [float(line.split(",")[-1]) for line in upload.splitlines() if "Ann" in line]
        assert actual == ([1 + score for score in scores] if len(scores) == 1 else [])
        if len(scores) > 1:
            assert self.driver.read_row()["status"] == "review"


@pytest.mark.slow
def test_uploads_match_model_for_random_command_sequences(create_driver, tmp_path):
    original = create_driver()
    # A page that has displayed both versions of the answer lets graders mark either one.
    original.submit_notebook("bob", answer=ANSWERS[0])
    for answer in ANSWERS:
        original.submit_notebook("ann", answer=answer)
        original.write_pages()
    original.run_report(roster=write_files(tmp_path, {"roster.csv": ROSTER}) / "roster.csv")
    run_state_machine_as_test(
        lambda: GradingMachine(create_driver(original.root)),
        settings=settings(
            max_examples=25,
            stateful_step_count=15,
            derandomize=True,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
