"""SAS data sets, and their special missing values."""

from pathlib import Path
from string import ascii_uppercase

import numpy as np
import pandas as pd

from binloom.binning.spec.expected import Expected
from binloom.binning.spec.inputs import fold
from binloom.binning.spec.values import code_number, number_text
from binloom.errors import InputError
from binloom.readers.part import Part
from binloom.readers.request import Request
from binloom.readers.typed import frame_part
from binloom.sql.database import Database

#: A special missing value is a NaN with a tag. By its version, SAS tags it with the letter or with a number.
_TAGS = {"._": (ord("_"), 0)} | {f".{letter}": (ord(letter), 2 + i) for i, letter in enumerate(ascii_uppercase)}


def sas_part(db: Database, path: Path, request: Request, encoding: str) -> Part:
    try:
        frame = pd.read_sas(path, format="sas7bdat", encoding=encoding)
    except UnicodeError:
        raise InputError(
            f"{path} holds text that is not {encoding}. Name its encoding with --encoding, such as cp1252."
        ) from None
    except Exception as error:  # the parser has no error type of its own: damage surfaces as any of a dozen
        if isinstance(error, MemoryError | OSError):
            raise
        raise InputError(f"{path} is not a readable SAS file ({error}). Export it again.") from None
    wants = {fold(name): expected for name, expected in request.columns.items()}
    for name in frame.select_dtypes("float"):
        if expected := wants.get(fold(name), request.others):
            frame[name] = _with_codes(frame[name].to_numpy(), expected)
    return frame_part(db, frame, request, str(path))


def _with_codes(numbers: np.ndarray, expected: Expected) -> np.ndarray:
    """A numeric column with its declared special missing values as codes. The others stay missing."""
    words = sorted(word for word in expected.words if word.upper() in _TAGS)
    if not words:
        return numbers
    missing, as_text = np.isnan(numbers), expected.kind == "text"
    tags = ~(numbers.view(np.uint64) >> 40).astype(np.uint8)  # the third byte, inverted; pandas keeps every bit
    cells = np.array([number_text(number) for number in numbers], object) if as_text else numbers.copy()
    cells[missing] = None
    for word in words:
        cells[missing & np.isin(tags, _TAGS[word.upper()])] = word if as_text else code_number(word)
    return cells
