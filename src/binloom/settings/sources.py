"""Where data comes from, and the settings that settle what a file leaves ambiguous."""

import io
from typing import Literal

from pydantic import field_validator

from binloom.model import Model
from binloom.privacy import holds_password


class ReadOptions(Model):
    """The `read:` section of the settings file. What is left at None is worked out from the data."""

    encoding: str = "utf-8"
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None  # in strptime codes, such as %d/%m/%Y; or sas, for its day numbers
    sheet: str | None = None
    missing: tuple[str, ...] = ()  # words that are missing in every column, besides the usual ones

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise ValueError(f"{encoding!r} is not a text encoding. Try utf-8, cp1252 or gbk.") from None
        return encoding

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter in ("tab", r"\t"):
            return "\t"
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
            raise ValueError("give one character, such as ';', or the word tab.")
        return delimiter

    @field_validator("date_format")
    @classmethod
    def _has_a_year(cls, date_format: str | None) -> str | None:
        if date_format is not None and date_format.lower() != "sas" and "%y" not in date_format.lower():
            raise ValueError("give strptime codes that include the year, such as '%d/%m/%Y' or '%y-%b', or sas.")
        return date_format

    @field_validator("missing", mode="before")
    @classmethod
    def _as_words(cls, words: object) -> object:
        """YAML reads `missing: [-999]` as a number, and `missing: unknown` as no list."""
        listed = words if isinstance(words, list | tuple) else [words]
        return tuple(str(word).strip() for word in listed if word is not None)


class DuckDBTable(Model):
    duckdb: str  # the database file
    table: str


class PostgresQuery(Model):
    postgres: str  # such as postgresql://analyst@warehouse/risk
    query: str
    password_secret: str | None = None  # the name of a Prefect Secret block

    @field_validator("postgres")
    @classmethod
    def _url_without_password(cls, url: str) -> str:
        """Settings are stored in manifests and in Prefect, so a password must never be among them."""
        if holds_password(url):
            raise ValueError("the URL holds a password. Remove it, and set PGPASSWORD or password_secret.")
        if not url.startswith(("postgresql://", "postgres://")):
            raise ValueError("give a URL such as postgresql://user@host:5432/database.")
        return url


Source = str | DuckDBTable | PostgresQuery
