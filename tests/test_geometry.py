import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cog_tool.geometry import Box, Frame, Point, Size, crop_around, fit_to_patches
from cog_tool.models.dialects import all_dialects

sizes = st.builds(Size, st.integers(1, 25_000), st.integers(1, 5000))
shares = st.floats(0, 1)


@given(sizes, st.sampled_from(list(all_dialects().values())))
@example(Size(1, 203), all_dialects()["gemini"])
def test_a_fitted_size_is_within_limits_and_stable(size, dialect):
    limits = (dialect.factor, dialect.min_pixels, dialect.max_pixels, dialect.max_edge)
    fitted = fit_to_patches(size, *limits)
    assert fitted.width % dialect.factor == fitted.height % dialect.factor == 0
    assert 0 < fitted.pixels <= dialect.max_pixels
    assert max(fitted) <= min(dialect.max_edge or 1e9, 200 * min(fitted))
    assert fit_to_patches(fitted, *limits) == fitted


@given(sizes, shares, shares)
def test_a_crop_holds_its_point_and_lies_inside(size, across, down):
    point = Point(size.width * across, size.height * down)
    crop = crop_around(point, size, 0.5, 768)
    assert crop.contains(point)
    assert crop.overlap(size.box) == crop
    assert crop.width >= min(768, size.width)


@given(st.integers(-8000, 8000), st.integers(-8000, 8000), sizes, sizes, shares, shares)
def test_frames_round_trip(left, top, extent, size, across, down):
    frame = Frame(Box.from_xywh(left, top, *extent), size)
    point = Point(size.width * across, size.height * down)
    assert frame.to_inner(frame.to_outer(point)) == pytest.approx(point, abs=1e-6)
    assert frame.region.holds_pixel(frame.region.nearest_pixel(frame.to_outer(point)))
