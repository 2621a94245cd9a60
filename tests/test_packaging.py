"""What is installed, and how the command starts and fails."""

import ast
import compileall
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
from cubist_agents import extras, make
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


@pytest.fixture
def install(tmp_path):
    """A folder with a copy of the two packages."""
    for folder, package in FOLDERS.items():
        ignore = shutil.ignore_patterns("__pyc*")
        shutil.copytree(ROOT / folder, tmp_path / "site" / package, ignore=ignore)
    return tmp_path / "site"


def first_move_from(place):
    return python(
        f"import sys; sys.path.insert(0, {str(place)!r})\n"
        "import cubist_agents, cubist_env\n"
        "assert cubist_agents.__file__.startswith(sys.path[0])\n"
        "assert cubist_env.__file__.startswith(sys.path[0])\n"
        "print(cubist_agents.make('greedy').act(cubist_env.Game(2, 0)))",
        cwd=place.parent,
    )


def test_an_install_of_bytecode_plays_and_says_so_if_its_other_files_are_gone(install):
    compileall.compile_dir(install, quiet=1, legacy=True)
    for source in list(install.rglob("*.py")):
        source.unlink()
    done = first_move_from(install)
    assert done.stdout == f"{make('greedy').act(cubist_env.Game(2, 0))}\n", done.stderr
    for other in list(install.rglob("*.*")):
        if other.suffix != ".pyc":
            other.unlink()
    assert "or without them; unpack it whole" in first_move_from(install).stderr


def test_an_install_in_a_zip_says_to_unpack_it(install):
    archive = Path(shutil.make_archive(install, "zip", install))
    assert "cannot run from a zip" in first_move_from(archive).stderr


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
