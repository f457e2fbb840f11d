"""Files of the user's, named to look like the store's own, outlive every command and every kill."""

import io
import os
import random
import signal
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path

import pytest
from books import book, without_prefect
from test_faults import processes

REBIN = ["rebin", "loans.csv", "--target", "bad", "--period", "month", "--score", "loans.csv"]
COMMANDS = [
    REBIN,
    ["monitor", "loans.csv"],
    ["promote", "latest"],
    ["score", "loans.csv", "--out", "scored/out.csv"],
    ["export", "--format", "json", "--out", "spec.json"],
    ["prune", "--yes", "--keep", "0"],
    ["reproduce", "champion"],
    ["diff", "champion", "latest"],
    ["query", "FROM variables"],
    ["show", "bins"],
    ["versions"],
]


def run_command(folder, words, flushes, log):
    """The command, with its flow as a plain function. It is killed at its `flushes`-th flush to disk, if not 0."""
    from binloom.cli import main

    os.chdir(folder)
    monkeypatch, flush, left = pytest.MonkeyPatch(), os.fsync, iter(range(flushes - 1, -999, -1))
    without_prefect(monkeypatch)
    monkeypatch.setattr(os, "fsync", lambda file: flush(file) if next(left) else os.kill(os.getpid(), signal.SIGKILL))
    sys.argv = ["binloom", *words, "--store", "."]
    with log.open("w") as errors, redirect_stderr(errors), redirect_stdout(io.StringIO()):
        main()


def look_alikes(folder, draw):
    """Names after the store's own patterns, and after the very files that it holds now."""

    def digits(count):
        return f"{draw.getrandbits(4 * count):0{count}x}"

    run, number = digits(draw.choice([12, 16])), draw.randint(1, 6)
    names = [
        f"tmp/{run}/{draw.choice(['alive.lock', 'journal.txt', 'partials.txt', 'snapshot.parquet'])}",
        f"{draw.choice(['.', 'scored', 'snapshots', 'monitoring/v0001'])}/.{run}.partial",
        f"snapshots/{digits(64)}-{digits(64)}.parquet",
        f"versions/v{number + 20:04}/manifest.json",
        f"versions/v{number}/spec.json",
        f"monitoring/v0001/{number:06}/notes.txt",
        f"monitoring/v0001/{number:06} copy/monitoring.parquet",
    ]
    for path in sorted(folder.glob("snapshots/*-*.parquet"))[:2]:
        names += [f"snapshots/{path.name[:64]}{end}.parquet" for end in ("", "-old", f"-{digits(64)}")]
    names += [f"versions/{path.name}/notes.parquet" for path in folder.glob("versions/v000*")]
    return [folder / name for name in draw.sample(names, 4)]


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow), pytest.param(3, marks=pytest.mark.slow)])
def test_foreign_files_outlive_every_command_and_kill(tmp_path, seed):
    draw, folder, foreign, killed = random.Random(seed), tmp_path / "store", {}, 0
    folder.mkdir()

    def run(words, flushes=0):
        child = processes.Process(target=run_command, args=(folder, words, flushes, tmp_path / "log"))
        child.start()
        child.join()
        assert child.exitcode in (0, 3, -signal.SIGKILL), (words, (tmp_path / "log").read_text())
        assert {path: path.read_bytes() for path in foreign} == foreign, words
        return child.exitcode == -signal.SIGKILL

    for step, words in enumerate([REBIN, *draw.sample([*COMMANDS, *COMMANDS[:2] * 3], len(COMMANDS) + 6), REBIN]):
        if words == REBIN:
            book(600, seed * 100 + step, ["2026-01", "2026-02"]).to_csv(folder / "loans.csv", index=False)
        if step and words in COMMANDS[:5]:
            killed += run(words, flushes=draw.randint(1, 16 if words == REBIN else 6 if "monitor" in words else 2))
        run(words)
        for path in look_alikes(folder, draw):
            with suppress(FileExistsError):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("xb") as file:
                    # A list of the other foreign files, as a journal of ours would be.
                    foreign[path] = "\n".join(map(str, ["mine", *foreign])).encode()
                    file.write(foreign[path])
    assert killed >= 8
    assert {path for path in Path(folder, "tmp").rglob("*") if path.is_file()} <= foreign.keys()
