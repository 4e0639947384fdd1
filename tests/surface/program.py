"""The program's commands, flags, variables, routes and metrics, mostly as it tells them itself."""

import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import protobuf
from manual import commands


def search_server(root: Path, pattern: str) -> Iterator[re.Match[str]]:
    for file in root.glob("server/**/*.c"):
        yield from re.finditer(pattern, file.read_text(encoding="utf-8"))


def command_line(root: Path, build: Path) -> Iterator[str]:
    for command in commands(build / "tumble"):
        yield command.name
        for form, _ in command.options:
            yield from (f"{command.name} {spelling}" for spelling in re.sub(r" [^-].*", " VALUE", form).split(", "))
            if command.name == "serve" and (flag := re.search(r"--(?!help)(\S+)", form)):
                yield f"variable TUMBLE_{flag[1].upper().replace('-', '_')}"
    yield from (f"variable {match[1]}" for match in search_server(root, r'getenv\("(TUMBLE_\w+)"\)'))


@contextmanager
def serving(build: Path) -> Iterator[str]:
    """The address of a server that has a world named "w"."""
    command = [str(build / "tumble"), "serve", "--port", "0", "--game-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env={"TUMBLE_LOG_LEVEL": "error"}) as server:
        try:
            assert server.stdout
            address = json.loads(server.stdout.readline())["url"].removeprefix("http://")
            ask(address, "PUT", "/v1/worlds/w?paused=true", "{}")
            yield address
        finally:
            server.terminate()


def ask(address: str, method: str, target: str, body: str | None = None) -> str:
    with closing(HTTPConnection(address)) as connection:
        connection.request(method, target, body)
        return connection.getresponse().read().decode()


def takes(address: str, method: str, path: str, parameter: str) -> bool:
    """Parameters are read in order, and the unknown one after this keeps the request from doing anything."""
    message = json.loads(ask(address, method, f"{path}?{parameter}=1&~"))["error"]["message"]
    if '"~"' not in message and parameter not in message:
        raise RuntimeError(f"{method} {path} did not come to its parameters: {message}")
    return not re.search(f'unknown \\w+ "{parameter}"|cannot be set from one word', message)


def routes(root: Path, build: Path) -> Iterator[str]:
    """A route's parameters are fields of the requests, so it is asked about each of those."""
    messages = {message.name: message for file in protobuf.files(root) for message in file.message_type}
    requests = [field.type_name.rpartition(".")[2] for field in messages["ClientMessage"].field if field.type_name]
    candidates = {field.name for name in [*requests, "ImportOptions"] for field in messages[name].field} | {"progress"}
    with serving(build) as address:
        for match in search_server(root, r'\{"(GET|PUT|POST|DELETE|PATCH)", "(/[^"]*)"'):
            method, pattern = match.groups()
            yield f"{pattern} {method}"
            path = pattern.replace("*", "w")
            yield from (f"{pattern} {method} ?{name}" for name in candidates if takes(address, method, path, name))


def metrics(build: Path) -> Iterator[str]:
    with serving(build) as address:
        text = ask(address, "GET", "/metrics")
    yield from re.findall(r"^# TYPE (.*)", text, re.MULTILINE)
    for name, labels in re.findall(r"^(\w+)\{(.*)\}", text, re.MULTILINE):
        yield from (f"{name} by {label}" for label in re.findall(r'(\w+)="', labels))
