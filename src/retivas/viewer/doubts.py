"""How much each flag asks for a grader's eye, and its name on the page."""

from functools import cache

from retivas.flags import WITHHOLDING, Flag

# What a grader can mend or must decide comes before what only a new photo would.
_WEIGHTS_AND_WORDS: dict[str, tuple[int, str]] = {
    Flag.REVIEW_OUTDATED: (32, "changed since its review"),
    Flag.REVIEW_OF_COPY: (32, "a copy was reviewed"),
    Flag.REVIEW_OF_OTHER_PHOTO: (8, "its name had another photo"),
    Flag.DOUBTFUL_CLASS: (16, "doubtful class"),
    Flag.DOUBTFUL_DISC: (12, "doubtful disc"),
    Flag.HIDDEN_TRUNK: (12, "hidden trunk"),
    Flag.SIDE_DISAGREES: (8, "looks like the other eye"),
    Flag.NO_DISC: (8, "no disc"),
    Flag.CUT_OFF_TRUNK: (2, "trunks cut off"),
    Flag.DOUBTFUL_FOVEA: (2, "doubtful fovea"),
}
# These say how the row was made, or are usual in a sound photo.
_HARMLESS = (Flag.DOUBTS_LIFTED, Flag.RAW_VALUES, Flag.NO_FOVEA, Flag.NO_CUP, Flag.TOO_FEW_VESSELS)
OUTLIER_WEIGHT, NO_AVR_WEIGHT = 10, 3


def describe_flag(flag: str) -> tuple[int, str]:
    weight = 0 if flag in _HARMLESS else 4 if flag in WITHHOLDING else 1
    return _WEIGHTS_AND_WORDS.get(flag, (weight, flag.replace("_", " ")))


@cache
def weight_of(flags: str) -> int:
    """Of a cell of the column ``flags``."""
    return sum(describe_flag(flag)[0] for flag in flags.split(";") if flag)
