"""Bundle ES modules into one, which loads offline and without a build step."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

RELATIVE_IMPORT = re.compile(r'^(import\s[^;]*?)"(\.[^"]+)"', re.MULTILINE)


def bundle_modules(entry: Path, generated: Mapping[Path, str] | None = None) -> str:
    """Return a module that runs `entry` and has the same default export.

    The result is safe inside a `<script>` element. Each module keeps its own scope.

    Args:
        entry: The path of a module. Its imports must be static, relative and acyclic.
        generated: The sources of modules that have no file, by absolute path.
    """
    sources: list[str] = []
    indices: dict[Path, int] = {}

    def add_module(path: Path) -> int:
        def link_import(match: re.Match[str]) -> str:
            return f'{match[1]}"module:{add_module((path.parent / match[2]).resolve())}"'

        if path not in indices:
            if generated and path in generated:
                source = generated[path]
            else:
                source = RELATIVE_IMPORT.sub(link_import, path.read_text(encoding="utf-8"))
            indices[path] = len(sources)
            sources.append(source)
        return indices[path]

    add_module(entry.resolve())
    linker = Path(__file__).with_name("linker.js").read_text(encoding="utf-8")
    literal = json.dumps(sources).replace("<", "\\u003c")
    return f"{linker}\nexport default (await importModules({literal})).default;\n"
