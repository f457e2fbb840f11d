"""Time whole processes side by side, as medians of runs that take turns, with their peak memory."""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import BINLOOM, RIVAL, Timing, alternate, machine, prefect_server, print_table, timed
from public_data import DATA
from synthetic import WORK, dataset


@dataclass(frozen=True)
class Bench:
    folder: Path
    server: dict[str, str]
    #: The rows of the main table.
    rows: int
    rounds: int

    @property
    def no_server(self) -> dict[str, str]:
        return {"PREFECT_HOME": str(self.folder / "temporary")}

    def command(self, *words: object, env: dict[str, str] | None = None) -> Timing:
        return timed(BINLOOM, *words, "--store", self.folder / "store", **env or self.server)

    def rebin(self, data: Path, *more: object, env: dict[str, str] | None = None, period: bool = True) -> Timing:
        shutil.rmtree(self.folder / "store", ignore_errors=True)
        roles = ["--target", "bad", "--id", "id", *(["--period", "month"] if period else [])]
        return self.command("rebin", data, *roles, *more, env=env)

    def whole(self, data: Path, *more: object, env: dict[str, str] | None = None) -> Timing:
        """From the file to a published version, its report and a WOE file."""
        return self.rebin(data, "--score", data, *more, env=env)

    def rival(self, name: str, data: Path) -> Timing:
        return timed(*RIVAL, name, data, self.folder / "rival.out")

    def compare(self, title: str, jobs: dict[str, Callable[[], Timing]]) -> None:
        """Print a table of the jobs, with each one's time as a multiple of the first's."""
        timings = alternate(jobs, self.rounds)
        first = next(iter(timings.values())).seconds
        rows = [[n, f"{t.seconds:.2f}", f"{t.gigabytes:.1f}", f"{t.seconds / first:.2f}"] for n, t in timings.items()]
        print_table([title, "Seconds", "GB", "Times the first"], rows)


def headline(bench: Bench) -> None:
    """The whole job on a large table, against optbinning alone."""
    data = dataset(bench.rows, 100)
    jobs = {
        "`rebin --score`, server running": partial(bench.whole, data),
        "`rebin --score`, temporary server": partial(bench.whole, data, env=bench.no_server),
        "optbinning": partial(bench.rival, "optbinning", data),
        "optbinning, quantile pre-bins": partial(bench.rival, "optbinning_quick", data),
        "Only decoding the source and writing the output": partial(bench.rival, "floor", data),
    }
    bench.compare(f"{bench.rows:,} × 100", jobs)


def ordinary(bench: Bench) -> None:
    """A file of the size that most users have, where starting up is most of the time. No server is running."""
    data, alone = DATA / "cs-training.csv", partial(bench.command, env=bench.no_server)

    def rebin(*more: object) -> Timing:
        shutil.rmtree(bench.folder / "store", ignore_errors=True)
        return alone("rebin", data, "--target", "SeriousDlqin2yrs", *more)

    jobs = {
        "optbinning": partial(bench.rival, "optbinning_credit", data),
        "`rebin --draft`": partial(rebin, "--draft"),
        "`rebin --score`": partial(rebin, "--score", data),
        "`score`": partial(alone, "score", data, "--out", bench.folder / "scored.parquet"),
    }
    bench.compare("Give Me Some Credit", jobs)


def job(bench: Bench) -> None:
    """The other commands and rivals on the large table."""
    data = dataset(bench.rows, 100)
    jobs = {
        "`rebin --score`": partial(bench.whole, data),
        "`monitor`": partial(bench.command, "monitor", data),
        "`rebin --score --rules`": partial(bench.whole, data, "--rules"),
        "an empty flow": partial(timed, *RIVAL, "empty_flow", **bench.server),
        "toad: decision tree, transform": partial(bench.rival, "toad", data),
    }
    bench.compare(f"{bench.rows:,} × 100", jobs)


def card(bench: Bench) -> None:
    """The job with a scorecard."""
    data, stronger = dataset(bench.rows, 100), bench.folder / "stronger.yaml"
    stronger.write_text(json.dumps({"scorecard": {"fit": "joint", "interactions": 10}}))
    cards = {
        "`rebin --scorecard`": partial(bench.rebin, data, "--scorecard"),
        "with `fit: joint` and `interactions: 10`": partial(bench.rebin, data, "-c", stronger),
        "optbinning's `Scorecard`": partial(bench.rival, "optbinning_scorecard", data),
    }
    bench.compare(f"{bench.rows:,} × 100", cards)


def continuous(bench: Bench) -> None:
    """The same variables with each kind of target."""
    jobs = {
        "`rebin --score`": partial(bench.whole, dataset(bench.rows, 100)),
        "`rebin --score --continuous`": partial(bench.whole, dataset(bench.rows, 100, losses=True), "--continuous"),
    }
    bench.compare(f"{bench.rows:,} × 100", jobs)


def small(bench: Bench) -> None:
    for name, env in (("temporary server", bench.no_server), ("server running", bench.server)):
        jobs = {
            "an empty flow that imports GX": partial(timed, *RIVAL, "empty_flow_with_gx", **env),
            "`rebin`": partial(bench.rebin, dataset(10_000, 20), env=env),
        }
        bench.compare(f"10,000 × 20, {name}", jobs)
    light = {
        '`python -c "import duckdb, pandas"`': partial(timed, sys.executable, "-c", "import duckdb, pandas"),
        "`--help`": partial(timed, BINLOOM, "--help"),
        "`versions`": partial(bench.command, "versions"),
        "`show bins`": partial(bench.command, "show", "bins"),
    }
    bench.compare("Commands that run no flow", light)


PARTS = {part.__name__: part for part in (headline, ordinary, job, card, continuous, small)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--rows", type=int, default=1_000_000, help="rows of the large table")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each job")
    arguments = parser.parse_args()
    print(f"{machine()}; medians of {arguments.rounds}\n")
    WORK.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder, prefect_server(Path(folder, "prefect")) as server:
        bench = Bench(Path(folder), server, arguments.rows, arguments.rounds)
        for env in (bench.no_server, server):  # first runs make Prefect's database and the report's script
            bench.rebin(dataset(10_000, 20), env=env)
        for part in arguments.parts:
            PARTS[part](bench)
