"""Every example in the documentation is run.

A ```cpp fence is a program, built against an installed copy of the library; a ```text fence right after
it is what it prints. In a ```console fence, lines after "$ " are commands and the others their output;
all of a page's share one folder.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support import is_sanitized, options_in_help, shell

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PROGRAM = re.compile(r"^```cpp\n(.*?)^```\n(?:\s*```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)
SESSION = re.compile(r"^```console\n(.*?)^```\n", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)

PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(examples CXX)
find_package(linemill REQUIRED)
file(GLOB sources *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -Wall -Wextra -Werror)
  target_link_libraries(${name} PRIVATE linemill::linemill)
endforeach()
"""


@pytest.mark.parametrize(
    "page", [page for page in PAGES if SESSION.search(page.read_text())], ids=lambda page: page.name
)
def test_commands_print_what_the_page_says(page):
    for session in SESSION.findall(page.read_text()):
        for command, expected in COMMAND.findall(session):
            assert shell(f"export LC_ALL=C; exec 2>&1; {command}\ntrue").decode() == expected, command


def test_programs_build_against_the_installed_library_and_print_what_the_page_says():
    if is_sanitized():
        pytest.skip("a sanitized library links only into sanitized programs")
    expected = {}
    for page in PAGES:
        for number, (source, printed) in enumerate(PROGRAM.findall(page.read_text())):
            name = f"{page.stem}_{number}"
            Path(f"{name}.cpp").write_text(source)
            expected[name] = printed
    assert expected
    Path("CMakeLists.txt").write_text(PROJECT)
    for command in (
        ["--install", os.environ["LINEMILL_BUILD"], "--prefix", "prefix"],
        ["-S.", "-Bbuild", "-GNinja", f"-DCMAKE_PREFIX_PATH={Path('prefix').resolve()}"],
        ["--build", "build", "--parallel", str(os.cpu_count())],
    ):
        subprocess.run(["cmake", *command], check=True)
    assert shell("echo abc | prefix/bin/linemill --drop 2of3") == b"ac\n"
    for name, printed in expected.items():
        assert shell(f"mkdir {name} && cd {name} && ../build/{name}").decode() == printed, name


def test_every_option_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    options = [name for name in options_in_help() if name.startswith("--")]
    assert options and [name for name in options if not re.search(f"{name}(?![a-z-])", manual)] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([\w./-]+)(?:#[\w-]*)?\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
