"""Fine bins at both ends, where reject rules are found, and coarse ones between. The target plays no part."""

import math

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.limits import portion
from binloom.binning.fit.on_disk import Array, joined, spans
from binloom.binning.fit.ordered import Ordered
from binloom.binning.options import Options


def cuts(ordered: Ordered, options: Options) -> Floats:
    values, total = ordered.labelled.distinct, ordered.labelled.total
    # Place i is before the i-th distinct value, and the last place is after them all.
    running = ordered.labelled.running_at(ordered.labelled.every_cut)
    backwards = joined(running, (total - running[part][::-1] for part in spans(len(running))[::-1]))
    head, tail = _zone(running, options), [len(values) - place for place in _zone(backwards, options)]
    room = max(1, (options.max_bins or 1) - (len(head) - 1) - (len(tail) - 1))
    between = joined(running, (running[part] for part in spans(tail[-1] + 1, head[-1])))
    middle = [head[-1] + place for place in _even(between, room)]
    return values[[*head[1:], *middle, *tail[:0:-1]]]


def _zone(running: Array, options: Options) -> list[int]:
    """Where one end's fine bins meet, as places in `running`, the running total of rows from that end."""
    edge, fine = (portion(share or 0, int(running[-1])) for share in (options.edge_share, options.fine_share))

    def reach(units: float) -> int:
        return int(running.searchsorted(units, "right")) - 1

    end, places = reach(math.floor(edge)), [0]
    while places[-1] < end:
        furthest = reach(running[places[-1]] + math.floor(fine))
        places.append(min(end, max(furthest, places[-1] + 1)))
    if len(places) > 1 and int(running[end] - running[places[-2]]) < fine / 10:
        places.pop()
    return places


def _even(running: Array, bins: int) -> list[int]:
    """The places in `running` that divide its rows into `bins` near-equal bins, or give each value its own."""
    last = len(running) - 1
    bins, places = min(bins, last), [0]
    for left in range(bins, 1, -1):
        # Aiming at a share of what is left keeps one heavy value from starving the bins after it.
        aim = running[places[-1]] + (running[-1] - running[places[-1]]) / left
        over = int(running.searchsorted(aim))
        nearest = over - 1 if aim - running[over - 1] <= running[over] - aim else over
        places.append(min(max(nearest, places[-1] + 1), last - left + 1))
    return places[1:]
