from datetime import date

import pytest

from binloom.errors import InputError
from binloom.settings.file import load_settings


def settings_from(folder, text, *layers):
    (folder / "binloom.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings(folder / "binloom.yaml", *layers)


def test_paths_are_relative_to_the_file_and_flags_win(here):
    (here / "project").mkdir()
    text = "data: loans/*.csv\ntarget: {column: y, bad: [lost]}\nbinning: {max_bins: 4}\nrules:\nwindow:\n"
    flags = {
        "scoring_data": "new.csv",
        "target": {"column": "z", "good": None},
        "binning": {"method": "tree"},
    }
    settings = settings_from(here / "project", text, flags)
    assert (settings.data, settings.store) == (f"{here}/project/loans/*.csv", f"{here}/project/binloom-store")
    assert settings.scoring_data == f"{here}/new.csv"
    assert (settings.target.column, settings.target.bad) == ("z", ("lost",))
    assert (settings.binning.method, settings.binning.max_bins, settings.rules.cap) == ("tree", 4, 0.05)


def test_text_stays_text(here):
    text = "target: {column: y, bad: yes, good: [No, 007]}\nexclude: [2019, on]\nvariables: {12: {levels: [NO]}}"
    settings = settings_from(here, text)
    assert (settings.target.bad, settings.target.good) == (("yes",), ("No", "007"))
    assert (settings.exclude, settings.variables["12"].levels) == (("2019", "on"), ("NO",))


@pytest.mark.parametrize("day", ["2026-02", "2026-02-28", "20260228"])
def test_as_of(here, day):
    assert settings_from(here, f"as_of: {day}").as_of == date(2026, 2, 28)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(here, encoding):
    assert settings_from(here, "target: 违约\r\nid: n\r\n".encode(encoding)).roles == {
        "target": "违约",
        "id": "n",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("binning: {max_bin: 4}", "binning: unknown key 'max_bin'. Did you mean 'max_bins'"),
        ("id: a\nid: b", "line 2: the key 'id' is repeated"),
        ("variables: {age: {cuts: [9, 4, 1]}}", "age: cuts must rise"),
        ("target: y\nid: Y", "both the target and the id"),
        ("window: 6\nmaturity: 6", "no mature loans"),
        ("as_of: 2026-13", "as_of"),
        ("as_of: 01/02/2026", "as 2026-06-30"),
        ("- a", "key: value"),
        ("a: [", "line 1"),
        ("[" * 5000, "not YAML"),
        (b"id: \xe9", "UTF-8"),
        ("#" * 2**21, "1 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_settings_name_their_cause(here, text, message):
    with pytest.raises(InputError, match=message):
        settings_from(here, text)


def test_a_password_is_refused_without_being_repeated(here):
    with pytest.raises(InputError, match="PGPASSWORD") as refusal:
        settings_from(here, "data: {postgres: 'postgresql://me:hunter2@127.0.0.1/risk', query: SELECT 1}")
    assert "hunter2" not in str(refusal.value)


def test_an_exclude_flag_adds_to_the_files_list(here):
    assert settings_from(here, "exclude: leak", {"exclude": ["w", "leak"]}).exclude == ("leak", "w")
