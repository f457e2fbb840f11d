"""What a run prints when it ends."""

from collections.abc import Collection, Iterable, Mapping
from itertools import groupby
from typing import TYPE_CHECKING

import pandas as pd

from binloom.binning.reasons import Cause
from binloom.binning.spec.inputs import FAR_ADVICE
from binloom.binning.stability.findings import Level, ack_command
from binloom.cli.console import print_table, say, shown_path
from binloom.report import facts
from binloom.report.wording import OF_BINARY, Wording, model_kind, wording

if TYPE_CHECKING:
    from binloom.binning.spec import Spec
    from binloom.flows.draft import Draft
    from binloom.flows.monitor import Monitored
    from binloom.flows.rebin import Rebinned
    from binloom.store.manifest import ImportedCard, Manifest
    from binloom.tasks.apply import Scored

#: How many variables are listed, and how many watches or alerts of one kind.
TOP, ALIKE = 12, 6
#: Columns that are dropped for these causes are listed together, without the figures of each.
BRIEF_REASONS = {Cause.ID_LIKE: "id-like", Cause.FREE_TEXT: "free text"}


def draft(result: Draft) -> None:
    _findings(result.manifest, result.spec, result.tables)
    say("This is a draft: nothing was published. Run the same command without --draft to publish it.")
    say(f"Report   {shown_path(result.report)}")


def _findings(manifest: Manifest, spec: Spec, tables: Mapping[str, pd.DataFrame]) -> None:
    words = wording(spec)
    _headline(manifest, tables, words)
    _variables(tables["variables"], words, compared=manifest.parent is not None)
    for column in manifest.data.columns:
        if column.note:
            joined = _some(
                f"{cell!r} as {level!r}" for cell, level in spec.input_by_name[column.name].spellings.items()
            )
            say(f"Read {column.name}: {column.note}" + (f" ({joined})" if joined else ""))
    if "manual_changes" in tables:
        manual = tables["manual_changes"].drop_duplicates("variable")
        say(f"Set by hand: {_some(manual['variable'], 20)}")
        for row in manual[manual["flags"] != ""].itertuples():
            say(f"  {row.variable}: {row.flags}", "yellow")
    if "rules" in tables:
        _rules(tables)
    if manifest.card:
        _imported(manifest.card, tables)
    elif "scorecard" in tables:
        _scorecard(spec, tables, manifest.data.samples)
    say()


def rebin(result: Rebinned) -> None:
    version = result.version
    if not result.is_new:
        say(f"These rows and settings already made version {version.number}, so nothing new was published.")
    _findings(version.manifest, version.spec, version.tables())
    if result.champion == version:
        say(f"Version {version.number} is the champion.")
    else:
        old, new = result.champion.number, version.number
        for fault in result.held_back:
            say(f"Not promoted automatically: {fault}.", "yellow")
        first = "" if result.champion.damage else f"binloom diff {old} {new}, then "
        say(f"Version {old} is still the champion. Next: {first}binloom promote {new}.")
    say(f"Version  {shown_path(version.path)}")
    say(f"Report   {shown_path(version.report)}")
    for scored in result.scored:
        score(scored)


def score(scored: Scored) -> None:
    say(f"Scored   {shown_path(scored.path)} ({scored.rows:,} rows, version {scored.version})")
    if scored.out_of_scope:
        say(f"  {scored.out_of_scope:,} rows are outside the version's `where`, and have out_of_scope 1.", "yellow")
    for name, rows in scored.unseen.items():
        unseen = f"{rows:,} rows have a level or missing value that training never saw"
        say(f"  {name}: {unseen}, and got {scored.neutral}.", "yellow")
    for name, rows in scored.far.items():
        say(f"  {name}: {rows:,} rows are far outside its training values. {FAR_ADVICE}", "yellow")


def monitor(result: Monitored) -> None:
    verdict = result.verdict
    count = len(verdict.alerts)
    state = f"{count} alert{'s' * (count > 1)}" if count else "nothing needs action"
    say(f"Version {result.version.number} as of {verdict.period}: {state}.\n", "bold red" if count else "bold")
    hidden = [finding for finding in verdict.findings if finding.level is Level.WATCH][ALIKE:]
    for _, alike in groupby(verdict.alerts, lambda alert: alert.kind):
        hidden += list(alike)[ALIKE:]
    for finding in verdict.findings:
        if finding in hidden:
            continue
        if finding.level is Level.ALERT:
            say(f"ALERT     {finding.title}.", "red")
            say(f"          {finding.advice}\n          To accept it: {ack_command(finding.name)}")
        else:
            say(f"{finding.level:<10}{finding.title}.", "yellow" if finding.level is Level.WATCH else None)
    if hidden:
        say(f"... and {len(hidden):,} more: binloom show monitoring_findings --version {result.version.number}")
    say(f"\nReport   {shown_path(result.report)}")


def _headline(manifest: Manifest, tables: Mapping[str, pd.DataFrame], words: Wording) -> None:
    data, title = manifest.data, f"Version {manifest.version}" if manifest.version else "Draft"
    span = f", {months[0]} to {months[-1]}" if (months := data.layout.months) else ""
    labelled = data.labelled
    if data.layout.scale:
        mean, zeros = (words.rounded(column, facts.overall(tables, column)) for column in ("mean", "zero_share"))
        outcomes = f"mean {mean}, {zeros} zeros"
    else:
        outcomes = f"{data.bads:,} bad ({(data.bads or 0) / labelled:.2%})"
    say(f"{title}: {data.rows:,} rows{span}, {outcomes}.", "bold")
    here = " here" if manifest.card else ""
    for name, sample in data.samples.items():
        outcomes = f"{sample.labelled:,} with an outcome" if data.layout.scale else f"{sample.bads:,} bad"
        say(f"Sample {name}: {sample.rows:,} more rows, {outcomes}. Nothing was fitted on them{here}.")
    if labelled < data.rows:
        say(f"{data.rows - labelled:,} rows {words.unlabelled}, and count only towards PSI.")
    for note in filter(None, [facts.outliers(manifest), *facts.sample_outliers(manifest)]):
        say(f"{note}.", "bold yellow")
    say()


