"""The names that binloom makes out of two variables' names: those of pairs, interactions and two-condition rules."""

from hashlib import sha256

#: PostgreSQL cuts a column's name at 63 bytes, and `reject_` or `_points` takes 7 of them.
MOST_BYTES = 56


def joined_name(*words: str) -> str:
    """The words, joined by underscores.

    If that is too long, the longest words lose their ends, and six characters of the whole name's hash are added. So it
    depends on no other name, and stays the same from version to version.
    """
    whole = "_".join(words)
    if len(whole.encode()) <= MOST_BYTES:
        return whole
    kept, mark = list(words), sha256(whole.encode()).hexdigest()[:6]
    while len((name := "_".join([*(word.rstrip("_ ") for word in kept), mark])).encode()) > MOST_BYTES:
        longest = max(range(len(kept)), key=lambda place: len(kept[place].encode()))
        kept[longest] = kept[longest][:-1]
    return name
