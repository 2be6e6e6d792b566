"""The `shiftalign` command, which gathers the subcommands and reports their errors."""

import atexit
import gc
import io
import os
import sys
from collections import UserDict
from functools import cache
from importlib import import_module
from typing import Any

import click

from shiftalign.cli.flags import flags_of, with_flags
from shiftalign.cli.reporting import log_to_stderr
from shiftalign.errors import ShiftalignError, printable, rewording_stored_messages
from shiftalign.formats.files import cause_of
from shiftalign.formats.write_errors import WriteError, writing_to
from shiftalign.runtime.garbage import collecting_rarely
from shiftalign.version import __version__

_COMMANDS = (
    "align",
    "analyze",
    "check",
    "compat",
    "filter",
    "lexicon",
    "pair",
    "project",
    "remap",
    "score",
    "serve",
    "show",
    "symmetrize",
    "train",
    "translate",
    "tune",
)
"""The subcommands. Each is defined in the module of its name."""


class _LazyCommands(UserDict[str, Any]):
    """Maps names to subcommands, and imports only those that are asked for, to start quickly."""

    def __getitem__(self, name: str) -> click.Command:
        if name not in self:
            raise KeyError(name)
        members = vars(import_module(f"shiftalign.cli.{name}")).values()
        return next(
            member
            for member in members
            if isinstance(member, click.Command) and member.name == name
        )


@cache
def _flags(command_name: str | None) -> dict[str, str]:
    """Map the options of the named subcommand, or of all for None, to their flags."""
    return flags_of(main.commands[command_name] if command_name else main)


def _reworded(message: str) -> str:
    """Replace the arguments that a message names by their flags."""
    for command_name in "align", None:  # Most are those of align, so the rest need no import.
        if "`" in message:
            message = with_flags(message, _flags(command_name))
    return message


class _MainGroup(click.Group):
    """Shows the package's notices, and turns its errors into one line and a status."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        """Run the command line, and report a failure to write as one line and status 1."""
        _check_writes_to_stdout()
        atexit.register(gc.freeze)  # Collecting garbage at exit would only take time.
        try:
            with collecting_rarely():
                return super().main(*arguments, **options)
        except WriteError as error:  # Even --help can raise this, on a full disk.
            message = str(error)
        except OSError as error:
            message = f"{error.filename}: {cause_of(error)}" if error.filename else cause_of(error)
        finally:
            _flush_or_discard_stdout()
        click.ClickException(printable(message)).show()
        sys.exit(1)

    def invoke(self, ctx: click.Context) -> object:
        """Run a subcommand, with the library's messages reworded for the command line."""
        try:
            with log_to_stderr(_reworded), rewording_stored_messages(_reworded):
                return super().invoke(ctx)
        except ShiftalignError as error:
            raise click.ClickException(_reworded(str(error))) from error
        except click.UsageError as error:
            message = error.format_message()
            if isinstance(error, click.exceptions.NoArgsIsHelpError) or message.isprintable():
                raise
            raise click.UsageError(printable(message), error.ctx) from error
        except MemoryError as error:
            raise click.ClickException("out of memory") from error
        except KeyboardInterrupt:
            ctx.exit(130)


class _StandardOutput(io.FileIO):
    """The descriptor of standard output, whose errors name it."""

    def write(self, data: Any) -> int:
        """Write some of the bytes and return their number, or raise a `WriteError`."""
        with writing_to("standard output"):
            return super().write(data)


def _check_writes_to_stdout() -> None:
    """Make text that is printed, such as the help, fail on a full disk as any other output does.

    The new `sys.stdout` always has a buffer. With PYTHONUNBUFFERED, Python would drop the rest of a
    write that a full disk cuts short, and say nothing.
    """
    stdout, binary = sys.stdout, getattr(sys.stdout, "buffer", None)
    if type(getattr(binary, "raw", binary)) is io.FileIO:
        stdout.flush()
        buffer = io.BufferedWriter(_StandardOutput(stdout.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(buffer, stdout.encoding, stdout.errors, line_buffering=True)


def _flush_or_discard_stdout() -> None:
    """Flush standard output. If that fails, discard the rest, so that exiting is quiet."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except (OSError, WriteError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(
    cls=_MainGroup,
    commands=_LazyCommands(dict.fromkeys(_COMMANDS)),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="shiftalign")
def main() -> None:
    """Find which words of a sentence and its translation correspond."""
