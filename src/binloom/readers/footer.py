"""A last row of totals, averages or notes, which would otherwise be counted as a loan."""

import re
from collections.abc import Sequence

from binloom.errors import InputError
from binloom.readers.header import Row

_SUBTOTAL = r"sub[- ]?totals?|zwischensumme|sous-total|小计"
_TOTAL = rf"(grand )?totals?|total g[eé]n[eé]ral|totaal|totale|sum|summe|gesamt(summe|ergebnis)?|合计|总计|{_SUBTOTAL}"
_COUNT = r"\d[\d,. ]* ?(rows?|row\(s\)|records?|loans?|accounts?)( \w+)?"
#: Labels that make a footer by themselves: "TOTAL:", "Total (600 loans)", "Total: 600".
_SURE = re.compile(rf"\W*({_TOTAL})( ?[:：=].*| ?[(（]\D*\d.*|\W+{_COUNT})?\W*", re.IGNORECASE)
#: Labels that a loan may have too: the employer "Total Petroleum", the rating "Average".
_DOUBTFUL = re.compile(rf"\b({_TOTAL}|average|avg|mean|median|count|overall|mittelwert|平均值?)\b", re.IGNORECASE)
_MIN_ROWS = 20  # fewer do not show which columns are always filled


def refuse_footer(name: str, above: Sequence[Row], last: Row) -> None:
    """Raise if `last` is a footer, judging by its first filled cell and by a sample of the rows above it."""
    cells = {i: cell.strip() for i, cell in enumerate(last) if cell.strip()}
    position, label = next(iter(cells.items()), (0, ""))
    rows = [[cell.strip() for cell in row] for row in above if "".join(row).strip()]
    labels = [row[position] for row in rows if position < len(row)]
    if label in labels and not re.match(_SUBTOTAL, label, re.IGNORECASE):
        return  # a level of its column
    among_ids = labels and all(re.search(r"\d", cell) for cell in labels)
    # How many columns every row fills but this one.
    gaps = sum(all(column) and i not in cells for i, column in enumerate(zip(*rows, strict=False)))
    is_summary = _DOUBTFUL.search(label) and (among_ids or (gaps > 1 and len(rows) >= _MIN_ROWS))
    is_note = among_ids and gaps and len(cells) == 1 and label.count(" ") > max(cell.count(" ") for cell in labels)
    if _SURE.fullmatch(label) or is_summary or is_note:
        raise InputError(f"{name} ends with a row of totals or a note, labelled {label[:60]!r}. Remove that row.")
