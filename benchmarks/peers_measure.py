"""The part of peers.py that runs in the peers' own environment."""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
from PVBM.CentralRetinalAnalysis import CREVBMs
from PVBM.GeometryAnalysis import GeometricalVBMs
from skimage.morphology import skeletonize
from vascx.fundus.features.cre import CRE, CREMode
from vascx.fundus.features.tortuosity import Tortuosity, TortuosityMode
from vascx.fundus.retina import Retina


def by_vascx(home, eye):
    paths = {
        f"{role}_path": home / f"{name}.png" for role, name in (("av", "av"), ("disc", "disc"), ("fundus", "photo"))
    }
    field = cv2.imread(str(home / "field.png"), 0) > 0
    retina = Retina.from_file(**paths, fovea_location=(eye["fovea_x_px"], eye["fovea_y_px"]), roi_mask=field)
    equivalents = [CRE(CREMode.Full).compute(layer) for layer in (retina.arteries, retina.veins)]
    return [*equivalents, Tortuosity(mode=TortuosityMode.Vessels).compute(retina.arteries)]


def by_pvbm(home, eye):
    blue, green, red = cv2.split(cv2.imread(str(home / "av.png")))
    x, y, radius = round(eye["disc_x_px"]), round(eye["disc_y_px"]), round(eye["disc_diameter_px"] / 2)
    distance = np.hypot(*(np.indices(red.shape) - np.array([y, x])[:, None, None]))
    zones = 255.0 * np.dstack([distance <= radii * radius for radii in (2, 1, 3, 3)])
    place, values = {"xc": x, "yc": y, "radius": radius}, []
    arteries, veins = ((colour | green) / 255 for colour in (red, blue))
    for mask, key in ((arteries, "craek"), (veins, "crvek")):
        part, skeleton = CREVBMs().apply_roi(mask, skeletonize(mask) * 1, zones)
        found = CREVBMs().compute_central_retinal_equivalents(part, skeleton, **place, artery=mask is arteries)[0][key]
        values.append(found if found > 0 else None)
    part, skeleton = GeometricalVBMs().apply_roi(arteries, skeletonize(arteries) * 1, zones, np.full_like(zones, 255))
    return [*values, GeometricalVBMs().compute_geomVBMs(part, skeleton, **place)[0][2]]


if __name__ == "__main__":
    sys.setrecursionlimit(100_000)  # PVBM follows vessels by recursion
    folder = Path(sys.argv[1])
    eyes = [(home, json.loads((home / "eye.json").read_text())) for home in sorted(folder.iterdir())]
    results = {name: [work(*each) for each in eyes] for name, work in (("VascX", by_vascx), ("PVBM", by_pvbm))}
    (folder / "peers.json").write_text(json.dumps(results, default=float))
