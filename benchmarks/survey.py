"""Every command, flow and Python call on every shape of data, once each, to find the worst gap."""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from harness import BINLOOM, RIVAL, Timing, machine, prefect_server, print_table, timed
from synthetic import WORK, dataset

#: A server that records task runs in batches, as that of `binloom serve` does.
import binloom.flows.runtime  # noqa: F401

#: The commands that read the source. The others take as long whatever its format was.
READING = ("rebin", "score", "monitor")
ON_ROWS = (*READING, "init", "rebin --draft", "rebin --rules --scorecard", "reproduce", "import")
FORMATS = {"sql": "sql", "python": "py", "pmml": "pmml", "xlsx": "xlsx", "html": "html", "json": "json"}
ON_STORE = ("show", "versions", "query", "diff", "promote", *(f"export {name}" for name in FORMATS), "prune")
CALLS = ("Binner.fit", "transform", "split", "Scorecard.fit", "predict_proba", "load", "rebin flow", "score flow")


@dataclass(frozen=True)
class Shape:
    rows: int
    variables: int
    ending: str = "parquet"
    weights: bool = False
    levels: int = 0

    def __str__(self) -> str:
        extras = [", CSV"] * (self.ending == "csv") + [", weights, no periods"] * self.weights
        return (
            f"{self.rows:,} × {self.variables:,}{f', {self.levels:,} levels' if self.levels else ''}{''.join(extras)}"
        )

    @property
    def path(self) -> Path:
        return dataset(self.rows, self.variables, self.ending, self.weights, self.levels)

    @property
    def settings(self) -> dict:
        roles = {"weight": "weight", "exclude": ["month"]} if self.weights else {"period": "month"}
        return {
            "target": "bad",
            "id": "id",
            **roles,
            "variables": {"merchant": {"type": "categorical"}} if self.levels else {},
        }


SIZES = {"small": (10_000, 20), "large": (10**6, 100), "long": (10**7, 100), "wide": (50_000, 2000)}
SHAPES = {name: [Shape(*size), Shape(*size, "csv")] for name, size in SIZES.items()} | {
    "weights": [Shape(10**6, 100, weights=True)],
    "levels": [Shape(10**6, 20, levels=100_000), Shape(10**6, 20, "csv", levels=100_000)],
}


def commands(shape: Shape, folder: Path, server: dict[str, str]) -> Iterator[tuple[str, Timing]]:
    (config := folder / "binloom.yaml").write_text(json.dumps(shape.settings))
    data, out = shape.path, folder / "out"
    words = {
        "score": [data, "--out", f"{out}.parquet"],
        **dict.fromkeys(["rebin", "monitor", "rebin --draft", "rebin --rules --scorecard"], (data,)),
        "init": [data, "--target", "bad", "-c", folder / "new.yaml"],
        "reproduce": [1],
        "import": [folder / "card.csv", data, "--as-is"],
        "show": ["bins"],
        "query": ["SELECT version, max(iv) FROM variables GROUP BY 1"],
        "diff": [1, 2],
        "promote": [2],
        "prune": ["--yes"],
    }
    (folder / "card.csv").write_text(
        'variable,bin,points\nmoney_001,"[-inf,3000)",20\nmoney_001,"[3000,inf)",10\n'
        'count_002,"[-inf,1)",5\ncount_002,"[1,inf)",9\n'
    )
    if shape.ending == "csv":
        yield "DuckDB's parse", timed(*RIVAL, "parse", data)
    for name in READING if shape.ending == "csv" else (*ON_ROWS, *ON_STORE):
        command, *flags = name.split()
        if command == "export":
            flags = ["--format", flags[0], "--out", f"{out}.{FORMATS[flags[0]]}"]
        yield name, timed(BINLOOM, command, "-c", config, *flags, *words.get(name, ()), **server)


def calls(shape: Shape, folder: Path) -> Iterator[object]:
    """Each of CALLS in turn, once the frame has been read and all is imported."""
    import great_expectations  # noqa: F401
    import pandas as pd

    from binloom import Binner, Scorecard, load
    from binloom.flows.rebin import rebin
    from binloom.flows.score import score

    frame, own = pd.read_parquet(shape.path), {"variables": shape.settings["variables"]}
    X, y, weights = (
        frame.drop(columns=["id", "month", "bad", *["weight"] * shape.weights]),
        frame["bad"],
        frame.get("weight"),
    )
    yield None
    yield (binner := Binner(**own).fit(X, y, weights))
    yield binner.transform(X)
    yield binner.split("money_001", at=1234.5)
    yield (card := Scorecard(**own).fit(X, y, weights))
    yield card.predict_proba(X)
    yield load(folder / "binloom-store").transform(X, output="points")
    yield rebin(frame, settings=shape.settings, store=str(folder / "from python"))
    yield score(frame, str(folder / "out.parquet"), store=str(folder / "from python"))


def time_calls(group: str, folder: Path) -> None:
    ends = [time.perf_counter() for _ in calls(SHAPES[group][0], folder)]
    (folder / "calls.json").write_text(json.dumps([end - start for start, end in pairwise(ends)]))


def main(groups: list[str]) -> None:
    print(machine(), end="\n\n")
    found: dict[Shape, dict[str, Timing]] = {}
    with tempfile.TemporaryDirectory(dir=WORK) as home, prefect_server(Path(home)) as server:
        for group, shape in [(name, own) for name in groups for own in SHAPES[name]]:
            with tempfile.TemporaryDirectory(dir=WORK) as folder:
                found[shape] = dict(commands(shape, Path(folder), server))
                if shape.ending == "parquet" and group != "long":  # its frame alone would take 8 GB
                    timed(sys.executable, __file__, group, "--calls-in", folder, **server)
                    seconds = json.loads(Path(folder, "calls.json").read_text())
                    found[shape] |= {name: Timing(taken, 0) for name, taken in zip(CALLS, seconds, strict=True)}
            print(shape, {name: round(t.seconds, 1) for name, t in found[shape].items()}, file=sys.stderr)
    for names in ((*READING, "DuckDB's parse"), ON_ROWS[len(READING) :], ON_STORE, CALLS):
        print_table(
            ["Seconds (GB)", *names], (_row(shape, own, names) for shape, own in found.items() if names[0] in own)
        )


def _row(shape: Shape, timings: dict[str, Timing], names: tuple[str, ...]) -> list[object]:
    def cell(timing: Timing | None) -> str:
        memory = f" ({timing.gigabytes:.1f})" if timing and names[0] in ON_ROWS else ""
        return f"{timing.seconds:.1f}{memory}" if timing else ""

    return [shape, *(cell(timings.get(name)) for name in names)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=[*SHAPES], help=", ".join(SHAPES))
    parser.add_argument("--calls-in", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    time_calls(arguments.groups[0], arguments.calls_in) if arguments.calls_in else main(arguments.groups)
