"""MkDocs hooks: they fill in the generated tables, and make links to the repository work.

The README becomes the home page, and any other linked file outside docs/ a page that shows it.
"""

import posixpath
import re
import runpy
from pathlib import Path
from tempfile import TemporaryDirectory

from mkdocs.structure.files import File

LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")
GENERATED = re.compile(r"^\[Generated from `(\w+)`\]\((?:\.\./)+(.+)\.py\)$", re.MULTILINE)
TOP_PAGES = {
    "README.md": "index.md",
    "CONTRIBUTING.md": "contributing.md",
    "CHANGELOG.md": "changelog.md",
}

generate = runpy.run_path(str(Path(__file__).with_name("reference.py")))["generate"]

# The API reference finds a package by its folder's name, and cubist_agents is in agents/.
_packages = TemporaryDirectory()
for name, folder in {"cubist_env": "cubist_env", "cubist_agents": "agents"}.items():
    Path(_packages.name, name).symlink_to(Path(__file__).parent.parent / folder)


def on_config(config):
    config.plugins["mkdocstrings"].config["handlers"]["python"]["paths"] = [_packages.name]


def _on_site(path):
    """The page for a path in the repository."""
    if path in TOP_PAGES:
        return TOP_PAGES[path]
    return path.removeprefix("docs/") if path.startswith("docs/") else f"files/{path}.md"


def _generated(line):
    module = re.sub(r"^agents\b", "cubist_agents", line[2]).replace("/", ".")
    return generate(module, line[1])


def on_files(files, config):
    root = Path(config.docs_dir).parent
    pages = [page for page in TOP_PAGES if (root / page).exists()]
    for page in [*pages, *(f"docs/{file.src_uri}" for file in files.documentation_pages())]:
        linked = set()

        def relink(link, page=page, linked=linked):
            linked.add(path := posixpath.normpath(posixpath.join(page, "..", link[0])))
            return posixpath.relpath(_on_site(path), posixpath.dirname(_on_site(page)) or ".")

        text = GENERATED.sub(_generated, (root / page).read_text(encoding="utf-8"))
        texts = {page: LINK.sub(relink, text)}
        for path in linked:
            if _on_site(path).startswith("files/") and (file := root / path).is_file():
                text = file.read_text(encoding="utf-8")
                texts[path] = f"# `{path}`\n\n````{file.suffix[1:]}\n{text}\n````\n"
        for path, text in texts.items():
            if old := files.get_file_from_path(_on_site(path)):
                files.remove(old)
            files.append(File.generated(config, _on_site(path), content=text))
