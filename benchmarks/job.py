"""Whole processes, side by side in one run: python benchmarks/job.py [PART]...

The parts are job, scale, small and survey; all but the survey run by default.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import BINLOOM, RIVAL, Timing, prefect_server, print_table, timed
from synthetic import WORK, dataset

MILLION = 1_000_000


@dataclass(frozen=True)
class Bench:
    folder: Path
    server: dict[str, str]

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


def median(run: Callable[[], Timing], times: int = 3) -> Timing:
    return sorted(run() for _ in range(times))[times // 2]


def row(name: str, timing: Timing, ratio: str = "") -> list[str]:
    return [
        name,
        f"{timing.seconds:.1f}" if timing.seconds > 3 else f"{timing.seconds:.2f}",
        f"{timing.gigabytes:.1f}",
        ratio,
    ]


def job(bench: Bench) -> None:
    data = dataset(MILLION, 100)
    theirs, their_card = bench.rival("optbinning", data), bench.rival("optbinning_scorecard", data)
    ours, temporary = median(lambda: bench.whole(data)), median(lambda: bench.whole(data, env=bench.no_server))
    watch, empty = (
        median(lambda: bench.command("monitor", data)),
        median(lambda: timed(*RIVAL, "empty_flow", **bench.server)),
    )
    rules, card = median(lambda: bench.whole(data, "--rules")), median(lambda: bench.rebin(data, "--scorecard"))
    net = (watch.seconds - empty.seconds) / (ours.seconds - empty.seconds)
    rows = [
        row("optbinning: fit, tables, transform", theirs),
        row("toad: decision tree, transform", bench.rival("toad", data)),
        row("`rebin --score`, server running", ours, f"{theirs.seconds / ours.seconds:.1f}× as fast as optbinning"),
        row("`rebin --score`, temporary server", temporary, f"{theirs.seconds / temporary.seconds:.1f}× as fast"),
        row("`rebin --score --rules`", rules, f"{rules.seconds / ours.seconds - 1:+.0%}"),
        row("optbinning's `Scorecard`", their_card),
        row("`rebin --scorecard`", card, f"{their_card.seconds / card.seconds:.1f}× as fast"),
        row("an empty flow", empty),
        row("`monitor`", watch, f"{net:.0%} of `rebin --score`, both net of the empty flow"),
    ]
    print_table(["1M × 100", "Seconds", "GB", "Ratio"], rows)


def scale(bench: Bench) -> None:
    (limit := bench.folder / "limit.yaml").write_text("memory_limit: 3GB\n")
    rows = []
    for small, large in (((MILLION, 100), (10 * MILLION, 100)), ((50_000, 100), (50_000, 2000))):
        first, second = (bench.whole(dataset(*shape), "-c", limit) for shape in (small, large))
        names = [f"{rows:,} × {variables:,}" for rows, variables in (small, large)]
        rows += [row(names[0], first), row(names[1], second, f"{second.seconds / first.seconds:.1f}× as long")]
    print_table(["`rebin --score`, `memory_limit: 3GB`", "Seconds", "GB", "Ratio"], rows)


def small(bench: Bench) -> None:
    rows = []
    for name, env in (("temporary server", bench.no_server), ("server running", bench.server)):
        floor = median(lambda env=env: timed(*RIVAL, "empty_flow_with_gx", **env))
        ours = median(lambda env=env: bench.rebin(dataset(10_000, 20), env=env))
        rows.append(row(f"an empty flow that imports GX, {name}", floor))
        rows.append(row(f"`rebin`, {name}", ours, f"{ours.seconds / floor.seconds:.2f}× as long"))
    floor = median(lambda: timed(sys.executable, "-c", "import duckdb, pandas"), 7)
    rows.append(row('`python -c "import duckdb, pandas"`', floor))
    for words in ("--help", "versions", "show bins"):
        store = [] if words == "--help" else ["--store", bench.folder / "store"]
        ours = median(partial(timed, BINLOOM, *words.split(), *store), 7)
        rows.append(row(f"`{words}`", ours, f"{ours.seconds / floor.seconds:.2f}× as long"))
    print_table(["10,000 × 20", "Seconds", "GB", "Ratio"], rows)


def survey(bench: Bench) -> None:
    """Every command on every shape, to find the worst gap."""
    shapes = {
        "10,000 × 20, CSV": dataset(10_000, 20, "csv"),
        "1M × 100, CSV": dataset(MILLION, 100, "csv"),
        "1M × 100, no periods": dataset(MILLION, 100),
        "1M × 100, weights": dataset(MILLION, 100, weights=True),
        "1M × 20, and 100,000 levels": dataset(MILLION, 20, levels=100_000),
        "50,000 × 2,000": dataset(50_000, 2000),
    }
    out = bench.folder / "out"

    def commands(data: Path) -> dict[str, list[object]]:
        return {
            "score": ["score", data, "--out", f"{out}.parquet"],
            "monitor": ["monitor", data],
            "reproduce": ["reproduce", 1],
            "show": ["show", "bins"],
            "export sql": ["export", "--format", "sql", "--out", f"{out}.sql"],
            "export xlsx": ["export", "--format", "xlsx", "--out", f"{out}.xlsx"],
        }

    def measure(name: str, data: Path) -> list[str]:
        first = bench.rebin(data, *["--weight", "weight"] * ("weights" in name), period="no periods" not in name)
        timings = [first, *(bench.command(*words) for words in commands(data).values())]
        return [name, *(f"{t.seconds:.1f}" for t in timings), f"{max(t.gigabytes for t in timings):.1f}"]

    print_table(["Seconds", "rebin", *commands(out), "Most GB"], map(measure, shapes, shapes.values()))


if __name__ == "__main__":
    WORK.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder, prefect_server(Path(folder, "prefect")) as server:
        bench = Bench(Path(folder), server)
        for env in (bench.no_server, server):  # first runs make Prefect's database and the report's script
            bench.rebin(dataset(10_000, 20), env=env)
        for part in sys.argv[1:] or ["job", "scale", "small"]:
            {"job": job, "scale": scale, "small": small, "survey": survey}[part](bench)
