"""Inspect a student's source and bytecode for evidence that results do not contain."""

import dis
import inspect
import linecache
import traceback
from collections.abc import Sequence
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any, TypedDict

SHAPE_ONLY_NAMES = ("len", "shape", "dtype", "zeros_like", "empty_like")


class ParameterUsage(TypedDict, total=False):
    """What the bytecode of a function shows about its parameters."""

    unused_parameters: list[int]
    """The indices of the parameters that are never read."""
    read_in_loop: list[str]
    """For each parameter, the line on which a loop reads it without assigning it, or ""."""


def get_globals(function: Any) -> dict[str, Any]:
    """Return the globals of the notebook or module that defines `function`."""
    return getattr(inspect.unwrap(function), "__globals__", {})


def find_failing_line(error: BaseException, function: Any) -> str:
    """Return the innermost line of the traceback of `error` that is in the student's code."""
    student_lines = _list_student_lines(error, function)
    return _format_line(student_lines[-1][0].f_code, student_lines[-1][1]) if student_lines else ""


def find_infinite_loop(
    error: BaseException, function: Any, halfway_frames: Sequence[FrameType]
) -> str:
    """Return the line of the loop that timed out, and not of a helper that it was calling."""
    stuck = [
        (frame, line)
        for frame, line in _list_student_lines(error, function)
        if frame in halfway_frames
    ]
    if not stuck:
        return find_failing_line(error, function)
    frame, line = stuck[-1]
    return _format_line(frame.f_code, _find_outer_loop(frame.f_code, line))


def _list_student_lines(error: BaseException, function: Any) -> list[tuple[FrameType, int]]:
    function_globals = get_globals(function)
    lines = traceback.walk_tb(error.__traceback__)
    return [(frame, line) for frame, line in lines if frame.f_globals is function_globals and line]


def _find_outer_loop(code: CodeType, line: int) -> int:
    """Return the first line number of the outermost loop that contains `line`."""
    found, depth = line, float("inf")
    for number in range(line, code.co_firstlineno, -1):
        text = linecache.getline(code.co_filename, number)
        statement = text.lstrip()
        indent = len(text) - len(statement)
        if statement and not statement.startswith("#") and indent < depth:
            depth = indent
            if statement.startswith(("while", "for ")):
                found = number
    return found


def _format_line(code: CodeType, line: int) -> str:
    location = f"line {line}, in {code.co_name}"
    text = linecache.getline(code.co_filename, line).strip()
    return f"{location}: {text}" if text else location


def find_student_callees(function: Any) -> dict[str, Any]:
    """Return the student's other functions that `function` references, by name."""
    function_globals = get_globals(function)
    mentioned = function.__code__.co_names if inspect.isfunction(function) else ()
    others = {
        name: function_globals.get(name)
        for name in mentioned
        if function_globals.get(name) is not function
    }
    return {name: other for name, other in others.items() if get_globals(other) is function_globals}


def analyze_parameters(function: Any) -> ParameterUsage:
    """Return how `function` uses its parameters, or nothing if it has no bytecode."""
    return _analyze_code(function.__code__) if inspect.isfunction(function) else {}


@lru_cache(maxsize=16)
def _analyze_code(code: CodeType) -> ParameterUsage:
    instructions = list(dis.get_instructions(code))
    parameters = code.co_varnames[: code.co_argcount]
    read = {
        name
        for instruction in instructions
        for name in _get_operand_names(instruction, "LOAD_FAST")
    } | set(code.co_cellvars)
    return {
        "unused_parameters": [i for i, name in enumerate(parameters) if name not in read],
        "read_in_loop": [_find_read_in_loop(code, instructions, name) for name in parameters],
    }


def _find_read_in_loop(code: CodeType, instructions: list[dis.Instruction], name: str) -> str:
    """Return the line on which a loop reads the variable `name` that it never assigns."""
    loops = [
        range(instruction.argval, instruction.offset)
        for instruction in instructions
        if "BACKWARD" in instruction.opname
    ]
    inside = [
        instruction
        for instruction in instructions
        if any(instruction.offset in loop for loop in loops)
    ]
    if any(name in _get_operand_names(instruction, "STORE_") for instruction in inside):
        return ""
    for i, instruction in enumerate(inside):
        neighbours = [other.argval for other in inside[max(i - 2, 0) : i + 2]]
        size_only = any(neighbour in SHAPE_ONLY_NAMES for neighbour in neighbours)
        if (
            name in _get_operand_names(instruction, "LOAD_")
            and not size_only
            and instruction.positions
        ):
            return _format_line(code, instruction.positions.lineno or 0)
    return ""


def _get_operand_names(instruction: dis.Instruction, opname: str) -> tuple[Any, ...]:
    """Return the one or two variables of `instruction`, if its name contains `opname`."""
    if opname not in instruction.opname:
        return ()
    return instruction.argval if isinstance(instruction.argval, tuple) else (instruction.argval,)
