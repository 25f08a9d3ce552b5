"""What only a process of its own can show: imports, progress and Ctrl-C."""

import inspect
import signal
import subprocess
import sys
from typing import NoReturn

import docstring_parser
import pytest

import bayeszoo as bz

START = "import sys, numpy as np, bayeszoo as bz; rng = np.random.default_rng(1)\n"


@pytest.mark.slow
def test_an_exact_answer_imports_nothing_heavy():
    script = START + (
        "model = bz.Changepoint(rng.normal(size=50), 1); model.estimate(model.fit())\n"
        "model.exact().mean\n"
        "print({'pymc', 'pytensor', 'matplotlib', 'arviz', 'arviz_stats'} & set(sys.modules))"
    )
    process = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert process.stdout == "set()\n"


@pytest.mark.parametrize(
    ("call", "stage"),
    [
        ("fit('gibbs', 10**6, tune=10, cores=2)", "Sampling"),
        ("fit('exact')", "Summing"),
        ("fit('textbook', 10**6)", "Sampling"),
    ],
)
@pytest.mark.slow
def test_a_long_fit_shows_progress_and_stops_on_ctrl_c(call, stage, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    script = START + "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    script += f"bz.Changepoint(rng.normal(size=60_000), 12).{call}"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as process:
        output = b""
        while stage.encode() not in output:
            output += (chunk := process.stderr.read1())
            assert chunk, output
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=30)[1]


def test_every_public_name_resolves():
    assert all(getattr(bz, name) is not None for name in bz.__all__)


@pytest.mark.parametrize("name", [name for name in bz.__all__ if callable(getattr(bz, name))])
def test_public_annotations_evaluate(name):
    public = getattr(bz, name)
    functions = [public] if inspect.isfunction(public) else []
    functions += [
        function
        for member, function in inspect.getmembers(public, inspect.isfunction)
        if not member.startswith("_") and function.__module__.startswith("bayeszoo")
    ]
    for function in functions:
        assert "return" in inspect.get_annotations(function)


def iter_public_functions():
    objects = [getattr(bz, name) for name in bz.__all__ if name != "data"]
    for public in [*objects, *(getattr(bz.data, name) for name in bz.data.__all__)]:
        if inspect.isfunction(public):
            yield public
        elif issubclass(public, bz.Model):
            members = inspect.getmembers(public, inspect.isroutine)
            yield from (
                member
                for name, member in members
                if name[0] != "_" and hasattr(member, "__qualname__")
            )
            yield from [public] if public is not bz.Model else []


def test_public_docstrings_document_every_parameter_and_the_result():
    omissions = []
    for function in iter_public_functions():
        docstring = docstring_parser.parse(
            inspect.getdoc(function), docstring_parser.Style.NUMPYDOC
        )
        documented = {n.strip(" *") for p in docstring.params for n in p.arg_name.split(",")}
        signature = inspect.signature(function)
        missing = signature.parameters.keys() - documented - {"self"}
        if signature.return_annotation not in (None, NoReturn) and not docstring.returns:
            missing.add("Returns")
        omissions += [f"{function.__qualname__}: {name}" for name in sorted(missing)]
    assert not omissions
