import subprocess
import sys

# Lists the entries that the command has left without machine code.
PROGRAM = """
import contextlib, importlib, pathlib, re, sys
from cubist_agents.cli.main import main
with contextlib.suppress(SystemExit):
    main(["compile"])
entries = {}
for package in ("cubist_env", "cubist_agents"):
    root = pathlib.Path(sys.modules[package].__file__).parent
    for path in root.rglob("*.py"):
        for name in re.findall(r"^@entry\\ndef (\\w+)", path.read_text("utf-8"), re.MULTILINE):
            module = ".".join([package, *path.relative_to(root).with_suffix("").parts])
            entries[module, name] = getattr(importlib.import_module(module), name)
print(len(entries) > 20, [name for name, entry in entries.items() if not entry.signatures])
"""


def test_the_compile_command_leaves_no_entry_uncompiled():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert done.stdout.startswith("Everything is compiled, in "), done.stderr
    assert done.stdout.splitlines()[-1] == "True []"