def _variables(table: pd.DataFrame, words: Wording, compared: bool) -> None:
    binned, gone = (table[(table["status"] == "dropped") == flag] for flag in (False, True))
    leaks = binned[binned["leaks"]]
    notes = [
        "leakage?" if row.leaks else "noise" if row.noise else "fallback" if row.status == "fallback" else ""
        for row in binned.itertuples()
    ]
    columns = [*_filled(binned, words.brief_variables), *(["decision"] * compared)]
    print_table(binned[columns].assign(note=notes).head(TOP), "variables")
    if len(binned) > TOP:
        say(f"... and {len(binned) - TOP:,} more: binloom show variables")
    if compared or len(gone) or len(leaks):
        say()
    if compared:
        decisions = binned["decision"].value_counts()
        say(f"Against the champion: {', '.join(f'{count} {name}' for name, count in decisions.items())}.")
    for reason, names in gone.groupby(gone["cause"].map(BRIEF_REASONS).fillna(gone["reason"])):
        say(f"Dropped, {reason}: {_some(names['variable'])}")
    if len(leaks):
        say(f"Likely leakage; check, then --exclude: {_some(leaks['variable'], 20)}", "yellow")


def _rules(tables: Mapping[str, pd.DataFrame]) -> None:
    rules, steps = tables["rules"], tables["waterfall"]
    confirmed = rules[rules["status"] == "confirmed"]
    say(f"\nRules: {len(confirmed)} of {len(rules)} candidates confirmed on held-out rows.", "bold")
    if len(confirmed):
        print_table(confirmed[["condition", "hit_share", "lift", "held_out_lift", "in_set"]].head(TOP), "rules")
        before, after = steps[steps["kind"] != "new"].iloc[-1], steps.iloc[-1]
        rates = (f"from {before[key]:.2%} to {after[key]:.2%}" for key in ("approval_rate", "bad_rate"))
        say("The set takes approvals {}, and their bad rate {}.".format(*rates))


def _scorecard(spec: Spec, tables: Mapping[str, pd.DataFrame], samples: Collection[str]) -> None:
    words, card = wording(spec), spec.scorecard
    kind = f"Model, by {model_kind(card)}" if card and card.link else "Scorecard"
    terms, selection = tables["coefficients"].dropna(subset="reliance"), tables["selection"]
    lines = tables["interactions"]["line"] if "interactions" in tables else None
    count = len(terms) - (0 if lines is None else len(lines))
    more = "" if lines is None else f", and {len(lines) or 'no'} interaction{'s' * (len(lines) != 1)}"
    say(f"\n{kind}: {count} variable{'s' * (count != 1)}{more}.", "bold")
    for line in () if lines is None else lines:
        say(f"  {line}")
    _performance(tables["performance"], words)
    if len(tables["performance"]) == 1:
        why = "other rows lack outcomes, or no variable qualified without them"
        say(f"There is no held-out {words.fit_name}: {why}.", "yellow")
    for row in tables["performance"][1:].itertuples():
        if row.sample not in samples and pd.notna(row.basis):
            say(f"{row.sample.capitalize()}: {row.basis[0].lower()}{row.basis[1:]}.")
    if "comparison" in tables:
        (champion, _), (before, after) = tables["comparison"].itertuples(), tables["comparison"][words.fit]
        seen = ", which the champion may have been fitted on" if champion.saw_rows else ""
        say(f"{words.fit_name} {after:.3f} against the champion's {before:.3f} on {champion.rows:,} rows{seen}.")
    for cause, why in {Cause.LEAKAGE: "for suspected leakage", Cause.CLOCK: "as a stand-in for time"}.items():
        if len(names := selection["variable"][selection["cause"] == cause]):
            say(f"Left out {why}: {_some(names, 20)}", "yellow")
    for row in selection[selection["cause"] == Cause.OVERRULED].itertuples():
        say(f"{row.variable} is {row.reason}.", "yellow")
    for caution in tables["cautions"]["caution"] if "cautions" in tables else ():
        say(f"Caution: {caution}.", "yellow")
    leaning = ", ".join(f"{row.variable} ({row.reliance:.0%})" for row in terms.head(5).itertuples())
    say(f"It leans most on {leaning}. Check that each is known when the decision is made.")


def _imported(card: ImportedCard, tables: Mapping[str, pd.DataFrame]) -> None:
    what = "Scorecard" if "scorecard" in tables else "Bins, with no points,"
    say(f"\n{what} from {card.name}, read in the {card.style} style.", "bold")
    if "performance" in tables:
        _performance(tables["performance"], OF_BINARY)
    for note in card.notes:
        say(note)


def _performance(table: pd.DataFrame, words: Wording) -> None:
    print_table(table[_filled(table, words.brief_performance)], "performance")


def _filled(table: pd.DataFrame, columns: str) -> list[str]:
    """Less those of the capped target, where it had no outliers."""
    return [name for name in columns.split() if not name.startswith("capped_") or table[name].notna().any()]


def _some(names: Iterable[str], most: int = 5) -> str:
    listed = list(names)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")
