"""The engine's step for a pair, once each of its two variables has been binned alone."""

from collections.abc import Sequence
from dataclasses import replace

from binloom.binning.binned import Binned, Job, bin_variable, dropped
from binloom.binning.fit.pairs import PairCounts
from binloom.binning.reasons import Cause, Reason
from binloom.binning.rows import Rows
from binloom.binning.scorecard.eligibility import Evidence


def bin_pair(rows: Rows, job: Job, parts: Sequence[Binned]) -> Binned:
    """A leak in either variable, or a doubt that it will hold for new applicants, is the pair's too."""
    alone = [part.result for part in parts if isinstance(part.result, Evidence)]
    axes = tuple(known.axis for known in alone if known.axis)
    if len(axes) < 2:
        name = next(part.row["variable"] for part in parts if isinstance(part.result, Reason) or not part.result.axis)
        return dropped(job.name, Cause.HALF_A_PAIR.reason(name), job.champion)
    trial_axes = tuple(
        part.trial.axis if part.trial and part.trial.axis else own for part, own in zip(parts, axes, strict=True)
    )
    if job.champion and [(a.name, a.type) for a in job.champion.axes] != [(a.name, a.type) for a in axes]:
        job = replace(job, champion=None)  # none of its bins could be counted
    others = [job.champion.axes] if job.champion else []
    found = bin_variable(job, PairCounts.of(job.name, rows.joint_counts, axes, trial_axes, others))
    if isinstance(found.result, Reason):
        return found
    for known in alone:
        if known.leakage:
            found = found.leaking(Cause.OF_ITS_HALF.reason(known.variable.name, known.leakage))
        if known.doubt and known.is_unreliable and isinstance(found.result, Evidence):
            doubt = Reason(known.doubt.cause, Cause.OF_ITS_HALF.reason(known.variable.name, known.doubt).text)
            found = replace(
                found,
                result=replace(found.result, doubt=doubt),
                trial=found.trial and replace(found.trial, doubt=doubt),
            )
    return found
