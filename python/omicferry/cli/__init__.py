"""The command line. Commands import what they need when they run, so that help is instant."""

import atexit
import gc
import sys
import warnings
from inspect import signature
from typing import Annotated

import typer

from omicferry import __version__
from omicferry.cli import compare, demo, disparity, fit, messages, predict, simulate, sweep
from omicferry.core.errors import InputError, MissingExtra, first_position

BAD_INPUT = 2  # the exit status
OBJECTS_PER_COLLECTION = 100_000  # importing and compiling make many objects, and little garbage

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (
    demo.demo,
    fit.fit,
    predict.predict,
    compare.compare,
    disparity.audit,
    sweep.sweep,
):
    app.command()(command)
app.add_typer(simulate.app, name="simulate")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"omicferry {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Let a small cohort borrow strength from large ones, and see whether that helped."""


def _options_of(arguments: list[str]) -> list[str]:
    """The parameters of the command that the arguments name."""
    commands = [*app.registered_commands, *simulate.app.registered_commands]
    functions = {command.callback.__name__: command.callback for command in commands if command.callback}
    named = next((functions[word] for word in arguments if word in functions), None)
    return list(signature(named).parameters) if named else []


def main() -> None:
    """Run a command. Bad input ends with one message and exit status 2."""
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    first_position.set(1)
    messages.warned.clear()
    _program, *arguments = sys.argv
    wording = messages.Wording(_options_of(arguments))
    warnings.showwarning = wording.show_warning
    try:
        app(prog_name="omicferry")
    except (InputError, MissingExtra, MemoryError, OSError) as error:
        typer.echo(f"Error: {wording.of(error)}", err=True)
        sys.exit(BAD_INPUT)
    finally:
        atexit.register(gc.freeze)  # spares half a second of collecting garbage on the way out
