"""The optic disc and its cup, the fovea and the eye's side, from one small network. See docs/model.md."""
