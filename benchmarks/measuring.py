"""Time commands and requests, and weigh folders."""

import compileall
import os
import re
import resource
import socket
import subprocess
import sys
import time
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from select import select
from statistics import median
from threading import Event, Thread
from typing import NamedTuple

import click
import psutil

Command = Sequence[str | Path]
MB = 1e6
FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


class Usage(NamedTuple):
    wall: float
    cpu: float
    peak: int  # resident bytes of all its processes together, sampled

    def __str__(self) -> str:
        if self.wall < 1:  # too short for its memory to be sampled
            return f"{self.wall:.2f} s (CPU {self.cpu:.2f} s)"
        return f"{self.wall:.1f} s (CPU {self.cpu:.1f} s, {self.peak / MB:.0f} MB)"


def fraction(ratio: float) -> str:
    return f"1/{1 / ratio:.1f}" if ratio < 0.5 else f"{ratio:.2f}"


def compile_product() -> None:
    """Compile the checkout, as installing a package does."""
    for package in ("crawler", "indexer", "patchtrail", "webapp"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)


def patchtrail(data: Path, *arguments: str | Path) -> Command:
    return [Path(sys.executable).with_name("patchtrail"), "--data", data, *arguments]


def _family(pid: int) -> list[psutil.Process]:
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def resident(pid: int) -> int:
    with suppress(psutil.NoSuchProcess):
        return sum(process.memory_info().rss for process in _family(pid))
    return 0


def _children_cpu() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measured(
    command: Command,
    env: Mapping[str, str] | None = None,
    *,
    cwd: Path | None = None,
    statuses: Container[int] = (0,),
) -> Usage:
    """Run a command to its end. A failure is an error, not a time."""
    samples, done = [0], Event()
    cpu, start = _children_cpu(), time.perf_counter()
    process = subprocess.Popen(
        command,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )

    def sample() -> None:
        while not done.wait(0.25):
            samples.append(resident(process.pid))

    Thread(target=sample, daemon=True).start()
    _, errors = process.communicate()
    usage = Usage(time.perf_counter() - start, _children_cpu() - cpu, max(samples))
    done.set()
    # Where 1 is the status for findings, only the message tells a failure.
    if process.returncode not in statuses or re.search(rb"^(Traceback|Error:)", errors, re.M):
        raise SystemExit(f"{command} failed: {errors.decode(errors='replace')[-2000:]}")
    return usage


def typical(usages: Iterable[Usage]) -> Usage:
    walls, cpus, peaks = zip(*usages, strict=True)
    return Usage(median(walls), median(cpus), max(peaks))


def disk_used(folder: Path) -> int:
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*"))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Client:
    """One kept-alive connection to a server of ours on loopback."""

    def __init__(self, port: int, pid: int) -> None:
        self.port, self.pid = port, pid
        self._connection = HTTPConnection("127.0.0.1", port, timeout=300)

    def get(self, path: str) -> tuple[float, bytes]:
        idle = self._connection.sock
        if idle and select([idle], [], [], 0)[0]:  # the server has closed it meanwhile
            self._connection.close()
        start = time.perf_counter()
        self._connection.request("GET", path)
        reply = self._connection.getresponse()
        body = reply.read()
        # public-inbox answers 404 to a search that finds nothing.
        if reply.status >= 300 and not (reply.status == 404 and b"search results" in body):
            raise SystemExit(f"{path} gave {reply.status}: {body[:300]!r}")
        return time.perf_counter() - start, body

    def seconds(self, path: str, repeats: int = 5) -> float:
        return median(self.get(path)[0] for _ in range(repeats))

    def largest_process(self) -> int:
        """Return the resident bytes of the largest of the server's processes."""
        return max(process.memory_info().rss for process in _family(self.pid))


@contextmanager
def server(command: Command, port: int, env: Mapping[str, str] | None = None) -> Iterator[Client]:
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        command, env={**os.environ, **(env or {})}, stdout=quiet, stderr=quiet
    )
    try:
        for _ in range(600):
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        yield Client(port, process.pid)
    finally:
        process.terminate()
        process.wait()


@contextmanager
def patchtrail_server(data: Path, workers: int = 2) -> Iterator[Client]:
    port = free_port()
    command = patchtrail(data, "serve", "--port", str(port), "--workers", str(workers))
    with server(command, port) as client:
        yield client


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
