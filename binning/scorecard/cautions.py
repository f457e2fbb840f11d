"""What a validator should know of a scorecard, though it keeps every limit."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from binloom.binning.policy import MonitoringPolicy
from binloom.binning.scorecard.eligibility import Evidence
from binloom.binning.spec import Scorecard
from binloom.binning.tables import Columns


def cautions(
    card: Scorecard,
    evidence: Mapping[str, Evidence],
    performance: Sequence[Columns],
    shifts: Sequence[Columns],
    policy: MonitoringPolicy,
) -> Iterator[Columns]:
    """`performance` and `shifts` are the rows of the performance and samples tables."""
    fitted, *others = performance
    subject, figure, name = (
        ("rank_correlation", "rank", "The rank correlation") if card.link else ("gini", "gini", "Gini")
    )
    output = "prediction" if card.link else "score"
    for row in others:
        found = f"{name} is {row[subject]:.3f} in `{row['sample']}`, against {fitted[subject]:.3f} where it was fitted"
        if row[f"{figure}_lower"] <= 0:
            yield {"subject": subject, "caution": f"{found}. The {output} may be no better than chance"}
        elif row[f"{figure}_upper"] < (1 - policy.gini_drop) * fitted[subject]:
            yield {"subject": subject, "caution": f"{found}. The {output} is overfitted, or those rows differ"}
        # With outliers, the true figure says only where they fell.
        if card.link and (r2 := row["r2"] if np.isnan(row["capped_r2"]) else row["capped_r2"]) <= 0:
            found = f"R² is {r2:.3f} in `{row['sample']}`"
            yield {"subject": "r2", "caution": f"{found}. The model predicts those rows no better than their own mean"}
    if card.shift and abs(np.log(fitted["predicted"] / fitted["bad_rate"])) > np.log(policy.bad_rate_factor):
        found = f"bad_rate makes the mean PD {fitted['predicted']:.2%}, but {fitted['bad_rate']:.2%} are bad"
        yield {"subject": "bad_rate", "caution": f"{found}. `monitor` will alert on loans that are like them"}
    names = [term.variable for term in card.terms]
    for row in shifts:
        if row["variable"] in names and row["psi"] >= policy.alert:
            power = f"explains {row['explained']:.1%}" if card.link else f"a Gini of {row['gini']:.3f}"
            found = f"{row['variable']} has a PSI of {row['psi']:.2f} in `{row['sample']}`, and {power}"
            yield {"subject": row["variable"], "caution": f"{found}. Check that it is still filled in as it was"}
    yield from ({"subject": name, "caution": evidence[name].caution} for name in names if evidence[name].caution)
