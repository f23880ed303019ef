"""``python -m transduct`` is the ``transduct`` command."""

from transduct.cli import program

program()
