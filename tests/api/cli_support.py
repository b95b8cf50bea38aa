"""Running the command line in a test."""

import csv
import io
import shlex
from pathlib import Path

from nearwood.cli import main


def runner(capsys):
    """Return a function that runs a command, after writing `content` to in.csv, and gives what it printed."""

    def run(command, content=None, status=0):
        if content is not None:
            Path("in.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        code = main(shlex.split(command))
        printed = capsys.readouterr()
        assert code == status, printed.err
        assert all(line.startswith("nearwood: ") for line in printed.err.splitlines())
        assert printed.err.count("nearwood: error: ") == bool(status)
        return printed

    return run


def table(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def column(text, name):
    header, *rows = table(text)
    return [row[header.index(name)] for row in rows]


def files():
    return sorted(path.name for path in Path().iterdir())
