"""Derivation of a command's options from the signatures and docstrings of the public API."""

import inspect
import re
from annotationlib import Format
from collections.abc import Callable, Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Annotated, Any

from cyclopts import Parameter

from bayeszoo.cli.options import COMMAND_LINE_TYPES, Arguments

_SENTENCE_BREAK = re.compile(r"(?<=\.) (?=[A-Z`\"])")


def get_parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Return its parameters, even if an annotation uses a name imported only for type checking."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters


@dataclass(frozen=True)
class OptionsOf:
    """Annotation that expands one parameter of a command into an option per parameter of `source`.

    The command receives a dict of only the options that the user passed, so `source` applies its
    own defaults.

    Attributes
    ----------
    source : callable
        A class or function. Its signature gives each option's name, type and default, and its
        numpydoc Parameters section gives the help.
    include : collection of str
        The parameters to expose. The default is all of them.
    exclude : collection of str
        The parameters that the command supplies itself, such as the data.
    types : dict
        Command-line types, by parameter name, for annotations that cyclopts cannot parse.
    group : str
        The heading under which --help lists the options.
    """

    source: Callable[..., Any]
    _: KW_ONLY
    include: Collection[str] = ()
    exclude: Collection[str] = ()
    types: Mapping[str, Any] = field(default_factory=dict, hash=False)
    group: str = "Parameters"

    def derive_options(self) -> list[inspect.Parameter]:
        parameters, help_texts = get_parameters(self.source), _parse_help_texts(self.source)
        options = []
        for parameter in (parameters[name] for name in self.include or parameters):
            if (name := parameter.name) in self.exclude or parameter.kind is parameter.VAR_KEYWORD:
                continue
            hint = self.types.get(name, COMMAND_LINE_TYPES.get(name, parameter.annotation))
            is_negatable = hint in (bool, bool | None) and parameter.default is not False
            settings = Parameter(
                help=help_texts.get(name), group=self.group, negative=None if is_negatable else ""
            )
            options.append(
                parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=Annotated[hint, settings])
            )
        return options


def _parse_help_texts(source: Callable[..., Any]) -> dict[str, str]:
    """Return each parameter's first sentence, any sentence about its default, and its choices."""
    from docstring_parser import numpydoc

    help_texts: dict[str, str] = {}
    for entry in numpydoc.parse(inspect.getdoc(source) or "").params:
        summary, *details = _SENTENCE_BREAK.split(" ".join((entry.description or "").split()))
        sentences = [summary, *(sentence for sentence in details if "default" in sentence)]
        choices = re.findall(r'"(\w+)"', entry.type_name or "")
        if any(choice not in summary for choice in choices) and len(choices) > 1:
            sentences.append(f"One of {', '.join(choices)}.")
        if entry.args[0] != "attribute":
            help_texts |= dict.fromkeys(entry.arg_name.split(", "), " ".join(sentences))
    return help_texts


class _ExpandedFunction:
    """A function whose `OptionsOf` parameters are replaced by the options that they stand for."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.parameters: list[inspect.Parameter] = []
        self.groups: dict[str, list[str]] = {}
        for name, parameter in get_parameters(function).items():
            match getattr(parameter.annotation, "__metadata__", None):
                case (OptionsOf() as options_of,):
                    options = options_of.derive_options()
                    self.groups[name] = [option.name for option in options]
                    self.parameters += options
                case _:
                    self.parameters.append(parameter)

    def bind_options(self, values: Arguments) -> Callable[..., Any]:
        """Bind those of the parsed options that are the function's."""
        own_names = {parameter.name for parameter in self.parameters}
        keywords = {name: value for name, value in values.items() if name in own_names}
        groups = {
            group: {name: keywords.pop(name) for name in names if name in keywords}
            for group, names in self.groups.items()
        }
        return partial(self.function, **keywords, **groups)


def create_command(function: Callable[..., Any], runner: Callable[..., int]) -> Callable[..., int]:
    """Return a command that has the options of both, and calls `runner` with the bound `function`.

    The runner makes the call, so that it can validate its own options before any file is read.
    """
    inner, outer = _ExpandedFunction(function), _ExpandedFunction(runner)

    def run_command(*files: Any, **values: Any) -> int:
        return outer.bind_options(values)(partial(inner.bind_options(values), *files))

    parameters = [*inner.parameters, *outer.parameters[1:]]
    run_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run_command.__doc__ = function.__doc__
    run_command.__annotations__ = {}  # cyclopts then reads those of the signature
    return run_command
