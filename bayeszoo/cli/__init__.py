"""The `bayeszoo` command."""

from bayeszoo.cli.app import main

__all__ = ["main"]
