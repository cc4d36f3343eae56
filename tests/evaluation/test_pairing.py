from pathlib import Path

import pytest

from retivas import PhotoError
from retivas.evaluation.pairing import FIRST_OBSERVER, MaskIndex, Named


def partner(mask, *truths):
    return (
        MaskIndex([Named(Path(name), name) for name in truths], "truth", FIRST_OBSERVER)
        .of(Named(Path(mask), mask))
        .name
    )


@pytest.mark.parametrize(
    ("mask", "right", "others"),
    [
        ("01_test.tif.png", "01_manual1.gif", ["01_manual2.gif", "01_test.tif", "11_manual1.gif"]),
        ("im0001.ppm.gz.png", "im0001.ah.ppm.gz", ["im0001.vk.ppm.gz", "im0001.ppm.gz"]),
        ("Image_01L.png", "Image_01L_1stHO.png", ["Image_01L.jpg", "Image_01L_2ndHO.png", "Image_01R_1stHO.png"]),
        ("01_DR_bin_seg.PNG", "01_dr.tif", ["01_g.tif", "01_h.tif"]),
        ("pred_7.npy", "7-gt.png", ["17-gt.png"]),
        ("b/eye.png", "b/eye.png", ["a/eye.png"]),
        ("test/images/01_test.png", "test/1st_manual/01_manual1.gif", ["test/2nd_manual/01_manual2.gif"]),
        ("a.b.png", "a.b.gif", ["a.gif"]),
    ],
)
def test_names_pair_as_the_sets_and_tools_write_them(mask, right, others):
    assert partner(mask, *others, right) == right


def test_no_guess_is_made():
    with pytest.raises(PhotoError, match="two truth files"):
        partner("eye.png", "a/eye.png", "b/eye.png")
    with pytest.raises(PhotoError, match="no truth"):
        partner("1.png", "10.png")
    with pytest.raises(PhotoError, match="p1/left"):
        partner("p1/left.png", "p2/left.png")
