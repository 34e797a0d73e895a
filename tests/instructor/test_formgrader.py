import pytest
from playwright.sync_api import expect

from tests.instructor.helpers import SubmissionBuilder, read_grades, run_cli, write_files
from tests.jupyterlab_driver import open_offline_page, run_server

pytestmark = pytest.mark.slow


def test_formgrader_score_appears_in_report(browser, course, tmp_path):
    answer = "They share: $x^2$. <script>window.ran = true</script>"
    work = SubmissionBuilder(course).set_source("three_for_four", answer)
    run_cli("grade", course.root, "blobs", write_files(tmp_path / "in", {"ann.ipynb": work}))
    with course.open_gradebook() as gradebook:
        submission = gradebook.find_submission_notebook("blobs", "blobs", "ann").id
    with (
        run_server(course.root, tmp_path / "home") as (url, token),
        open_offline_page(browser) as page,
    ):
        page.goto(f"{url}formgrader?token={token}")
        errors = []
        page.on("pageerror", lambda error: errors.append(error.message))
        page.goto(f"{url}formgrader/submissions/{submission}/")
        expect(page.get_by_text("<script>window.ran")).to_be_visible()
        assert page.evaluate("window.ran") is None and page.blocked == []
        expect(page.locator(".output img").first).to_have_css("border-top-width", "0px")
        expect(page.locator(".nbgrader_cell math")).to_be_visible()
        expect(page.locator("input#test_run_kmeans")).to_have_attribute("placeholder", "3")
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.locator("input#three_for_four").fill("1.5")
            page.keyboard.press("Tab")
        assert errors == []
        # The score survives Formgrader's own Autograde button.
        page.goto(f"{url}formgrader/manage_submissions/blobs")
        expect(page.locator("td.student-name")).to_have_text("ann,")
        with page.expect_response(lambda response: response.url.endswith("/autograde")) as reply:
            page.locator("td.autograde a").click()
        assert reply.value.json()["success"]
    run_cli("report", course.root, "blobs")
    row = read_grades(course)["ann"]
    assert (row["three_for_four"], row["score"], row["status"]) == ("1.5", "19.5", "graded")
    with open_offline_page(browser) as page:
        page.goto((course.get_directory("feedback", "blobs", "ann") / "blobs.html").as_uri())
        expect(page.locator("#three_for_four math")).to_be_visible()
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) > 1 and all(widths)  # The student's chart and the handout's.
        assert page.blocked == []
