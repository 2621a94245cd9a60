"""What is installed, and how the command starts and fails."""

import ast
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import cubist_env
from cubist_agents import extras
from cubist_agents.cli.main import main

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
FOLDERS = {"cubist_env": "cubist_env", "agents": "cubist_agents"}


def python(code, cwd=None):
    return subprocess.run([sys.executable, "-c", code], cwd=cwd, capture_output=True, text=True)


def test_the_wheel_holds_every_file_of_the_two_packages_and_nothing_else(tmp_path):
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pyc*"))
    expected = {
        f"{package}/{path.relative_to(tmp_path / folder).as_posix()}"
        for folder, package in FOLDERS.items()
        for path in (tmp_path / folder).rglob("*")
        if path.is_file()
    }
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "train.py").touch()
    (tmp_path / "agents" / "__pycache__").mkdir()
    (tmp_path / "agents" / "__pycache__" / "kernel.nbi").touch()

    built = python("from setuptools.build_meta import build_wheel; build_wheel('dist')", tmp_path)
    assert built.returncode == 0, built.stderr
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_the_pinned_versions_lie_in_the_stated_ranges():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pairs = (line.split("==") for line in lines if not line.startswith("#"))
    pins = {canonicalize_name(name): pinned for name, pinned in pairs}
    for group in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()):
        for requirement in map(Requirement, group):
            assert pins[canonicalize_name(requirement.name)] in requirement.specifier


def test_the_ranges_admit_what_rllib_and_agilerl_need():
    ranges = {r.name: r.specifier for r in map(Requirement, PROJECT["dependencies"])}
    assert "1.2.2" in ranges["gymnasium"]
    assert "1.26.0" in ranges["pettingzoo"]


def test_the_command_and_the_citation_give_the_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"cubist {version('cubist-env')}\n"
    assert f"\nversion: {PROJECT['version']}\n" in (ROOT / "CITATION.cff").read_text()


def test_help_imports_nothing_heavy():
    shown = python(
        "import atexit, sys\n"
        "heavy = {'numba', 'torch', 'scipy', 'matplotlib', 'fastapi', 'jinja2', 'loky'}\n"
        "atexit.register(lambda: print('loaded:', sorted(heavy & set(sys.modules))))\n"
        "from cubist_agents.cli.main import main\n"
        "main(['--help'])"
    )
    assert "Usage" in shown.stdout
    assert shown.stdout.endswith("loaded: []\n")


def test_the_agents_folder_refuses_its_own_name():
    assert "`cubist_agents`, not `agents`" in python("import agents", ROOT).stderr


@pytest.mark.parametrize(
    "name",
    ["cubist_env", *(f"cubist_agents{end}" for end in ("", ".arena", ".learning", ".study"))],
)
def test_every_export_is_listed_and_can_be_imported(name):
    package = import_module(name)
    stub = ast.parse(Path(package.__file__).with_suffix(".pyi").read_text())
    (listed,) = (line.value for line in stub.body if isinstance(line, ast.Assign))
    assert sorted(ast.literal_eval(listed)) == package.__all__  # what type checkers are told
    assert set(package.__all__) <= set(dir(package))
    assert all(getattr(package, name) for name in package.__all__)
    assert not hasattr(package, "nothing")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(cubist_env.CubistError, match=r"cubist-env\[web\] \(missing: uvicorn\)"):
        extras.require("web")
