import os
import sys
import tempfile
from pathlib import Path

from benchmark import commands, growth, model, search

SECTIONS = {
    "startup": commands.startup,
    "commands": commands.others,
    "search": search.compare,
    "model": model.compare,
    "growth": growth.measure,
}

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"There is no section {unknown.pop()}. Choose from: {', '.join(SECTIONS)}.")
for name in sys.argv[1:] or SECTIONS:
    print(f"\n{name}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(LADDER_HOME=scratch, LADDER_LLM="recorded", PYTHON_DOTENV_DISABLED="1")
        os.environ.update(LADDER_STORE="", LADDER_MODEL="", CHROMA_URL="", GROQ_API_KEY="")
        SECTIONS[name](Path(scratch))
