"""scikit-learn's own checks of an estimator."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from binloom import Binner

pytestmark = pytest.mark.filterwarnings("ignore")

ONE_AND_TWO = "Its target is 1 and 2. Which of those is bad would be a guess, so Binner takes only 0 and 1."
CANNOT_APPLY = {
    "check_fit1d": "One variable may be given as an array of one dimension.",
    "check_estimators_dtypes": ONE_AND_TWO,
    "check_sample_weights_pandas_series": ONE_AND_TWO,
    "check_sample_weights_not_an_array": ONE_AND_TWO,
    "check_sample_weights_shape": ONE_AND_TWO,
    "check_sample_weights_not_overwritten": ONE_AND_TWO,
}


class TwoIsBad(Binner):
    def fit(self, X, y, sample_weight=None):
        return super().fit(X, np.asarray(y) - 1 if y is not None and np.max(np.asarray(y)) == 2 else y, sample_weight)


def test_binner_passes_every_check_that_applies():
    results = check_estimator(Binner(), expected_failed_checks=CANNOT_APPLY)
    assert {result["check_name"] for result in results if result["status"] == "xfail"} == set(CANNOT_APPLY)


def test_the_checks_with_a_target_of_one_and_two_fail_for_that_alone():
    results = check_estimator(TwoIsBad(), on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == ["check_fit1d"]
