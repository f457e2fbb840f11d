import openpyxl
import pytest
from report_cases import BIN_HEADINGS, BRANCHES, ODD_LEVELS, ODD_NAMES

from binloom.export.workbook import write_workbook
from binloom.store import Store, monitoring

# openpyxl cannot read the solid fill of a data bar.
pytestmark = pytest.mark.filterwarnings("ignore:.*extension is not supported")


@pytest.fixture
def exported(tmp_path):
    def exported(version):
        write_workbook(tmp_path / "partial", Store(version.path.parents[1]), version)
        return openpyxl.load_workbook((tmp_path / "partial").rename(tmp_path / "book.xlsx"))

    return exported


def columns(sheet):
    return {heading.value: cells for heading, *cells in sheet.iter_cols()}


def values(cells):
    return [cell.value for cell in cells]


def test_bins_are_numbers_under_the_known_headings(exported, demo):
    book, bins = exported(demo[0]), demo[0].table("bins")
    iv = demo[0].table("variables").set_index("variable")["iv"]
    bins = bins.sort_values("variable", key=lambda names: -names.map(iv), kind="stable")
    wanted = {"Summary", "Variables", "Bins", "Stability", "Monitoring", "Rule set", "Scorecard", "Lineage"}
    assert wanted <= set(book.sheetnames)
    assert {sheet.freeze_panes for sheet in book} == {"B2"}
    found = columns(book["Bins"])
    assert list(found) == ["Variable", *BIN_HEADINGS]
    assert values(found["#Obs"]) == list(bins["obs"])
    assert values(found["WOE"]) == pytest.approx(list(bins["woe"]), rel=1e-14)
    assert found["%Bad_Rate"][0].number_format == "#,##0.00%"
    barred = {str(bar.sqref) for bar in book["Bins"].conditional_formatting if bar.rules[0].type == "dataBar"}
    assert barred == {f"{found[name][0].coordinate}:{found[name][-1].coordinate}" for name in ("%Bad_Rate", "Lift")}


def test_monitoring_reaches_the_summary_and_the_psi_grid(exported, demo):
    book, months = exported(demo[0]), monitoring.history(demo[0])["monitoring"]
    alerts = [row for row in book["Summary"].values if row[0] == "alert"]
    assert "credit_searches" in alerts[-1][3]
    grid = columns(book["PSI in monitoring"])
    last = months[months["period"] == "2026-06"].set_index("variable")["psi"]
    assert values(grid["2026-06"]) == pytest.approx(list(last[values(grid["Variable"])]))


def test_points_and_p_values_are_rounded_as_elsewhere(exported, demo):
    book = exported(demo[0])
    assert columns(book["Scorecard"])["Points"][0].number_format == "#,##0.00##"
    assert columns(book["Coefficients"])["p-value"][0].number_format == '[<0.0001]"<0.0001";#,##0.0000'
    assert "Lift by amount" not in columns(book["Rules"])


def test_text_never_becomes_a_formula(exported, odd):
    book = exported(odd)
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert not [cell for cell in cells if cell.data_type in "fe" or cell.hyperlink]
    found = columns(book["Bins"])
    assert set(values(found["Variable"])) == {"level", *ODD_NAMES}
    assert set(values(found["Bin"])) >= set(ODD_LEVELS)
    assert "Weighted obs" in found


def test_absent_tables_have_no_sheet_and_infinite_odds_are_spelled(exported, plain):
    book = exported(plain)
    assert not {"Stability", "Changes", "Rules", "Scorecard"} & set(book.sheetnames)
    assert "inf" in values(columns(book["Bins"])["Odds2"])


def test_a_large_group_lists_every_level_beside_its_points(exported, awkward):
    book, stored = exported(awkward[1]), awkward[1].table("scorecard").query("variable == 'branch'")
    found = columns(book["Scorecard"])
    rows = [
        row
        for row in zip(*(values(found[key]) for key in ("Variable", "Bin", "Points", "Share")), strict=True)
        if row[0] == "branch"
    ]
    points = {level: points for _, label, points, _ in rows for level in label.split(" | ")}
    assert {points[level] for level in BRANCHES} == {stored["points"][stored["label"].str.endswith("588 more")].item()}
    assert sum(row[3] or 0 for row in rows) == pytest.approx(1)
    for sheet in ("Bins", "Changes", "Point changes", "Lineage"):
        text = " ".join(str(value) for row in book[sheet].values for value in row)
        assert [level for level in BRANCHES if level not in text] == []
    assert "1 variable out of the scorecard" in str(list(book["Summary"].values))
