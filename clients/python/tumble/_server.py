"""A server of this process's own, on free ports of loopback."""

import json
import os
import secrets
import shutil
import subprocess
import tempfile
import weakref

from tumble._connection import TumbleError

STOP_SECONDS = 10.0

Program = str | os.PathLike[str] | None


def find_program(program: Program) -> str:
    wanted = os.fspath(program or os.environ.get("TUMBLE_BIN") or "tumble")
    found = shutil.which(wanted)
    if found is None:
        raise TumbleError("not_found", f'there is no program "{wanted}"; put tumble on PATH, or name it in TUMBLE_BIN')
    return found


def _environment() -> dict[str, str]:
    """Without the settings that are meant for another server, such as its data folder."""
    return {name: value for name, value in os.environ.items() if name == "TUMBLE_SIMD" or name[:7] != "TUMBLE_"}


class PrivateServer:
    """It stops when its standard input closes, which the system sees to however this process ends."""

    def __init__(self, program: Program, threads: int | None) -> None:
        self.token = secrets.token_urlsafe()  # other users of the machine can reach loopback too
        command = [find_program(program), "serve", "--port=0", "--game-port=0", "--until-input-ends"]
        command += ["--log-level=error", *([] if threads is None else [f"--threads={threads}"])]
        with tempfile.TemporaryFile() as log:
            # In a session of its own it does not hear the Ctrl+C that interrupts one call in a notebook or a prompt.
            self.process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=_environment() | {"TUMBLE_TOKEN": self.token},
                start_new_session=True,
            )
            _running.add(self)
            try:
                self.port = self._read_port()
            except (ValueError, KeyError, TypeError):
                self.stop()
                log.seek(0)
                cause = log.read().decode(errors="replace").strip() or f"exit code {self.process.returncode}"
                raise TumbleError("unavailable", f"{command[0]} did not start: {cause}") from None
            except BaseException:
                self.stop()
                raise

    def _read_port(self) -> int:
        assert self.process.stdout
        with self.process.stdout as output:
            return int(json.loads(output.readline())["game_port"])

    def let_go(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    def stop(self) -> None:
        self.let_go()
        self.process.terminate()
        try:
            self.process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


_running: weakref.WeakSet[PrivateServer] = weakref.WeakSet()


def _let_go_of_all() -> None:
    """A forked child's copies of the pipes would keep the servers alive after their owner."""
    for server in list(_running):
        server.let_go()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_let_go_of_all)
