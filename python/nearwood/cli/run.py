"""Running one command, and turning its end into an exit status."""

import errno
import io
import os
import stat
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from nearwood._warnings import ColumnWarning, QuantityWarning
from nearwood.cli.arguments import UsageError, parse
from nearwood.cli.messages import describe, describe_warning, say


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal may lack the characters of a label.
    if sys.stderr is None:
        # It was closed, and `print` would send its lines to standard output, among the predictions.
        sys.stderr = io.StringIO()
    said: set[object] = set()

    def warn_once(message: Warning | str, *_: object, **__: object) -> None:
        if (topic := _topic(message)) not in said:
            said.add(topic)
            say("warning", describe_warning(message))

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = warn_once
            args = parse(argv)
            # Imported on demand, so that scoring does not wait for scikit-learn.
            import_module(f"nearwood.cli.{args.command}").run(args)
        if sys.stdout is not None:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except Exception as error:  # noqa: BLE001 (no failure may end in a traceback)
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):  # DuckDB wraps it.
            return 130
        if _is_closed_pipe(error):
            # Python flushes standard output again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        say("error", describe(error))
        return 2 if isinstance(error, UsageError) else 1
    return 0


def _is_closed_pipe(error: Exception) -> bool:
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        # Windows gives this code to other faults too, but those name a file, or have words of PyArrow's.
        is_bare = error.filename is None and error.strerror == os.strerror(errno.EINVAL)
        return is_bare and stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def _topic(warning: Warning | str) -> object:
    """Each fold and each batch may raise the same doubt, with other examples or counts."""
    if isinstance(warning, ColumnWarning):
        return warning.kind, warning.column
    return QuantityWarning if isinstance(warning, QuantityWarning) else str(warning)
