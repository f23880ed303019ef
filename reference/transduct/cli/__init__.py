"""The ``transduct`` command. A subcommand imports what it needs only when it runs."""

import argparse
import gc
import io
import sys
from collections.abc import Sequence
from typing import NoReturn

from transduct import __version__
from transduct.cli import check, compare, datasets, evaluate, label, ledger, reproduce

COMMANDS = (label, check, compare, evaluate, reproduce, ledger, datasets)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand. Bad input gets one line on standard error and a non-zero exit status."""
    parser = _Parser(prog="transduct", description="Learning with few labels or a shifted domain.")
    parser.add_argument("--version", action="version", version=f"transduct {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        name = command.__name__.rpartition(".")[2]
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a user's labels may not fit the terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments.run(arguments)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        return 141
    except (ValueError, OSError, MemoryError, ArithmeticError, RuntimeError, ImportError) as error:
        print("transduct:", *str(error).split(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("transduct: interrupted", file=sys.stderr)
        return 130
    return 0


def program() -> NoReturn:
    """Run :func:`main` as a process of its own, which spares it most of the garbage collector.

    The imports and a table's cells are a million lasting objects, which it would search in vain.
    """
    gc.set_threshold(50_000)
    status = main()
    gc.freeze()  # or it searches them once more at exit
    sys.exit(status)
