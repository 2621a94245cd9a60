"""MkDocs hooks. Pages link to the repository's files, and these make such links work on the site.

The README becomes the home page, and any other linked file outside docs/ a page that shows it.
"""

import posixpath
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from mkdocs.structure.files import File

LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")

# The API reference finds a package by its folder's name, and cubist_agents is in agents/.
_packages = TemporaryDirectory()
for name, folder in {"cubist_env": "cubist_env", "cubist_agents": "agents"}.items():
    Path(_packages.name, name).symlink_to(Path(__file__).parent.parent / folder)


def on_config(config):
    config.plugins["mkdocstrings"].config["handlers"]["python"]["paths"] = [_packages.name]


def _on_site(path):
    """The page for a path in the repository."""
    if path == "README.md":
        return "index.md"
    return path.removeprefix("docs/") if path.startswith("docs/") else f"files/{path}.md"


def on_files(files, config):
    root = Path(config.docs_dir).parent
    for page in ["README.md", *(f"docs/{file.src_uri}" for file in files.documentation_pages())]:
        linked = set()

        def relink(link, page=page, linked=linked):
            linked.add(path := posixpath.normpath(posixpath.join(page, "..", link[0])))
            return posixpath.relpath(_on_site(path), posixpath.dirname(_on_site(page)) or ".")

        texts = {page: LINK.sub(relink, (root / page).read_text(encoding="utf-8"))}
        for path in linked:
            if _on_site(path).startswith("files/") and (file := root / path).is_file():
                text = file.read_text(encoding="utf-8")
                texts[path] = f"# `{path}`\n\n````{file.suffix[1:]}\n{text}\n````\n"
        for path, text in texts.items():
            if old := files.get_file_from_path(_on_site(path)):
                files.remove(old)
            files.append(File.generated(config, _on_site(path), content=text))
