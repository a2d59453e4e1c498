import pandas as pd
import pytest

from analysis.datasets.labour.images import ImageSummary, default_bin_starts
from analysis.datasets.labour.references import References
from analysis.results import TooLittleDataError
from analysis.stats.age_scales import AgeScale
from foundation.errors import UserError

BINS = AgeScale(default_bin_starts())
BANDS = """\
Sex,Age group,Employed
Women,16 to 19 years,100
Women,25-34,"1,000"
Women,65+,100
Men,16 to 19 years,300
Men,25-34,600
Men,65 years and over,300
"""


def gaps(tmp_path, content, scale=BINS):
    (tmp_path / "ages.csv").write_text(content)
    references = References()
    references.read_labour_force(tmp_path / "ages.csv")
    return references.age_gaps(scale)


def test_a_band_is_spread_evenly_over_its_years():
    assert BINS.of_band(16, 19) == 2.5
    assert BINS.of_band(35, 44) == 5
    assert BINS.of_band(65, None) == pytest.approx((10 * 6 + 5 * 7) / 15)
    assert AgeScale(default_bin_starts(), oldest=74).of_band(65, None) == 6
    assert AgeScale(None).of_band(25, 34) == 30


def test_a_median_lies_between_the_middles_of_two_bins():
    assert [BINS.of_age(age) for age in (30, 37.5, 45, 55)] == [4, 4.5, 5, 5.5]
    contain = AgeScale(default_bin_starts(), "contain")
    assert [contain.of_age(age) for age in (34.9, 35, 54.9)] == [4, 5, 5]


def test_bands_are_weighted_by_their_workers(tmp_path):
    [found] = gaps(tmp_path, BANDS).to_dict("records")
    assert found["women"] == pytest.approx((100 * 2.5 + 1000 * 4 + 100 * 19 / 3) / 1200)
    assert found["men"] == pytest.approx((300 * 2.5 + 600 * 4 + 300 * 19 / 3) / 1200)


@pytest.mark.parametrize("extra", ["Both sexes,25-34,1600", "Men,Total,1200", "Men,16 to 24,350"])
def test_rows_that_sum_others_are_not_counted_twice(tmp_path, extra):
    plain = f"{BANDS}Men,20 to 24,50\n"
    pd.testing.assert_frame_equal(gaps(tmp_path, f"{plain}{extra}\n"), gaps(tmp_path, plain))


def test_a_year_with_a_missing_band_gets_no_mean(tmp_path):
    assert gaps(tmp_path, BANDS.replace("Men,25-34,600", "Men,25-34,–")).empty


def test_medians_by_group_and_year_take_the_groups_short_names(tmp_path):
    found = gaps(
        tmp_path,
        "year,industry,gender,median_age\n"
        "2020,Sales and office occupations,F,42\n2020,sales,M,39\n"
        "2020,Natural resources and construction,F,30\n2020,Resources,M,45\n",
    )
    assert found.set_index("group")["gap"].to_dict() == pytest.approx(
        {"Resources": 1, "Sales": -0.2}
    )


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("Men,30 to 39,5", "row 8, column Age group: '30 to 39' overlaps"),
        ("Men,25-34,5", "row 8 gives different figures for the same year"),
        ("Men,young,5", "'young' is not an age range"),
    ],
)
def test_a_fault_is_named(tmp_path, extra, message):
    with pytest.raises(UserError, match=message):
        gaps(tmp_path, f"{BANDS}{extra}\n")


def test_a_studys_own_bins_are_read_from_their_words():
    def starts(*words):
        return ImageSummary(pd.DataFrame(), bin_words=list(words)).bin_starts()

    assert starts("Under 30", "30 to 49", "50 or over") == [0, 30, 50]
    with pytest.raises(TooLittleDataError, match="do not say which years"):
        starts("Young", "Old")
