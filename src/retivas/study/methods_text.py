"""A paragraph for a paper's methods, from what this folder records."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from retivas.flags import Flag, flags_of
from retivas.io.tables import to_json
from retivas.methods import choose_parameters
from retivas.study.photos import StudyPhoto
from retivas.study.pooling import RULES, Rule

_METHODS = {
    "net": "a convolutional network",
    "pcnn": "a pulse coupled neural network tuned by a grey wolf optimiser, after Ou et al. (2025)",
    "fcm": "genetic spatial fuzzy c-means with a level set, after Memari et al. (2019)",
}
_SCALES = {
    "given": "a stated pixel size",
    "manifest": "a stated pixel size",
    "dicom": "the pixel spacing of the DICOM header",
    "disc": "an assumed disc diameter of {disc_diameter_um:g} micrometres",
    "field_angle": "a field angle of {field_angle:g} degrees and an axial length taken as 24 mm (Bennett et al. 1994)",
    "axial_length": "a field angle of {field_angle:g} degrees and the eye's axial length (Bennett et al. 1994)",
}
_REFERENCES = {
    "Bennett": "Bennett AG, Rudnicka AR, Edgar DF. Graefe's Arch Clin Exp Ophthalmol 1994;232:361-367.",
    "Bland": "Bland JM, Altman DG. Lancet 1986;327:307-310.",
    "Knudtson": "Knudtson MD, Lee KE, Hubbard LD, Wong TY, Klein R, Klein BEK. Curr Eye Res 2003;27:143-149.",
    "Memari": "Memari N, Ramli AR, Saripan MIB, et al. J Med Biol Eng 2019;39:713-731.",
    "Ou et": "Ou X, Zhang M, Chen W. Retinal vessel segmentation based on improved PCNN and gray wolf optimization "
    "algorithm. 2025.",
    "Shrout": "Shrout PE, Fleiss JL. Psychol Bull 1979;86:420-428.",
}


def methods_paragraph(
    photos: Sequence[StudyPhoto],
    settings: Mapping[str, Any],
    rule: Rule,
    has_repeats: bool,
    has_changes: bool,
    has_groups: bool,
) -> str:
    """``photos`` are all that were given."""
    analysed = [photo for photo in photos if photo.row["status"] == "ok"]
    used = [photo for photo in analysed if not photo.reason]
    sentences = [
        *_software(used, settings),
        "The central retinal artery and vein equivalents (CRAE, CRVE) were calculated from the six widest arteries and "
        "veins at 2 to 3 disc radii from the disc's centre (Knudtson et al. 2003), and their temporal forms from the "
        "three widest on the fovea's side. Vessels were chosen where they enter that zone, at 1.85 to 2.5 radii. "
        "AVR is CRAE over CRVE. Tortuosity is arc over chord, density is the vessels' share of the field, the fractal "
        "dimension is by box counting, and the cup-to-disc ratio is vertical.",
        *_scale(used, settings.get("supplied", {})),
        *_checks(analysed, used),
        "Photos of one eye at one visit were averaged, with calibres weighted by inverse variance. "
        f"A person's value was {RULES[rule]}.",
    ]
    if has_repeats:
        sentences.append(
            "Agreement is given as the one-way intraclass correlation (Shrout and Fleiss 1979) and as 95 % limits of "
            "agreement (Bland and Altman 1986)."
        )
    if has_changes:
        sentences.append(
            "For change, two photos of one eye were aligned by their vessels, and widths were compared at the same "
            "places, allowing for magnification and blur."
        )
    if has_groups:
        sentences.append("Groups were compared by Welch's t test, with each person counted once.")
    return " ".join(sentences)


def references(paragraph: str) -> list[str]:
    return [reference for name, reference in _REFERENCES.items() if name in paragraph]


def versions(photos: Sequence[StudyPhoto]) -> list[str]:
    """Of retivas, which measured these photos."""
    return sorted({str(photo.row.get("made_with")).split(";")[0].removeprefix("retivas ") for photo in photos})


def _software(photos: Sequence[StudyPhoto], settings: Mapping[str, Any]) -> Iterator[str]:
    method, made_by = settings["method"], versions(photos)
    yield f"Photos were analysed with retivas {' and '.join(made_by)}."
    usual = json.loads(to_json(choose_parameters(method, "default", None).flat()))
    changed = ", ".join(
        f"{name} = {value}" for name, value in settings["parameters"].items() if usual.get(name) != value
    )
    parameters = f"the parameters {changed}" if changed else "its default parameters"
    yield f"Vessels were found by {_METHODS.get(method, f'the method {method}')}, with {parameters}."
    checksums = {name: settings.get(f"{name}_sha256") for name in ("weights", "landmarks", "trees")}
    shipped = set(settings.get("shipped_weights", {}).values())
    models = [
        f"{checksum[:12]}{'' if checksum in shipped or not shipped else ', a custom model'}"
        for checksum in checksums.values()
        if checksum
    ]
    yield f"Networks told arteries from veins and found the disc and fovea (weights' SHA-256: {'; '.join(models)})."
    if supplied := Counter(
        part.split()[0] for photo in photos for part in (photo.row.get("supplied_masks") or "").split("; ") if part
    ):
        stages = ", ".join(f"{stage.replace('_', '/')} for {count} photos" for stage, count in supplied.items())
        yield f"Supplied masks replaced automatic ones: {stages}."
    if any(photo.row.get("blur_px") is not None for photo in photos):
        yield "Widths were taken at half depth from a fit to the photo that allows for its blur."


def _scale(photos: Sequence[StudyPhoto], supplied: Mapping[str, Any]) -> Iterator[str]:
    sources = Counter(_SCALES.get(photo.row.get("pixel_size_source") or "", "") for photo in photos)
    for source, count in sources.most_common():
        share = "" if count == len(photos) else f" for {count} of {len(photos)} photos"
        yield (
            f"Micrometres were derived from {source.format(**supplied)}{share}."
            if source
            else f"Lengths are in pixels{share}."
        )


def _checks(analysed: Sequence[StudyPhoto], used: Sequence[StudyPhoto]) -> Iterator[str]:
    if raw := sum(Flag.RAW_VALUES in flags_of(photo.row) for photo in used):
        yield f"Values that the automatic checks doubted were kept, in {raw} photos."
    elif any(photo.row.get("blur_px") is not None for photo in used):
        yield "Values that failed the automatic checks of photo quality, vessel trunks and classes were left out."
    accepted, excluded = (
        sum(photo.row.get("review") == each for photo in analysed) for each in ("accepted", "excluded")
    )
    corrected = sum(bool(photo.row.get("corrected")) for photo in analysed)
    if accepted or excluded or corrected:
        verdicts = f"accepted {accepted}, corrected {corrected} and excluded {excluded}"
        yield f"Of {len(analysed)} analysed photos, a reviewer {verdicts}."
        if lifted := sum(Flag.DOUBTS_LIFTED in flags_of(photo.row) for photo in used):
            yield f"In {lifted}, the acceptance overruled an automatic check."
    else:
        yield "No result was reviewed by a person."
