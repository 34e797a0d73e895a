"""Render notebook text as HTML that needs no script or network, and can contain no script.

No text is dropped: markup that cannot be rendered is shown as it was typed.
"""

import base64
import html
import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from html.parser import HTMLParser
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

import nh3
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from kmeans_lab.instructor.checksums import compute_checksum

MATHML_TAGS = set(
    """math mrow mi mn mo ms mtext mspace mfrac msqrt mroot mstyle mpadded mphantom menclose
    msub msup msubsup munder mover munderover mtable mtr mtd""".split()  # noqa: SIM905
)
MATHML_ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent", "width"),
}
HTML_TAGS = nh3.ALLOWED_TAGS | {"font", "tfoot"}
VOID_TAGS = {"br", "hr", "wbr", "col"}
IMAGE_URI = re.compile(r"data:image/(png|jpe?g|gif|webp|bmp|svg\+xml)[;,]", re.IGNORECASE)
MAX_HIGHLIGHTED_LENGTH = 100_000
LEXER, FORMATTER = PythonLexer(), HtmlFormatter()
CODE_STYLE = Markup(FORMATTER.get_style_defs(".highlight"))


def render_markdown(
    text: str, attachments: Mapping[str, Any] | None = None, is_instructor_text: bool = False
) -> Markup:
    r"""Render Markdown with formulas, images and harmless HTML tags.

    >>> render_markdown("<b>$5</b> or $6 if a<b")
    Markup('<p><b>$5</b> or $6 if a&lt;b</p>\n')

    Args:
        text: The source of a Markdown cell.
        attachments: The cell's attachments, as base64 data by name and MIME type.
        is_instructor_text: Whether to hide what JupyterLab hides, such as HTML comments.
    """
    parser = _get_markdown_parser(is_instructor_text)
    context = {"attachments": attachments or {}, "closed_tags": _find_closed_tags(text)}
    return _sanitize_html(parser.render(text, context))


@lru_cache(maxsize=256)
def render_instructor_markdown(text: str) -> Markup:
    """Render the assignment's own `text`, which is the same for the whole class."""
    return render_markdown(text, is_instructor_text=True)


def render_comment(text: str) -> Markup:
    r"""Render a grader's Markdown `text`, with its line breaks and with HTML tags as text.

    >>> render_comment("2*x*y in __init__")
    Markup('<p>2*x*y in __init__</p>\n')
    """
    return _sanitize_html(_get_comment_parser().render(text))


@lru_cache(maxsize=1024)
def render_code(source: str) -> Markup:
    """Render Python `source`, with syntax highlighting unless it is very long."""
    if len(source) > MAX_HIGHLIGHTED_LENGTH:
        return Markup("<pre>{}</pre>").format(source)
    return Markup(highlight(source, LEXER, FORMATTER))


def render_cell_source(cell: Mapping[str, Any], is_instructor_text: bool = False) -> Markup:
    """Render the source of `cell`. See `render_markdown` for `is_instructor_text`."""
    if cell["cell_type"] == "code":
        return render_code(cell["source"])
    if is_instructor_text and not cell.get("attachments"):
        return render_instructor_markdown(cell["source"])
    return render_markdown(cell["source"], cell.get("attachments"), is_instructor_text)


def render_cell_outputs(cell: Mapping[str, Any]) -> Markup:
    """Render the outputs of an autograded `cell`, which the autograder has already sanitized."""
    parts = []
    for output in cell.get("outputs", []):
        if "traceback" in output:
            parts.append(
                Markup('<pre class="error">{}</pre>').format("\n".join(output["traceback"]))
            )
            continue
        for mime_type, lines in output.get("data", {"text/plain": output.get("text", "")}).items():
            value = "".join(lines)
            if mime_type.startswith("image/"):
                image = Markup('<img alt="A chart" src="data:{};base64,{}">')
                parts.append(image.format(mime_type, value))
            elif mime_type == "text/html":
                parts.append(Markup(value))
            else:
                parts.append(Markup("<pre>{}</pre>").format(value))
    return Markup().join(parts)


def compute_script_hash(script: str) -> str:
    """Return the expression by which a Content Security Policy allows the inline `script`."""
    return f"sha256-{base64.b64encode(bytes.fromhex(compute_checksum(script))).decode()}"


def escape_markdown(text: str) -> str:
    r"""Return one line of Markdown that displays `text` literally, in a table or a heading too.

    >>> print(escape_markdown("a_b | 2*x in __init__"))
    a_b \| 2\*x in \_\_init\_\_
    """
    text = re.sub(r"[\\`*<\[|$&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return " ".join(text.split())


@cache
def _get_markdown_parser(is_instructor_text: bool) -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": True, "inline_definitions": not is_instructor_text})
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # nh3 filters URLs.
    _enable_formulas(parser)
    parser.use(
        amsmath_plugin, renderer=lambda latex: _render_formula(latex, {"display_mode": True})
    )
    parser.block.ruler.at("table", _parse_lossless_table, {"alt": ["paragraph", "reference"]})
    parser.core.ruler.push("code_punctuation", _restore_code_punctuation)
    parser.add_render_rule("image", _render_image_token)
    if not is_instructor_text:
        parser.disable("html_block")  # Each tag is then a token of its own.
        parser.add_render_rule("html_inline", _render_tag_token)
        parser.add_render_rule("definition", _render_definition_token)
    return parser


@cache
def _get_comment_parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"breaks": True}).disable(["image", "reference", "table"])
    _enable_formulas(parser)
    parser.core.ruler.push("code_punctuation", _restore_code_punctuation)
    return parser


