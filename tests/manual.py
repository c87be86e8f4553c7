"""Runs the manual's examples. `python -m tests.manual [PAGE ...]` writes their real output into the pages.

A page's examples run in order, in one namespace and one empty folder. A page shows output in these ways:

- in a comment after a `print`, so a remark about a `print` goes on the line above it;
- in a text block just after a Python block;
- in a console block, under each `$ docclust ...` line;
- as a picture `images/NAME.png`, which an example saved as `NAME.png`.

A block under `<!-- needs: something -->` is only compiled. If it needs "a download", it runs when
DOCCLUST_TEST_DOWNLOADS is set.
"""

import inspect
import io
import os
import re
import shlex
import sys
from collections import defaultdict
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from docclust.cli import main

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ENVIRONMENT = {"MPLBACKEND": "agg", "COLUMNS": "110"}
EXAMPLE = re.compile(
    r"^(?P<marker><!-- needs: (?P<needs>[^\n]*) -->\n)?"
    r"```(?P<language>python|console)\n(?P<code>.*?)^```"
    r"(?P<output>\n\n```text\n.*?^```)?",
    re.MULTILINE | re.DOTALL,
)
COMMENTED_PRINT = re.compile(r"( *print\(.*\))  # .*")


def with_real_output(page):
    """Run a page's examples in the current folder, and return the page with the output that they gave."""
    names = {"__name__": "example"}

    def run(example):
        code, output = example["code"], example["output"] or ""
        can_download = example["needs"] == "a download" and os.environ.get("DOCCLUST_TEST_DOWNLOADS")
        if example["needs"] and not can_download:
            if example["language"] == "python":
                compile(code, "example", "exec")
        elif example["language"] == "console":
            code = run_commands(code)
        else:
            code, printed = run_python(code, names)
            output = output and f"\n\n```text\n{printed}```"
        return f"{example['marker'] or ''}```{example['language']}\n{code}```{output}"

    return EXAMPLE.sub(run, page)


def run_python(code, names):
    """Return the code with the real output in each print's comment, and all that it printed."""
    printed_by_line = defaultdict(io.StringIO)

    def record(*values, **options):
        print(*values, **options)
        print(*values, **options, file=printed_by_line[inspect.currentframe().f_back.f_lineno])

    names["print"] = record
    with redirect_stdout(io.StringIO()) as printed:
        exec(code, names)
    lines = []
    for number, line in enumerate(code.splitlines(), 1):
        if commented := COMMENTED_PRINT.fullmatch(line):
            line = f"{commented[1]}  # {printed_by_line[number].getvalue().strip()}"
        lines.append(f"{line}\n")
    return "".join(lines), printed.getvalue()


def run_commands(session):
    """Return a console session with the real output of each of its commands."""
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
        for command in re.findall(r"^\$ (.*)", session, re.MULTILINE):
            program, *arguments = shlex.split(command)
            assert program == "docclust", (
                f"A console block runs only docclust; put {command!r} in an sh block."
            )
            print(f"$ {command}")
            assert main(arguments) == 0, printed.getvalue()
    return printed.getvalue()


def refresh(path):
    """Write the real output into a page, and replace the pictures that its examples draw."""
    with TemporaryDirectory() as folder, chdir(folder):
        page = with_real_output(path.read_text("utf-8"))
        for picture in Path().glob("*.png"):
            if f"images/{picture.name})" in page:
                # A palette makes the file several times smaller.
                with Image.open(picture) as image:
                    image.convert("RGB").quantize().save(ROOT / "docs" / "images" / picture, optimize=True)
    path.write_text(page, "utf-8")


if __name__ == "__main__":
    os.environ.update(ENVIRONMENT)
    for path in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        refresh(path)
