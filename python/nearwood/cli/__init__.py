"""The `nearwood` command."""

from nearwood.cli.run import main

__all__ = ["main"]
