"""Rewrite the docs' code, output and pictures from the real thing: `python docs/refresh.py`.

A `console` block holds a command and its output. A `python` block that starts with
`# path: name` holds that function, class or assignment. A test fails when either is stale.
"""

import ast
import io
import os
import re
import shlex
import shutil
import tempfile
import textwrap
from contextlib import chdir

from click.testing import CliRunner
from rich.console import Console
from rich.terminal_theme import MONOKAI

from ladder import stages
from ladder.cli import main
from ladder.record import PRACTICE
from shared.base import trace
from shared.base.settings import ROOT
from shared.harness import catalogue, runner
from shared.harness.terminal import Terminal

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(console\n\$ |python\n# )([^\n]+)\n.*?^```$", re.S | re.M)


def output(command: str) -> str:
    """What a `ladder` command prints. It may follow `echo ... |` and end with `| tail -n N`."""
    command, _, tail = command.partition(" | tail -n ")
    echo, _, command = command.rpartition(" | ")
    typed = shlex.split(echo)[1] if echo else None
    result = CliRunner().invoke(main, shlex.split(command)[1:], typed, catch_exceptions=False)
    if result.exit_code:
        raise RuntimeError(f"`{command}` failed: {result.stderr}")
    lines = result.stdout.partition("\nMore to try")[0].splitlines()[-int(tail or 0) :]
    return "\n".join(line.rstrip() for line in lines).strip("\n")


def code(reference: str) -> str:
    path, name = reference.split(": ")
    source = (ROOT / path).read_text(encoding="utf-8")
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.FunctionDef(name=found) | ast.ClassDef(name=found):
                first = min(part.lineno for part in [node, *node.decorator_list])
            case ast.Assign(targets=[ast.Name(found)]) | ast.AnnAssign(target=ast.Name(found)):
                first = node.lineno
            case _:
                continue
        if found == name:
            return textwrap.dedent("\n".join(source.splitlines()[first - 1 : node.end_lineno]))
    raise RuntimeError(f"{path} has no {name}.")


def refreshed(page: str) -> str:
    def fill(block: re.Match[str]) -> str:
        content = output(block[2]) if block[1].startswith("console") else code(block[2])
        return f"```{block[1]}{block[2]}\n{content}\n```"

    with tempfile.TemporaryDirectory() as folder, chdir(folder):  # A command may save a file.
        shutil.copytree(PRACTICE, PRACTICE.relative_to(ROOT))
        return BLOCK.sub(fill, page)


def picture_of_a_run() -> str:
    terminal = Terminal()
    terminal.out = Console(record=True, width=96, file=io.StringIO(), highlight=False)
    with trace.watching(terminal):
        stages.run(catalogue.find(10), runner.new_ticket(catalogue.JOHN, "john"))
    svg = terminal.out.export_svg(title="ladder run 10", theme=MONOKAI, unique_id="run")
    return re.sub(r"@font-face \{.*?\}", "", svg, flags=re.S)  # It would load fonts from the web.


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(LADDER_HOME=home, LADDER_LLM="recorded", COLUMNS="80")
        os.environ.update(PYTHON_DOTENV_DISABLED="1", LADDER_STORE="", CHROMA_URL="")
        for path in PAGES:
            path.write_text(refreshed(path.read_text(encoding="utf-8")), encoding="utf-8")
        pictures = ROOT / "docs" / "pictures"
        (pictures / "run.svg").write_text(picture_of_a_run(), encoding="utf-8")
        output(f"ladder eval --svg '{pictures / 'scoreboard.svg'}'")
        output(f"ladder tokens --svg '{pictures / 'tokens.svg'}'")
