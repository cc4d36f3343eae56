"""A training run from folders to a model file, with validation, checkpoints and resuming."""

import hashlib
import io
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from retivas.arrays import Mask
from retivas.errors import RetivasError
from retivas.evaluation.artery_vein import evaluate_classes
from retivas.evaluation.datasets import Case
from retivas.evaluation.folders import read_vessel_labels
from retivas.evaluation.metrics import dice
from retivas.io.files import write_atomically
from retivas.io.masks import read_mask, to_classes
from retivas.io.photos import Photo
from retivas.io.tables import to_json
from retivas.methods.net.model import load_model
from retivas.pipeline import analyze, segment
from retivas.training.examples import Example, cut_out_lesions, make_example
from retivas.training.model_file import from_model, to_model_file
from retivas.training.network import VesselNet
from retivas.training.recipe import Recipe
from retivas.training.sources import Sources, read_case
from retivas.training.trainer import Sets, Trainer


class Training:
    """``start`` is a model file to fine-tune, or None for random weights. Iterate `steps` to train."""

    def __init__(
        self, sources: Sources, output: Path, recipe: Recipe, start: Path | None, report: Callable[[str], None]
    ) -> None:
        if output.exists():
            raise RetivasError(f"{output} already exists; give the new model another name")
        self._output, self._checkpoint = output, output.with_name(f"{output.name}.checkpoint")
        self._preview, self._teacher = (
            output.with_name(f"{output.name}.{role}.onnx") for role in ("so-far", "teacher")
        )
        self._sources, self._recipe, self._start, self._report = sources, recipe, start, report
        output.parent.mkdir(parents=True, exist_ok=True)

        torch.manual_seed(recipe.seed)
        torch.set_flush_denormal(True)  # decayed weights otherwise slow a CPU down many times
        network = from_model(load_model(start)) if start else VesselNet()
        self._splits = [(name, *hold_out(cases, recipe)) for name, cases in sources.sets]
        for name, kept, held in self._splits:
            maps = sum(bool(case.artery_vein) for case in kept)
            report(f"{name}: {len(kept)} to train on, {maps} of them with artery/vein maps; {len(held)} held out")
            for case in held:
                read_case(case)  # a fault must show now, not at the first checkpoint
        has_maps = any(case.artery_vein for _, kept, _ in self._splits for case in kept)
        self._knows_classes = has_maps or (start is not None and load_model(start).knows_artery_vein)
        self._trainer = Trainer(
            network, [lesion for pair in sources.lesions for lesion in cut_out_lesions(*pair)], recipe
        )
        self._fingerprint = self._fingerprint_of_run()
        if self._checkpoint.exists():
            self._resume()
        elif start:
            self._validate("Before", start)

    def __len__(self) -> int:
        return self._recipe.steps - self._trainer.steps_done

    def steps(self) -> Iterator[float]:
        """Yield each step's loss. The model file appears after the last."""
        trainer, losses, sets = self._trainer, [], None
        while len(self):
            is_first_polish = trainer.is_polishing and not self._recipe.is_polishing(trainer.steps_done - 1)
            if is_first_polish and self._sources.lesions:
                self._write_model(self._teacher)
            if sets is None or is_first_polish:
                sets = self._sets()
            losses.append(trainer.step(sets))
            if not np.isfinite(losses[-1]):
                raise RetivasError("training diverged; lower matrix_rate and vector_rate")
            if trainer.steps_done % self._recipe.checkpoint_every == 0 and len(self):
                self._save()
                self._validate(f"Step {trainer.steps_done}, loss {np.mean(losses[-100:]):.3f}", self._preview)
            yield losses[-1]
        self._write_model(self._output)
        for leftover in (self._checkpoint, self._preview, self._teacher):
            leftover.unlink(missing_ok=True)
        self._validate("After", self._output)

    def _sets(self) -> Sets:
        sets = [[self._example(case) for case in kept] for _, kept, _ in self._splits]
        if not self._trainer.is_polishing:
            return sets
        # Telling arteries from veins is the slower thing to learn, so sets that teach it get a second turn.
        again = [
            each
            for each, (_, kept, _) in zip(sets, self._splits, strict=True)
            if any(case.artery_vein for case in kept)
        ]
        diseased = [self._lesion_example(Photo(photo), read_mask(mask)) for photo, mask in self._sources.lesions]
        return [*sets, *again, *[diseased] * bool(diseased)]

    def _lesion_example(self, photo: Photo, lesions: Mask) -> Example:
        chances = segment(photo, parameters={"threshold": 0.5}, model=self._teacher).score
        return make_example(photo, chances, None, own_size=True, lesions=lesions)

    def _example(self, case: Case) -> Example:
        photo, vessels, classes = read_case(case)
        # Without labels for them, the classes would be forgotten. The starting model's own opinion stands in.
        if not classes and self._start and (guess := analyze(photo, model=self._start).artery_vein) is not None:
            arteries, veins = to_classes(guess)
            classes = arteries & vessels, veins & vessels
        return make_example(photo, vessels, classes, own_size=self._trainer.is_polishing)

    def _fingerprint_of_run(self) -> str:
        digest = hashlib.sha256(self._recipe.changed({"checkpoint_every": 1}).to_toml().encode())
        labelled = [(case.photo, case.truth, case.artery_vein) for _, cases in self._sources.sets for case in cases]
        for path in filter(None, chain([self._start], *labelled, *self._sources.lesions)):
            digest.update(path.read_bytes())
        return digest.hexdigest()

    def _save(self) -> None:
        state = io.BytesIO()
        torch.save({"fingerprint": self._fingerprint, **self._trainer.state()}, state)
        write_atomically(self._checkpoint, state.getvalue())
        self._write_model(self._preview)

    def _resume(self) -> None:
        try:
            state = torch.load(self._checkpoint, map_location="cpu", weights_only=True)  # tensors and numbers only
            is_same_run = state["fingerprint"] == self._fingerprint
        except Exception as error:
            raise RetivasError(f"{self._checkpoint} is damaged; delete it to start again") from error
        if not is_same_run:
            raise RetivasError(
                f"{self._checkpoint} is from other photos or settings. To resume, give the same folders, --steps, "
                "--start and --recipe as before; to start anew, choose another -o"
            )
        self._trainer.restore(state)
        self._report(f"Resuming after step {self._trainer.steps_done}")

    def _write_model(self, path: Path) -> None:
        notes = {"recipe": to_json(self._recipe.flat())}
        write_atomically(path, to_model_file(self._trainer.network, self._knows_classes, notes))

    def _validate(self, title: str, model: Path) -> None:
        parts = []
        for name, _, cases in (split for split in self._splits if split[2]):
            dices, right = [], []
            for case in cases:
                eye = analyze(case.photo, model=model)
                dices.append(dice(eye.vessels, read_vessel_labels(case.truth)))
                if case.artery_vein and eye.artery_vein is not None:
                    right.append(evaluate_classes(eye.artery_vein, case.artery_vein).right_class)
            parts.append(f"{name} Dice {np.mean(dices):.3f}" + (f", right class {np.mean(right):.3f}" if right else ""))
        self._report(f"{title}: {'; '.join(parts) or 'no photos are held out'}")


def hold_out(cases: Sequence[Case], recipe: Recipe) -> tuple[list[Case], list[Case]]:
    """The photos to train on, and those to validate on."""
    count = round(recipe.validation_share * len(cases))
    held = set(np.random.default_rng(recipe.seed).permutation(len(cases))[:count].tolist())
    return [case for index, case in enumerate(cases) if index not in held], [cases[index] for index in sorted(held)]
