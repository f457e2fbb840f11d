import subprocess
import sys

import pytest

from binloom.binning.options import Options, resolve
from binloom.errors import InputError

COMMON = Options(max_bins=5, trend="ascending", special=(-9,))


def test_own_settings_lie_over_common_ones_and_defaults():
    found = resolve(COMMON, Options(trend="peak"), "age")
    assert (found.method, found.trend, found.max_bins, found.min_share) == ("optimal", "peak", 5, 0.01)


@pytest.mark.parametrize(
    ("own", "method", "max_bins"),
    [({"method": "head_tail"}, "head_tail", 16), ({"cuts": [1]}, "manual", None)],
)
def test_another_method_inherits_only_what_all_share(own, method, max_bins):
    found = resolve(COMMON, Options(**own), "age")
    assert (found.method, found.max_bins, found.trend, found.special) == (method, max_bins, None, (-9,))


def test_a_subclass_resolves_to_plain_options():
    class Wider(Options):
        model_score: bool = True

    assert resolve(COMMON, Wider(), "age") == resolve(COMMON, None, "age")


@pytest.mark.parametrize(
    ("own", "words"),
    [
        ({"method": "head_tail", "min_share": 0.05}, "head_tail does not take min_share"),
        ({"method": "optimum"}, "Did you mean 'optimal'"),
        ({"maxbins": 3}, "Did you mean 'max_bins'"),
        ({"min_share": 5}, "min_share"),
        ({"method": "manual"}, "either cuts or groups"),
        ({"cuts": [1, 1]}, "no repeats"),
        ({"cuts": [1], "type": "categorical"}, "takes groups"),
        ({"groups": [["a"]], "type": "numeric"}, "takes cuts"),
        ({"groups": [[4], ["4.0"]]}, "'4' is in groups twice"),
        ({"groups": [[True]]}, "in quotes"),
        ({"min_bins": 6}, "over max_bins 5"),
        ({"pinned": [1, 2, 3, 4, 5]}, "more bins than max_bins"),
        ({"min_share": 0.3, "max_share": 0.2}, "over max_share"),
        ({"special": ["NaN"]}, "cannot be special"),
        ({"method": "quantile_search", "candidates": ["manual"]}, "cannot be one of the candidates"),
        ({"woe_sign": "bad_over_good"}, "holds for all variables"),
    ],
)
def test_wrong_settings_name_the_variable(own, words):
    with pytest.raises(InputError, match=f"^age: .*{words}"):
        resolve(COMMON, Options.parse(own, "age"), "age")


def test_options_import_no_numpy():
    code = "import sys, binloom.binning.options; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
