"""Serialize a course's exercise for students. The only code in it is that of its properties."""

import inspect
import json
from collections import Counter
from typing import Any

import numpy as np

from kmeans_lab.checks.distributions import get_cached_outcomes
from kmeans_lab.checks.execution import to_jsonable
from kmeans_lab.checks.models import (
    BASIC,
    Case,
    Exercise,
    Function,
    Mistake,
    Property,
    VariableExercise,
    run_mutant,
)
from kmeans_lab.checks.predicate_source import extract_predicate_source


def serialize_exercise(exercise: Exercise | VariableExercise) -> str:
    """Return JSON with the properties, and the solution's and mutants' results on visible cases."""
    if isinstance(exercise, VariableExercise):
        properties = [_serialize_property(rule, []) for rule in exercise.properties]
        return json.dumps({"name": exercise.name, "properties": properties})
    cases = exercise.get_cases()
    functions = _list_functions(exercise)
    mistakes = [
        {
            "name": mistake.name,
            "hint": mistake.hint,
            "topics": list(mistake.topics),
            "results": [
                [None if exercise.is_random else run_mutant(mutant, case) for case in cases]
                for mutant in mistake.mutants
            ],
        }
        for mistake in exercise.mistakes
    ]
    serialized = {
        "name": exercise.name,
        "parameters": exercise.parameters,
        "may_call": sorted(exercise.may_call),
        "forbid_neighbor_search": exercise.forbid_neighbor_search,
        "forbidden_functions": sorted(exercise.forbidden_functions),
        "compare": exercise.compare,
        "properties": [_serialize_property(rule, functions) for rule in exercise.properties],
        "samples": [get_cached_outcomes(exercise, *key) for key in _list_sample_keys(exercise)],
        "timeout_multiplier": exercise.timeout_multiplier,
        "cases": [[case.topic, *map(_serialize_argument, case.args)] for case in cases],
        "expected": [to_jsonable(exercise.get_expected_value(case)) for case in cases],
        "mistakes": mistakes,
    }
    return json.dumps(serialized)


def deserialize_exercise(text: str) -> Exercise | VariableExercise:
    """Rebuild an exercise from the JSON `text`. Its functions look up the stored results."""
    serialized = json.loads(text)
    properties = [_deserialize_property(**fields) for fields in serialized["properties"]]
    if "cases" not in serialized:
        return VariableExercise(serialized["name"], properties)
    cases = [Case(topic, *map(_deserialize_argument, args)) for topic, *args in serialized["cases"]]
    keys = [json.dumps(args) for _, *args in serialized["cases"]]
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD

    def create_result_lookup(results: list[Any]) -> Function:
        def look_up_result(*args: Any) -> Any:
            args = args[:-1] if exercise.is_random else args
            return results[keys.index(json.dumps([_serialize_argument(arg) for arg in args]))]

        parameters = [inspect.Parameter(name, kind) for name in serialized["parameters"]]
        look_up_result.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return look_up_result

    exercise = Exercise(
        serialized["name"],
        solution=create_result_lookup(serialized["expected"]),
        inputs=lambda rng: cases,
        mistakes=[
            Mistake(
                m["name"], m["hint"], *map(create_result_lookup, m["results"]), topics=m["topics"]
            )
            for m in serialized["mistakes"]
        ],
        may_call=serialized["may_call"],
        forbid_neighbor_search=serialized["forbid_neighbor_search"],
        forbidden_functions=serialized["forbidden_functions"],
        compare=serialized["compare"],
        properties=properties,
        timeout_multiplier=serialized["timeout_multiplier"],
    )
    samples = [Counter[str](counts) for counts in serialized["samples"]]
    exercise.samples.update(zip(_list_sample_keys(exercise), samples, strict=True))
    return exercise


def _list_functions(exercise: Exercise) -> list[Function]:
    return [exercise.solution, *(m for mistake in exercise.mistakes for m in mistake.mutants)]


def _list_sample_keys(exercise: Exercise) -> list[tuple[Function, Case]]:
    """Return each function and visible case whose sample a check of `exercise` can need."""
    return [
        (function, case)
        for function in (_list_functions(exercise) if exercise.is_random else [])
        for case in exercise.get_cases()
        if function is exercise.solution or case.topic == BASIC
    ]


def _serialize_property(rule: Property, secret_functions: list[Function]) -> dict[str, Any]:
    source, constants = extract_predicate_source(rule.predicate, secret_functions)
    return {
        "name": rule.name,
        "hint": rule.hint,
        "predicate_name": rule.predicate.__name__,
        "source": source,
        "constants": _serialize_argument(constants),
    }


def _deserialize_property(
    name: str, hint: str, predicate_name: str, source: str, constants: Any
) -> Property:
    namespace = _deserialize_argument(constants)
    exec(compile(source, f"<property {name}>", "exec"), namespace)
    return Property(name, hint, namespace[predicate_name])


def _serialize_argument(value: Any) -> Any:
    """Convert `value` to JSON-compatible data that preserves its types."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
        return {"dtype": str(value.dtype), "shape": value.shape, "values": value.tolist()}
    if isinstance(value, dict):
        return {"dict": [_serialize_argument(item) for item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": [_serialize_argument(item) for item in value]}
    if isinstance(value, list):
        return [_serialize_argument(item) for item in value]
    if value is None or isinstance(value, bool | int | float | str):
        return value
    raise ValueError(
        f"An input, or a constant that a property reads, holds a {type(value).__name__}. Use "
        "NumPy arrays, numbers and text, or lists, tuples and dictionaries of those."
    )


def _deserialize_argument(value: Any) -> Any:
    match value:
        case {"dtype": dtype, "shape": shape, "values": values}:
            return np.array(values, dtype).reshape(shape)[()]
        case {"dict": items}:
            return dict(map(_deserialize_argument, items))
        case {"tuple": items}:
            return tuple(map(_deserialize_argument, items))
        case list():
            return [_deserialize_argument(item) for item in value]
    return value
