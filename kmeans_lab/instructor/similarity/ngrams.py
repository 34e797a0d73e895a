"""Split code and prose into n-grams that are robust to renaming, comments and rewording."""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from kmeans_lab.instructor.notebook.syntax import parse_cell

CODE_NGRAM_LENGTH, PROSE_NGRAM_LENGTHS = 4, (2, 3)
"""How many tokens or words make an n-gram."""
MAX_TEXT_LENGTH = 20_000
STEM_LENGTH = 5
"""Words are compared by their first letters, so that "merged" is "merges"."""
FORMULA_PATTERN = re.compile(r"\$\$.*?\$\$|(?<!\\)\$[^$\n]*\$", re.DOTALL)
BUILTIN_NAMES = set(dir(builtins))


@dataclass(frozen=True)
class Passage:
    """The text of one cell."""

    grade_id: str
    text: str
    is_code: bool


@dataclass(frozen=True)
class Document:
    """One submission's cells, and the n-grams in them."""

    passages: list[Passage]
    code: set[str]
    prose: set[str]


Token = tuple[str, int]
"""A token's text and position: its line number in code, or its character offset in prose."""
Ngram = tuple[str, tuple[int, ...]]
"""An n-gram's text, and the positions of its tokens."""


def build_document(passages: list[Passage], excluded: Document | None = None) -> Document:
    """Collect the n-grams of `passages`, except those of the `excluded` document."""
    code: set[str] = set()
    prose: set[str] = set()
    for passage in passages:
        ngrams = code if passage.is_code else prose
        ngrams.update(text for text, _ in extract_ngrams(passage))
    if excluded:
        code -= excluded.code
        prose -= excluded.prose
    return Document(passages, code, prose)


@lru_cache(maxsize=2048)
def extract_ngrams(passage: Passage) -> list[Ngram]:
    """Return the n-grams of one cell.

    >>> first = Passage("", "total = rows.sum(axis=1)  # Add up.", is_code=True)
    >>> second = Passage("", "s = A.sum( axis = 1 )", is_code=True)
    >>> extract_ngrams(first) == extract_ngrams(second)
    True
    """
    text = passage.text[:MAX_TEXT_LENGTH]
    if passage.is_code:
        return list(_generate_ngrams(list(_tokenize_code(text)), CODE_NGRAM_LENGTH))
    words = _tokenize_prose(text)
    return [ngram for length in PROSE_NGRAM_LENGTHS for ngram in _generate_ngrams(words, length)]


def _generate_ngrams(tokens: list[Token], length: int) -> Iterator[Ngram]:
    for start in range(len(tokens) - length + 1):
        labels, positions = zip(*tokens[start : start + length], strict=True)
        yield " ".join(labels), positions


def _tokenize_prose(text: str) -> list[Token]:
    """Return word stems. Formulas are omitted, since correct ones are all alike."""
    text = FORMULA_PATTERN.sub(lambda formula: " " * len(formula[0]), text)
    return [(word[0].casefold()[:STEM_LENGTH], word.start()) for word in re.finditer(r"\w+", text)]


def _tokenize_code(code: str) -> Iterator[Token]:
    """Walk the syntax tree, which has no comments, spacing or needless brackets."""
    pending: list[tuple[ast.AST, int]] = [(node, 1) for node in reversed(parse_cell(code))]
    while pending:
        node, line = pending.pop()
        if _is_ignored_node(node):
            continue
        line = getattr(node, "lineno", line)
        yield _normalize_node(node), line
        if _is_literal_sequence(node):
            continue
        children = list(ast.iter_child_nodes(node))
        type_hint = getattr(node, "returns", None) or getattr(node, "annotation", None)
        pending += [(child, line) for child in reversed(children) if child is not type_hint]


def _is_ignored_node(node: ast.AST) -> bool:
    """Return whether `node` has no effect on the logic: a docstring, print or import."""
    match node:
        case ast.Expr(value=ast.Constant() | ast.Name() | ast.Call(func=ast.Name(id="print"))):
            return True
    return isinstance(node, ast.expr_context | ast.arguments | ast.Import | ast.ImportFrom)


def _is_literal_sequence(node: ast.AST) -> bool:
    """Return whether `node` is a sequence of literals, which all correct answers share."""
    is_sequence = isinstance(node, ast.List | ast.Tuple)
    return is_sequence and not any(isinstance(part, ast.Name) for part in ast.walk(node))


def _normalize_node(node: ast.AST) -> str:
    """Return the token for `node`, which keeps library names and omits variable names."""
    match node:
        case ast.Attribute(attr=name):
            return f".{name}"
        case ast.keyword(arg=name):
            return f"{name}="
        case ast.Constant(value=str(text)):
            return repr(text)
        case ast.Constant(value=int(number)) if abs(number) < 1e18:
            return repr(number)
        case ast.Constant(value=float(fraction)):
            return repr(fraction)
        case ast.Name(id=name) if name in BUILTIN_NAMES:
            return name
        case ast.AnnAssign():
            return "Assign"
    return type(node).__name__
