import io

import numpy as np
import pandas as pd
import pytest
from books import book, publish, scored

from binloom.report.decision import answers
from binloom.report.views import filled
from binloom.store.compare import compare


@pytest.mark.parametrize("name", ["changes", "scorecard_changes", "point_changes", "rule_changes"])
def test_diff_says_what_the_report_does(cli, awkward, name):
    store = ("--store", awkward[0].path.parents[1])
    printed, stored = (
        pd.read_csv(io.StringIO(cli(*command, name, "--format", "csv", *store).out))
        for command in (("diff", 1, 2, "--table"), ("show",))
    )
    pd.testing.assert_frame_equal(printed[list(stored)], stored)
    words = cli("diff", 1, 2, *store).out
    assert [text for text in stored.iloc[:, 0] if text not in words] == []


def test_point_changes_are_those_of_the_scored_rows(awkward, awkward_loans):
    changes = awkward[1].table("point_changes").set_index(["variable", "label"])
    old, new = (scored(awkward_loans, version, output="points") for version in awkward)
    level = awkward_loans["行业"]
    for name, rows in level.groupby(level).groups.items():
        assert changes["points_shift"]["行业", name] == pytest.approx(
            (new["行业_points"] - old["行业_points"])[rows].mean()
        )
    for column, points, label in (("points_before", old, "C | D"), ("points_after", new, "D")):
        assert {*points["grade_points"][awkward_loans["grade"] == "D"]} == {changes[column]["grade", label]}
    assert changes["points_after"]["lost"].isna().all()


def test_what_differs_besides_the_cuts_is_told(here):
    loans = book().assign(home=lambda frame: frame["home"].replace("own", "own, outright"))

    def version(groups, **late):
        return publish(loans, variables={"late": {"cuts": [1], **late}, "home": {"groups": groups}})

    old = version([["own, outright"], ["other", "rent"]])
    new = version([["own, outright", "other"], ["rent"]], special=[-9], missing="first")
    found = compare(old, new)["changes"].set_index("variable")
    assert found["edges_before"]["late"] == "1; special: none; missing: its own bin"
    assert found["edges_after"]["late"] == "1; special: -9; missing: in bin 1 of 2"
    assert found["edges_after"]["home"] == '{other, "own, outright"}, {rent}'
    better = answers(new.manifest, new.spec, filled(new.manifest, new.spec, new.tables()))["Is it better?"]
    assert "With no scorecard" in better.lines[0]


@pytest.mark.parametrize(
    ("ginis", "saw_rows", "verdict"),
    [
        ((0.4, 0.405), (False, False), "about as well as version 1"),
        ((0.4, 0.42), (False, False), "better than version 1, though that could be chance"),
        ((0.4, 0.6), (False, False), "better than version 1"),
        ((0.4, 0.6), (False, True), "better than version 1, but not in a fair test"),
        ((0.4, 0.42), (False, True), "though that could be chance, and the test is not fair"),
        ((0.6, 0.4), (False, True), "worse than version 1"),
        ((0.6, 0.4), (True, False), "worse than version 1, but not in a fair test"),
        ((np.nan, np.nan), (False, False), "cannot tell it from version 1"),
    ],
)
def test_the_verdict_claims_no_more_than_the_rows_show(demo, ginis, saw_rows, verdict):
    version = demo[1]
    tables = filled(version.manifest, version.spec, version.tables())
    tables["comparison"] = tables["comparison"].assign(gini=ginis, saw_rows=saw_rows)
    assert answers(version.manifest, version.spec, tables)["Is it better?"].headline.endswith(verdict)
