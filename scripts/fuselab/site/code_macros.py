"""Macros that show code: the snippets' own files, their SASS, and what torch.compile made."""

import ast
import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from html import escape
from pathlib import Path

from markdown import Markdown

from fuselab.compiling.sass import global_access
from fuselab.errors import FuseLabError
from fuselab.provenance import why_skipped
from fuselab.records import Measurement
from fuselab.site.keys import Key, variant_of
from fuselab.site.page import PageContext, not_measured
from fuselab.units import STALE_MARK

_LANGUAGES = {".py": "python", ".cu": "cuda", ".h": "cpp", ".yml": "yaml", ".json": "json"}
# Names and spaces have no colour of their own, and their tags would be a fifth of a page.
_UNCOLOURED = re.compile(r'<span class="[nw]">([^<]*)</span>')


@cache
def _markdown() -> Markdown:
    return Markdown(extensions=["pymdownx.highlight", "pymdownx.superfences"])


@lru_cache(maxsize=1024)
def highlighted(text: str, language: str, title: str = "", marked: tuple[int, ...] = ()) -> str:
    """A code block, as Markdown would make it. `marked` are lines to highlight, from 1."""
    options = f' title="{escape(title)}"' if title else ""
    options += f' hl_lines="{" ".join(map(str, marked))}"' if marked else ""
    fence = "`" * 9
    html = _markdown().reset().convert(f"{fence}{language}{options}\n{text}\n{fence}")
    return _UNCOLOURED.sub(r"\1", html)


@dataclass
class CodeMacros:
    page: PageContext

    def code(
        self,
        path: str,
        only: str | Sequence[str] = (),
        changed_from: str | None = None,
        highlight: str | Sequence[str] = (),
        title: str | None = None,
    ) -> str:
        """A file under snippets/, or `only` the functions and constants named."""
        lines = self._lines(path, _as_list(only))
        marked = set()
        if changed_from:
            before = self._lines(changed_from, [])
            for kind, _, _, first, last in difflib.SequenceMatcher(
                None, before, lines
            ).get_opcodes():
                if kind != "equal":
                    marked |= {
                        n
                        for n in range(first, last)
                        if lines[n].strip()[:3] not in ('"""', "", "// ")
                    }
        for text in _as_list(highlight):
            if not (found := {n for n, line in enumerate(lines) if text in line}):
                raise FuseLabError(f"no line shown of snippets/{path} has the text {text!r}")
            marked |= found
        language = _LANGUAGES.get(Path(path).suffix, "text")
        numbers = tuple(n + 1 for n in sorted(marked))
        html = highlighted("\n".join(lines), language, title or f"snippets/{path}", numbers)
        return self.page.block(html)

    def sass(
        self,
        variant: Key,
        accesses_only: bool = False,
        also: str | Sequence[str] = (),
        first: int | None = None,
    ) -> str:
        """A variant's machine code, with its global loads and stores marked.

        `also` keeps the lines with those texts beside the accesses, and `first` only so many lines.
        """
        if first is not None and first < 1:
            raise FuseLabError("sass() takes a `first` of 1 or more")

        def on(gpu: str) -> str:
            found, mark = self._measurement(variant, gpu)
            blocks = []
            for kernel in (k for k in found.kernels if k.sass) if found else ():
                lines = [(line, global_access(line)) for line in kernel.sass]
                kept = [
                    (line, access)
                    for line, access in lines
                    if access or not accesses_only or any(t in line for t in _as_list(also))
                ][:first]
                text = "\n".join(f"{(a or '').upper():<5} │ {line}" for line, a in kept)
                marked = () if accesses_only else tuple(n for n, (_, a) in enumerate(kept, 1) if a)
                part = f"{len(kept)} of its " if len(kept) < len(lines) else ""
                title = f"The SASS of {kernel.name}(){mark}: {part}{len(lines)} lines"
                blocks.append(highlighted(text, "text", title, marked))
            listing = "".join(blocks) or self._absent("SASS", variant, gpu)
            return f'<div class="listing">{listing}</div>'

        return self.page.block_for_each_gpu(on)

    def generated(self, variant: Key, part: str = "kernels") -> str:
        """What torch.compile generated: its "kernels", or the "calls" that it makes."""
        if part not in ("kernels", "calls"):
            raise FuseLabError(f'generated() shows "kernels" or "calls", not {part!r}')

        def on(gpu: str) -> str:
            found, mark = self._measurement(variant, gpu)
            if not (found and found.generated_code):
                return self._absent("Generated code", variant, gpu)
            text = ("\n\n" if part == "kernels" else "\n").join(getattr(found.generated_code, part))
            block = highlighted(text, "python", f"The {part} that torch.compile generated{mark}")
            return f'<div class="listing">{block}</div>'

        return self.page.block_for_each_gpu(on)

    def _measurement(self, variant: Key, gpu: str) -> tuple[Measurement | None, str]:
        lesson, case, name = variant_of(self.page.results, variant)
        found = self.page.results.measurement(gpu, lesson, case, name)
        return found, STALE_MARK if found and name in self.page.results.changed(gpu, lesson) else ""

    def _absent(self, what: str, variant: Key, gpu: str) -> str:
        lesson, _, name = variant_of(self.page.results, variant)
        return not_measured(what, why_skipped(self.page.results, gpu, lesson, name))

    def _lines(self, path: str, only: list[str]) -> list[str]:
        text = self.page.snippet(path)
        lines = text.rstrip().splitlines()
        if not only:
            return lines
        if not path.endswith(".py"):
            raise FuseLabError(f"`only` picks names from Python, which snippets/{path} is not")
        try:
            spans, shown = _definitions(text), []
        except SyntaxError as error:
            raise FuseLabError(f"snippets/{path}, line {error.lineno}: {error.msg}") from error
        for name in only:
            if name not in spans:
                raise FuseLabError(f"snippets/{path} has no {name!r}; it has {', '.join(spans)}")
            shown += ["", *lines[spans[name]]]
        return shown[1:]


@lru_cache(maxsize=256)
def _definitions(text: str) -> dict[str, slice]:
    spans = {}
    for node in ast.parse(text).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            first = min(
                part.lineno for part in (node, *node.decorator_list) if hasattr(part, "lineno")
            )
            spans[node.name] = slice(first - 1, node.end_lineno)
        elif isinstance(node, ast.Assign):
            for name in (n for n in ast.walk(node.targets[0]) if isinstance(n, ast.Name)):
                spans[name.id] = slice(node.lineno - 1, node.end_lineno)
    return spans


def _as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
