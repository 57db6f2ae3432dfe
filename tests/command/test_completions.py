"""The completions, typed at a real bash and a real zsh."""

import os
import pty
import select
import shutil
import subprocess
from pathlib import Path

import pytest
from support import TIMEOUT, is_sanitized, options_in_help, output

GENERATED = Path(os.environ["LINEMILL_BUILD"]) / "packaging"
# In both shells, ^A inserts every match, and ^T shows the line between STX and ETX and clears it.
# Another ETX says that the shell is ready for keys.
START_UP = {
    "bash": rf"""
source '{GENERATED}/linemill.bash'
bind '"\C-a": insert-completions'
bind -x '"\C-t": printf "\002%s\003" "$READLINE_LINE"; READLINE_LINE='
PS1=$'\003'
""",
    "zsh": r"""
fpath=($ZDOTDIR $fpath)
autoload compinit && compinit -u -D
unsetopt auto_list auto_menu
all() { _main_complete; compstate[insert]=all }
show() { printf '\002%s\003\003' $BUFFER >/dev/tty; BUFFER= }
bindkey -e
zle -C all complete-word all && bindkey '^A' all
zle -N show && bindkey '^T' show
PS1=$'\003'
""",
}

pytestmark = pytest.mark.skipif(is_sanitized(), reason="the scripts are the same in every build")


class Shell:
    def __init__(self, terminal):
        self.terminal = terminal
        self.unread = b""
        self.read_past(b"\x03")

    def read_past(self, mark):
        while mark not in self.unread:
            assert select.select([self.terminal], [], [], TIMEOUT)[0], self.unread
            self.unread += os.read(self.terminal, 65536)
        before, _, self.unread = self.unread.partition(mark)
        return before.decode()

    def line_after(self, keys):
        os.write(self.terminal, f"linemill {keys}\x14".encode())
        shown = self.read_past(b"\x02")
        assert "_linemill" not in shown and "_arguments" not in shown and "bash:" not in shown, shown
        line = self.read_past(b"\x03")
        self.read_past(b"\x03")
        return line.removeprefix("linemill ").rstrip(" ")

    def matches(self, before, word=""):
        inserted = self.line_after(f"{before}{word}\x01").removeprefix(before.rstrip(" "))
        return {match.rstrip("=/") for match in inserted.split()}


@pytest.fixture(scope="module", params=["bash", "zsh"])
def shell(request, tmp_path_factory):
    name = request.param
    if not shutil.which(name):
        pytest.skip(f"no {name}")
    home, folder = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("files")
    (home / f".{name}rc").write_text(START_UP[name])
    shutil.copy(GENERATED / "linemill.zsh", home / "_linemill")
    (folder / "archive").mkdir()
    for file in ("orders.csv", "my list.txt", "archive/old.log"):
        (folder / file).touch()
    ours, theirs = pty.openpty()
    command = {"bash": ["bash", "--rcfile", home / ".bashrc"], "zsh": ["zsh", "--no-global-rcs"]}[name]
    environment = {"PATH": os.environ["PATH"], "HOME": home, "ZDOTDIR": home, "TERM": "vt100"}
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(["setsid", "--ctty", *command], cwd=folder, env=environment, **streams) as process:
        os.close(theirs)
        try:
            yield Shell(ours)
        finally:
            process.kill()
            os.close(ours)


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("--tri", "--trim"),
        ("--trim orders.csv --tri", "--trim orders.csv --trim"),
        ("--io ur", "--io uring"),
        ("--io=ur", "--io=uring"),
        ("--to js", "--to jsonl"),
        ("--log-level w", "--log-level warning"),
        ("--stats=j", "--stats=json"),
        ("--stats ord", "--stats orders.csv"),
        ("--log sy", "--log syslog"),
        ("--log ord", "--log orders.csv"),
        ("ord", "orders.csv"),
        ("my", r"my\ list.txt"),
        (r"my\ l", r"my\ list.txt"),
        ("'my l", "'my list.txt'"),
        ("arch\to", "archive/old.log"),
        ("-o ord", "-o orders.csv"),
        ("-iFo ord", "-iFo orders.csv"),
        ("--output=ord", "--output=orders.csv"),
        ("--trim > ord", "--trim > orders.csv"),
        ("--where-in id ord", "--where-in id orders.csv"),
        ("--where-in=id ord", "--where-in=id orders.csv"),
        ("--replace a=b:c 'x y' ord", "--replace a=b:c 'x y' orders.csv"),
        ("--keep -20 ord", "--keep -20 orders.csv"),
        ("-d, ord", "-d, orders.csv"),
        ("-- ord", "-- orders.csv"),
        ("ser", "serve"),
        ("serve --key-file ord", "serve --key-file orders.csv"),
    ],
)
def test_a_tab_completes(shell, typed, completed):
    assert shell.line_after(f"{typed}\t") == completed


@pytest.mark.parametrize(
    "typed",
    [
        "--grep ord",
        "--where-in ord",
        "--replace a=b ord",
        "--replace a --tri",
        "-id ord",
        "--io ord",
        "--trim ser",
        "-- --tri",
        "serve ord",
        "serve --tri",
    ],
)
def test_a_tab_offers_nothing_that_would_be_wrong(shell, typed):
    assert shell.line_after(f"{typed}\t") == typed


def test_every_option_is_offered(shell):
    assert shell.matches("", "-") == options_in_help()


def test_the_values_offered_are_those_that_the_command_takes(shell):
    assert shell.matches("--eol ") == {"lf", "cr", "nul"}
    for option in ("--eol", "--to", "--to-eol", "--io", "--transport", "--log-level"):
        values = shell.matches(f"{option} ")
        assert len(values) > 1
        for value in values:
            assert output(option, value, "--version").startswith(b"linemill")


def test_a_subcommand_is_offered_its_own_options(shell):
    offered = shell.matches("serve ", "-")
    assert {"--listen", "--key-file", "-q"} <= offered and "--output" not in offered


def test_a_folder_operand_is_offered_only_folders(shell):
    assert shell.matches("merge ") == {"archive"}