def _enable_formulas(parser: MarkdownIt) -> None:
    """Use Pandoc's rule: no space inside the dollar signs, and no digit outside them."""
    parser.use(
        dollarmath_plugin,
        allow_labels=False,
        allow_space=False,
        allow_digits=False,
        allow_blank_lines=False,
        double_inline=True,
        renderer=_render_formula,
    )


def _render_formula(latex: str, options: Mapping[str, Any]) -> str:
    display = "block" if options["display_mode"] else "inline"
    literal = f"<code>{html.escape(latex)}</code>"
    if len(re.findall(r"(?<!\\)\{", latex)) != len(re.findall(r"(?<!\\)\}", latex)):
        return literal
    try:
        # An unescaped percent sign would comment out the rest of the line.
        root = convert_to_element(re.sub(r"(?<!\\)%", r"\\%", latex), display=display)
    except Exception:  # The converter's errors have no common base class.
        return literal
    # The converter's own serializer does not escape "<". Its text nodes hold character references.
    for element in root.iter():
        element.text = html.unescape(element.text or "")
    return ElementTree.tostring(root, encoding="unicode", short_empty_elements=False)


def _parse_lossless_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a table unless a row has more cells than the header, which the table would drop."""
    if not table(state, start, end, True):
        return False
    cell_counts = []
    for index in range(start, end):
        if state.isEmpty(index):
            break
        line = state.src[state.bMarks[index] : state.eMarks[index]]
        cell_counts.append(len(escapedSplit(line.strip().removeprefix("|").removesuffix("|"))))
    return max(cell_counts) == cell_counts[0] and table(state, start, end, silent)


def _restore_code_punctuation(state: Any) -> None:
    """Turn emphasis back into text where it is code: a product (2*x*y) or a name (__init__)."""
    for block in state.tokens:
        tokens = [token for token in block.children or [] if token.type != "text" or token.content]
        texts = ["", *(token.content if token.type == "text" else "" for token in tokens), ""]
        is_code_stack = []
        for token, previous_text, next_text in zip(tokens, texts, texts[2:], strict=False):
            is_code = False
            if token.type in ("em_open", "strong_open"):
                is_product = re.fullmatch(r"[A-Za-z0-9)\]]", previous_text[-1:]) is not None
                is_code = is_product or (token.markup == "__" and next_text.isidentifier())
                is_code_stack.append(is_code)
            elif token.type in ("em_close", "strong_close"):
                is_code = is_code_stack.pop()
            if is_code:
                token.type, token.content = "text", token.markup


def _render_image_token(
    _renderer: Any, tokens: Sequence[Token], index: int, _options: Any, context: Any
) -> str:
    url, description = str(tokens[index].attrs["src"]), tokens[index].content
    return _render_image(url, description, context["attachments"]) or html.escape(
        f"[a picture that is not in the notebook: {description} {url}]"
    )


def _render_image(url: str, description: str, attachments: Mapping[str, Any]) -> str:
    """Return an img element, or "" if the notebook does not contain the image at `url`."""
    name = url.removeprefix("attachment:")
    for mime_type, data in (attachments.get(name) or attachments.get(unquote(name), {})).items():
        if mime_type.startswith("image/"):
            url = f"data:{mime_type};base64,{''.join(data)}"
    if not IMAGE_URI.match(url):
        return ""
    return f'<img alt="{html.escape(description)}" src="{html.escape(url)}">'


class _TagParser(HTMLParser):
    """Parses one start tag or end tag. `name` stays empty for anything else."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.name = ""
        self.attributes: dict[str, str | None] = {}
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.name, self.attributes = tag, dict(attrs)

    def handle_endtag(self, tag: str) -> None:
        self.name = tag


def _find_closed_tags(text: str) -> set[str]:
    return {name.lower() for name in re.findall(r"</(\w+)\s*>", text)}


def _render_tag_token(
    _renderer: Any, tokens: Sequence[Token], index: int, _options: Any, context: Any
) -> str:
    """Keep a harmless tag. Escape any other, and comparisons such as `a<b and c>d`."""
    source = tokens[index].content
    tag = _TagParser(source)
    if tag.name == "img" and (url := tag.attributes.get("src")):
        image = _render_image(url, tag.attributes.get("alt") or "", context["attachments"])
        return image or html.escape(source)
    is_complete = tag.name in VOID_TAGS or tag.name in context["closed_tags"]
    if tag.name in HTML_TAGS and is_complete and None not in tag.attributes.values():
        return source
    return html.escape(source)


def _render_definition_token(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Show a link reference definition, since a footnote such as `[1]: Lloyd` parses as one."""
    definition = tokens[index].meta
    if IMAGE_URI.match(definition["url"]):
        return ""
    text = f"[{definition['label']}]: {unquote(definition['url'])} {definition['title']}"
    return f"<p>{html.escape(text.strip())}</p>\n"


def _filter_attribute(tag: str, attribute: str, value: str) -> str | None:
    """Allow data URIs in images only, and nothing else in an image."""
    if (tag, attribute) == ("img", "src"):
        return value if IMAGE_URI.match(value) else None
    if attribute in ("href", "cite"):
        return value if value.lower().startswith(("http:", "https:", "mailto:", "#")) else None
    return value


def _sanitize_html(source: str) -> Markup:
    return Markup(
        nh3.clean(
            source,
            tags=HTML_TAGS | MATHML_TAGS,
            attributes=nh3.ALLOWED_ATTRIBUTES | dict.fromkeys(MATHML_TAGS, MATHML_ATTRIBUTES),
            attribute_filter=_filter_attribute,
            url_schemes={"http", "https", "mailto", "data"},
        )
    )
