"""Applies a mutant to a module that is already imported."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from types import CodeType, FunctionType

Patch = list[tuple[FunctionType, CodeType]]


def list_code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from list_code_objects(constant)


def get_code_key(code: CodeType) -> tuple[str, int]:
    return code.co_name, code.co_firstlineno


class SourceModule:
    """The unmutated source of a file, and the existing functions that it defines."""

    def __init__(self, path: str, source: bytes, functions: list[FunctionType]) -> None:
        self.path = path
        self.lines = source.splitlines()
        self.functions = functions
        self.statements = [
            node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)
        ]
        self.code_objects = self.compile_source(source)

    def compile_source(self, source: bytes) -> set[CodeType]:
        code = compile(source, self.path, "exec", dont_inherit=True)
        return set(list_code_objects(code))

    def find_mutated_lines(self, mutant: bytes) -> range | None:
        """Returns the lines of the innermost statement that contains every edit."""
        mutant_lines = mutant.splitlines()
        pairs = enumerate(zip(self.lines, mutant_lines), start=1)
        edited_lines = [line for line, (old, new) in pairs if old != new]
        if not edited_lines or len(mutant_lines) != len(self.lines):
            return None
        # `ast.walk` lists a statement before the statements that it contains.
        for node in reversed(self.statements):
            end_line = node.end_lineno or node.lineno
            if node.lineno <= edited_lines[0] and edited_lines[-1] <= end_line:
                # A signature executes at the definition, and a body at each call.
                if (
                    isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
                    and node.body[0].lineno <= edited_lines[0]
                ):
                    return range(node.body[0].lineno, end_line + 1)
                return range(node.lineno, end_line + 1)
        return None

    def build_patch(self, mutant: bytes) -> Patch | None:
        """Returns the new code of each function, or `None` if it needs an import."""
        try:
            mutant_code_objects = self.compile_source(mutant)
        except (SyntaxError, ValueError):
            return None
        added = mutant_code_objects - self.code_objects
        removed = self.code_objects - mutant_code_objects
        removed_keys = {get_code_key(code) for code in removed}
        patch = []
        for function in self.functions:
            old_code = function.__code__
            key = get_code_key(old_code)
            if key not in removed_keys:
                continue
            candidates = [code for code in added if get_code_key(code) == key]
            # An import hook or a decorator may have rewritten `old_code`.
            if old_code not in removed or len(candidates) != 1:
                return None
            [new_code] = candidates
            if new_code.co_freevars != old_code.co_freevars:
                return None
            if new_code.co_flags != old_code.co_flags:
                return None
            patch.append((function, new_code))
        return patch
