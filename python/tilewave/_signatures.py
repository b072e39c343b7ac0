"""Functions whose names, signatures and help come from the library's descriptions of its steps."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator
from inspect import Parameter, Signature
from typing import Any, NamedTuple

from . import _core

# `typing.get_type_hints` looks here for the names in the annotations.
from ._options import *  # noqa: F403
from ._table import Table as Table

#: The annotation of each kind of argument, in the names of `_options`.
TYPES = {
    "flag": "bool",
    "type": "DType",
    "image": "Source",
    "operand": "Operand",
    "rows": "Rows",
    "name": "str",
    "path": "Path",
}
#: What the library's help, which holds in every interface, leaves unsaid.
ACCEPTED = {
    "type": 'Write u8 and i8 as "uint8" and "int8".',
    "image": 'It may be an array, a file or, in a pipeline, a "@name".',
    "operand": 'An image may be an array, a file or, in a pipeline, a "@name".',
    "rows": "They may also be in a file.",
}
BARE_ARRAYS = "A bare array has no alpha here, and `out` may be an operand."


class Argument(NamedTuple):
    """A parameter of a step. It has several keywords if each of its numbers is given apart."""

    keywords: tuple[str, ...]
    kind: str
    placeholder: str
    help: str
    words: tuple[str, ...]
    fewest: int
    most: int
    is_required: bool
    is_leading: bool
    is_compared: bool
    takes_names: bool
    takes_unit: bool
    is_repeated: bool
    default: Any

    def annotation(self) -> str:
        types = [TYPES[self.kind]] if self.kind in TYPES else []
        if self.kind in ("numbers", "integers"):
            is_whole, has_parts = self.kind == "integers", len(self.keywords) > 1
            if self.fewest <= 1 or has_parts:
                types.append("Integer" if is_whole else "Exact" if self.is_compared else "Number")
            if self.most > 1 and not has_parts:
                types.append("Integers" if is_whole else "Numbers")
        if self.takes_names or self.takes_unit:
            types.append("Positions" if self.takes_names and self.kind == "integers" else "Names")
        if self.is_repeated:
            types.append("Sources")
        if self.words:
            types.append(f"Literal{list(self.words)}")
        if self.default is None and not self.is_required:
            types.append("None")
        return " | ".join(types)

    def describe(self) -> str:
        """With the letters that the help and the formulas have for its numbers."""
        has_letters = self.kind in ("numbers", "integers") and len(self.keywords) == 1
        letters = f" ({self.placeholder})" if has_letters else ""
        return f"{', '.join(self.keywords)}{letters}: {self.help}. {ACCEPTED.get(self.kind, '')}"

    def parameters(self) -> Iterator[Parameter]:
        kind = Parameter.POSITIONAL_OR_KEYWORD if self.is_leading else Parameter.KEYWORD_ONLY
        for place, keyword in enumerate(self.keywords):
            default = self.default[place] if self.default and len(self.keywords) > 1 else self.default
            default = Parameter.empty if self.is_required else default
            yield Parameter(keyword, kind, default=default, annotation=self.annotation())


class Form(NamedTuple):
    """A step as a function, or as a method if its input is "self"."""

    name: str
    aliases: tuple[str, ...]
    input: str
    flattens: bool
    finds_objects: bool
    gives_table: bool
    keeps_plane: bool
    changes_quantity: bool
    summary: str
    details: str
    example: str
    parameters: list[Argument]

    @property
    def is_method(self) -> bool:
        return self.input == "self"

    def signature(self, result: Any) -> Signature:
        array, options = "Array", "Step"
        own = [parameter for argument in self.parameters for parameter in argument.parameters()]
        first = Parameter(self.input, Parameter.POSITIONAL_OR_KEYWORD)
        if not self.is_method:
            if self.gives_table:
                result, array, options = "Table", "Any", "Measuring"
            first = first.replace(annotation=array)
            own.append(Parameter("options", Parameter.VAR_KEYWORD, annotation=f"Unpack[{options}]"))
        return Signature([first, *sorted(own, key=lambda parameter: parameter.kind)], return_annotation=result)

    def help(self) -> str:
        remarks = [self.details, "" if self.input in ("self", "image") else BARE_ARRAYS]
        paragraphs = [f"{self.summary}.", *(textwrap.fill(remark, 110) for remark in remarks if remark)]
        lines = [each.describe() for each in self.parameters]
        if not self.is_method:
            lines.append("options: Those of every image step, which `help(tilewave)` lists.")
        if lines:
            indents: dict[str, Any] = {"initial_indent": " " * 4, "subsequent_indent": " " * 8}
            paragraphs.append("\n".join(["Args:", *(textwrap.fill(line, 110, **indents) for line in lines)]))
        return "\n\n".join([*paragraphs, f"In a recipe: {self.example}"])

    def define(self, body: Callable[[str, tuple[Any, ...], dict[str, Any]], Any], result: Any) -> Callable[..., Any]:
        """A function that hands `body` its name and its arguments. `body` checks them."""
        name = self.name

        def function(*given: Any, **named: Any) -> Any:
            return body(name, given, named)

        function.__name__, function.__qualname__ = name, f"Pipeline.{name}" if self.is_method else name
        function.__module__, function.__doc__ = "tilewave", self.help()
        declare(function, self.signature(result))
        return function


def declare(function: Any, signature: Signature) -> None:
    """Shows `signature` to `help`, `inspect` and `typing.get_type_hints`."""
    function.__signature__ = signature
    types = {each.name: each.annotation for each in signature.parameters.values() if each.annotation is not each.empty}
    function.__annotations__ = {**types, "return": signature.return_annotation}


STEP_FORMS = [
    Form(**{**fields, "parameters": [Argument(**each) for each in fields["parameters"]]})
    for fields in _core.signatures()
]
OBJECT_STEPS = {form.name for form in STEP_FORMS if form.finds_objects}
TABLE_STEPS = {form.name for form in STEP_FORMS if form.gives_table}
