"""What is refused, masked or left out before Prefect or a log can keep it. None of this needs a server."""

import os
import pickle
import signal

import duckdb
import pytest
from books import book, publish
from postgres_server import free_port

from binloom.errors import InputError
from binloom.flows.rebin import rebin
from binloom.privacy import masked_message
from binloom.settings.file import load_settings
from binloom.tasks.base import TaskFailed, step

ADDRESSES = [
    "postgresql://ann:hunter2@127.0.0.1/risk",
    "mysql+pymysql://ann:hunter2@127.0.0.1/risk",
    "postgresql://127.0.0.1/risk?password=hunter2",
    "host=127.0.0.1 password = hunter2",
    "Server=127.0.0.1;Uid=ann;Pwd=hunter2",
    "ann:hunter2@127.0.0.1/risk",
]


@pytest.mark.parametrize("address", ADDRESSES)
@pytest.mark.parametrize("flag", [[], ["--score"], ["--store"], ["--config"], ["--exclude"]], ids=str)
def test_a_password_in_any_flag_is_refused_and_not_repeated(cli, flag, address):
    ran = cli("rebin", "--target", "bad", *flag, address)
    assert ran.code == 2
    assert "holds a password" in ran.err
    assert "hunter2" not in ran.out + ran.err


@pytest.mark.parametrize("where", ["pwd = 1", "has_password = 1", "email LIKE '%@x.org' AND at > '10:30'"])
def test_a_condition_is_not_taken_for_a_password(where):
    assert load_settings(None, {"where": where, "data": "C:/loans/ann@bank.csv"}).where == where


def test_prefect_is_told_plain_settings_and_only_the_type_of_the_rest():
    settings = {"id": "loan", "window": 12, "where": "name <> 'Zelda'", "exclude": ["x"]}
    told = rebin.with_options(retries=1).serialize_parameters({"data": book(5), "target": "bad", "settings": settings})
    assert told == {
        "data": "<DataFrame>",
        "target": "bad",
        "settings": {"id": "loan", "window": 12, "where": "<str>", "exclude": "<tuple>"},
    }


@pytest.mark.parametrize("cell", ["Zelda", "O'Zelda", 'a" Zelda', "a' \" Zelda", "a\\", "column 'Zelda'", "a\nZelda"])
def test_a_quoted_cell_is_masked(cell):
    message = masked_message(InputError(f"Column 'debt' has {cell!r} and 'Zelda'. Correct the file's rows."))
    assert message.splitlines()[0] == "Column 'debt' has *** and ***. Correct the file's rows."


def test_a_librarys_words_stay_masked_after_the_trip_back_from_dask():
    @step
    def read():
        try:
            raise duckdb.ConversionException("Zelda is no number")
        except duckdb.Error as error:
            raise InputError(f"where: {error}") from None

    with pytest.raises(TaskFailed, match=r"where: \*\*\*") as raised:
        read.task().fn()
    error = pickle.loads(pickle.dumps(raised.value)).error
    assert "Zelda" in str(error)
    assert "Zelda" not in masked_message(error)


def test_a_condition_that_fails_on_a_cell_is_masked(here):
    with pytest.raises(InputError, match=r"rent|own|other") as raised:
        publish(book(200), where="home::INT > 0")
    assert masked_message(raised.value).startswith("where: ***\n")


def test_serve_refuses_a_password_in_prefect_yaml_before_it_starts_anything(cli, here, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    (here / "binloom.yaml").write_text("target: bad\n")
    (here / "prefect.yaml").write_text(f"deployments: [{{name: x, parameters: {{data: '{ADDRESSES[0]}'}}}}]")
    ran = cli("serve", "--port", free_port())
    assert (ran.code, "Prefect stores" in ran.err) == (2, True)
    assert "Starting" not in ran.err
