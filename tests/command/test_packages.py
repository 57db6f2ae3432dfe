"""What is installed and packaged. scripts/test-packages has the checks that compile the library anew."""

import gzip
import json
import os
import re
import shutil
from pathlib import Path
from shlex import quote

import pytest
from support import is_sanitized, names, options_in_help, output, read, shell

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["LINEMILL_BUILD"])
CONSUMER = quote(str(ROOT / "tests" / "consumer"))
MAN_PAGE = quote(str(BUILD / "packaging" / "linemill.1"))

pytestmark = pytest.mark.skipif(is_sanitized(), reason="a sanitized build is not installed")


def text(script):
    return shell(f"set -eo pipefail; {script}").decode()


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"no {program}")


def install(prefix):
    text(f"cmake --install {quote(str(BUILD))} --prefix {prefix}")


@needs("mandoc")
def test_the_man_page_is_clean():
    assert text(f"mandoc -T lint {MAN_PAGE} 2>&1") == ""
    assert text(f"MANWIDTH=80 man --warnings=w -l {MAN_PAGE} 2>&1 >/dev/null") == ""


@needs("mandoc")
def test_the_man_page_has_every_word_of_the_help_as_it_is_typed():
    page = re.sub(".\b", "", text(f"mandoc -T utf8 -O width=1000 {MAN_PAGE}"))
    assert options_in_help() <= set(re.findall(r"(?<!\S)-[\w-]+", page))
    flat = " ".join(page.split())
    for line in output("--help").decode().splitlines():
        phrase = " ".join(re.sub(r"^[A-Z][a-z ]+:", "", line).split())
        assert phrase in flat


def test_pkg_config_links_an_installed_tree_that_was_moved():
    install("before")
    os.rename("before", "after")
    folder = next(Path("after").rglob("pkgconfig")).resolve()
    flags = f"$(PKG_CONFIG_PATH={folder}:$PKG_CONFIG_PATH pkg-config --cflags --libs linemill)"
    text(f"${{CXX:-c++}} -std=c++20 {CONSUMER}/main.cpp {flags} -o consumer")
    assert text("echo abc | ./consumer") == "ac\n001 lines\n"
    for path in [*folder.iterdir(), *Path("after").rglob("*.cmake")]:
        assert "/before" not in path.read_text() and str(ROOT) not in path.read_text(), path


def test_an_optional_find_package_survives_a_missing_dependency():
    install("prefix")
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(optional CXX)\nfind_package(linemill QUIET)\n"
        'message(STATUS "found: ${linemill_FOUND}, ${linemill_NOT_FOUND_MESSAGE}")\n'
    )
    printed = text(
        "cmake -S. -Bb -GNinja -DCMAKE_PREFIX_PATH=$PWD/prefix -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON"
    )
    assert "found: 0, linemill needs fmt" in printed


def test_fetch_content_leaves_the_parent_project_as_it_was():
    text(
        f"CXXFLAGS= CMAKE_BUILD_TYPE= cmake -S {CONSUMER} -B b -GNinja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
        f" -DGIT_URL=unused -DGIT_TAG=unused -DFETCHCONTENT_SOURCE_DIR_LINEMILL={quote(str(ROOT))}"
    )
    compiled = {each["file"]: each["command"] for each in json.loads(read("b/compile_commands.json"))}
    flags = compiled[str(ROOT / "tests" / "consumer" / "main.cpp")].split()
    assert [flag for flag in flags if re.match(r"-[WfO]|-D(?!FMT_)", flag)] == []
    assert f"-I{ROOT}/include" in flags and f"-I{ROOT}/src" not in flags
    assert re.findall(r"Test +#\d+: (\S+)", text("ctest --test-dir b -N")) == ["consumer"]
    assert not re.search("src/cli|tests/library|bench/|packaging/", text("ninja -C b -t commands all"))
    assert not re.search(rb"^(CPACK_|CMAKE_INSTALL_LIBDIR)", read("b/CMakeCache.txt"), re.MULTILINE)
    text("cmake --install b --prefix prefix")
    assert names() == ["b"]


@pytest.fixture(scope="module")
def debs(tmp_path_factory):
    """Each package, unpacked, by its name."""
    if not shutil.which("dpkg") or "fmt_DIR:PATH=/usr/lib/" not in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("not built with Debian's libraries")
    folder = tmp_path_factory.mktemp("debs")
    text(f"cpack --config {quote(str(BUILD))}/CPackConfig.cmake -B {folder}")
    unpacked = {}
    for deb in folder.glob("*.deb"):
        name = text(f"dpkg-deb --field {deb} Package").strip()
        text(f"dpkg-deb --raw-extract {deb} {folder}/{name}")
        unpacked[name] = folder / name
    assert sorted(unpacked) == ["liblinemill-dev", "linemill"]
    return unpacked


def dependencies(package):
    line = re.search("^Depends: (.*)", (package / "DEBIAN" / "control").read_text(), re.MULTILINE)[1]
    return {each.split()[0] for each in line.split(",")}


def owners(patterns):
    found = text(f"dpkg-query --search {' '.join(map(quote, patterns))}")
    return {line.split(":")[0] for line in found.splitlines()}


def test_the_command_package_runs_and_has_its_files_where_debian_looks(debs):
    usr = debs["linemill"] / "usr"
    assert text(f"echo abc | {usr}/bin/linemill --drop 2of3") == "ac\n"
    assert gzip.decompress(read(usr / "share/man/man1/linemill.1.gz")).startswith(b".TH LINEMILL 1")
    assert b"complete -F _linemill linemill" in read(usr / "share/bash-completion/completions/linemill")
    assert read(usr / "share/zsh/vendor-completions/_linemill").startswith(b"#compdef linemill")
    for name, package in debs.items():
        assert read(package / "usr/share/doc" / name / "copyright") == read(ROOT / "LICENSE")


def test_the_command_package_depends_on_what_the_command_loads(debs):
    dynamic = text(f"LC_ALL=C readelf --dynamic {debs['linemill']}/usr/bin/linemill")
    assert "PATH)" not in dynamic
    libraries = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
    machine = text("dpkg-architecture --query DEB_HOST_MULTIARCH").strip()
    assert dependencies(debs["linemill"]) == owners(f"*/lib/{machine}/{name}" for name in libraries)


def test_the_library_package_depends_on_what_linking_needs(debs):
    package = debs["liblinemill-dev"]
    required = text(f"pkg-config --print-requires {next(package.rglob('linemill.pc'))}")
    needed = owners(f"/usr/*/pkgconfig/{line.split()[0]}.pc" for line in required.splitlines())
    assert dependencies(package) == needed | {"linemill", "pkgconf"}
    for name in ("liblinemill.a", "linemill.hpp", "linemill-config.cmake"):
        assert list(package.rglob(name))
