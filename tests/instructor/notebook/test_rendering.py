"""Every word and image of an answer or a comment survives rendering, and no script does."""

import base64
import random

import pytest
from bs4 import BeautifulSoup

from kmeans_lab.instructor.notebook.rendering import render_code, render_comment, render_markdown

IMAGE_TYPES = ["png", "jpeg", "gif", "webp", "bmp", "svg+xml"]


def parse_html(markup):
    return BeautifulSoup(str(markup), "html.parser")


def extract_text(markup):
    return " ".join(parse_html(markup).get_text().split())


@pytest.mark.parametrize(
    "text",
    [
        "Ten lots cost $100,000, about 25% of the total, so rides cost more than the $10,000 lot.",
        "Between $5-$10.",
        "Either 5$ or 6$.",
        "It merges if a<b and c>d, or if a<b.",
        "The cost is a<b>c for List<int>.",
        "<script>alert(1)</script> and <style>p {}</style> <!-- a note -->",
        "<textarea>one <title>two",
        "The cost is 2*x*y + a**2 + b**2.",
        "[1]: Lloyd",
        "<img src=chart.png alt=chart>",
    ],
)
def test_render_markdown_preserves_literal_text(text):
    assert extract_text(render_markdown(text)) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"$\text{if K<b then it merges}$ always", "if K<b then it merges always"),
        ("$50% + x$", "50%+x"),
        ("$$a<b$$", "a<b"),
        (r"\begin{equation}a=b\end{equation}", "a=b"),
    ],
)
def test_render_markdown_preserves_formula_content(text, expected):
    markup = render_markdown(text)
    assert parse_html(markup).math is not None
    assert expected in extract_text(markup)


def test_render_markdown_displays_invalid_formula_as_code():
    assert parse_html(render_markdown("$a} + b$")).code.text == "a} + b"


def test_render_markdown_applies_allowed_tags_and_emphasis():
    document = parse_html(render_markdown("one<br>two <sub>3</sub> *four* **five**"))
    assert [tag.name for tag in document.p.find_all()] == ["br", "sub", "em", "strong"]


def test_render_markdown_preserves_excess_table_cells():
    assert parse_html(render_markdown("| a | b |\n|---|---|\n| 1 | 2 |")).td.text == "1"
    assert "last" in extract_text(render_markdown("| a | b |\n|---|---|\n| |x| | last |"))


@pytest.mark.parametrize("template", ["![image.png]({})", '<img src="{}" width="50">'])
def test_render_markdown_preserves_large_inline_image_and_following_text(template):
    uri = "data:image/png;base64," + base64.b64encode(random.Random(0).randbytes(90_000)).decode()
    document = parse_html(render_markdown(template.format(uri) + "\n\nThe answer."))
    assert document.img["src"] == uri
    assert document.get_text().strip() == "The answer."


@pytest.mark.parametrize("image_type", IMAGE_TYPES)
def test_render_markdown_embeds_attachment(image_type):
    attachments = {"my image": {f"image/{image_type}": "AAAA"}}
    document = parse_html(render_markdown("![](attachment:my%20image)", attachments))
    assert document.img["src"] == f"data:image/{image_type};base64,AAAA"


def test_render_markdown_reports_missing_image():
    markup = render_markdown("![my chart](chart.png)")
    assert parse_html(markup).img is None
    assert "my chart chart.png" in extract_text(markup)


@pytest.mark.parametrize("is_instructor_text", [False, True])
def test_render_markdown_removes_executable_content(is_instructor_text):
    text = (
        '<b onclick="f()">a</b> [b](javascript:f()) [c](data:text/html,x) <script>f()</script> '
        r'<img src="x" onerror="f()"> $\text{<script>f()</script>}$'
    )
    tags = parse_html(render_markdown(text, None, is_instructor_text)).find_all()
    assert "script" not in {tag.name for tag in tags}
    assert not {name for tag in tags for name in tag.attrs} & {"onclick", "onerror", "href", "src"}


def test_render_comment_preserves_markdown_characters():
    comment = "2*x*y … $5 or $6; __init__ <b>"
    assert extract_text(render_comment(comment)) == comment


def test_render_comment_renders_formulas_code_and_line_breaks():
    document = parse_html(render_comment("Use $x^2$\nand `argmin` **once**."))
    assert document.math and document.br and document.strong and document.code.text == "argmin"


def test_render_code_preserves_end_of_long_source():
    assert extract_text(render_code("x = 1\n" * 20_000 + "last<1")).endswith("last<1")
