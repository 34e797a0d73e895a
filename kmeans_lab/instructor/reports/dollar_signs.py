"""Keep Jupyter from typesetting the text between two prices as a formula."""

import re

from markdown_it import MarkdownIt

# The backslash hides the sign from the Markdown renderer. MathJax then pairs the signs of the
# rendered text, but never across an element's boundary.
LITERAL_DOLLAR_SIGN = r"<span>\$</span>"
INLINE_TOKEN = re.compile(
    r"""
    (?P<sign>\\{1,2}\$)                           # An escaped sign.
    | \\.
    | (?P<ticks>`+) [^`]* (?P=ticks)              # Code.
    | </?[A-Za-z][^<>\n]*> | \]\([^)\s]*\) | https?://\S+
    | \$\$ .+? \$\$
    | (?<!\d) \$ (?!\s) (?:\\.|[^\\$])+ (?<!\s) \$ (?!\d)  # A formula, by Pandoc's rule.
    | (?P<bare_sign>\$)
    """,
    re.VERBOSE | re.DOTALL,
)


def escape_dollar_signs(source: str) -> str:
    r"""Return the Markdown `source`, with each dollar sign that delimits no formula as a literal.

    >>> print(escape_dollar_signs("$5 for $x^2$ and `$y`"))
    <span>\$</span>5 for $x^2$ and `$y`
    """
    if "$" not in source:
        return source
    lines = re.split(r"(?<=\n)", re.sub(r"\r\n?", "\n", source))
    for token in reversed(MarkdownIt().disable("inline").parse(source)):
        if token.type == "inline" and token.map:  # Code blocks are not inline tokens.
            start, end = token.map
            lines[start:end] = [INLINE_TOKEN.sub(_replace_token, "".join(lines[start:end]))]
    return "".join(lines)


def _replace_token(match: re.Match[str]) -> str:
    return LITERAL_DOLLAR_SIGN if match["sign"] or match["bare_sign"] else match[0]
