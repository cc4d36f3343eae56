"""Runs that are repeated, killed, starved of disk, or spread over a cluster."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from itertools import chain

import cv2
import drawn
import numpy as np
import pytest
from dicoms import ENCODINGS, write_dicom
from PIL import Image

import retivas
from retivas.batch.workers import WorkerDied, WorkerPool, count_workers
from retivas.store.folder import OutputFolder

QUICK = {"command": "segment", "parameters": {"diameter": 384}}


def make_photos(folder, count):
    for number in range(count):
        (folder / str(number % 3)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.roll(drawn.eye(160, number % 5)[0], number % 4, 0)).save(
            folder / str(number % 3) / f"{number}.bmp"
        )
    return folder


def contents(folder):
    """All but the index, whose bytes depend on the order in which photos finish."""
    files = (path for path in folder.rglob("*") if path.is_file() and "sqlite" not in path.name)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def command(photos, out, *more):
    (settings := photos.with_name("quick.toml")).write_text("diameter = 384")
    return [sys.executable, "-m", "retivas", "segment", photos, "-o", out, "--parameters", settings, *more]


def wait_for_masks(out, count, process):
    deadline = time.monotonic() + 120
    while len(list(out.glob("vessels/*/*.png"))) < count and process.poll() is None:
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """200 photos, and the folder of a run that nothing disturbed."""
    home = tmp_path_factory.mktemp("many")
    photos = make_photos(home / "photos", 200)
    (photos / "empty.jpg").touch()
    assert sum(row["status"] == "ok" for row in retivas.Cohort(photos, home / "whole", **QUICK)) == 200
    return photos, contents(home / "whole")


@pytest.fixture
def few(tmp_path):
    photos, out = make_photos(tmp_path / "photos", 3), tmp_path / "out"

    def run(**changes):
        """The photos whose masks were written."""
        before = {path: path.stat().st_mtime_ns for path in out.glob("vessels/*/*")}
        list(retivas.Cohort(photos, out, **QUICK | changes))
        return sorted(path.stem for path in out.glob("vessels/*/*") if before.get(path) != path.stat().st_mtime_ns)

    assert len(run()) == 3
    return photos, out, run


def test_only_what_changed_is_done_again(few):
    photos, out, run = few
    assert run() == []
    first, second = photos / "0" / "0.bmp", photos / "1" / "1.bmp"
    times = first.stat()
    first.write_bytes(second.read_bytes())  # the same size, and its time set back
    os.utime(first, ns=(times.st_atime_ns, times.st_mtime_ns))
    second.touch()
    assert run() == ["0.bmp"]
    (out / "field" / "2" / "2.bmp.png").unlink()
    assert run() == ["2.bmp"]
    assert len(run(parameters={"diameter": 384, "threshold": 0.3})) == 3


def test_nothing_of_the_users_is_lost(few):
    _, out, run = few
    mine = {"notes.txt": b"a", "vessels/mine.txt": b"b", "vessels/0/0.bmp.png": b"edited", "results.csv": b"my notes"}
    for name, content in mine.items():
        (out / name).write_bytes(content)
    assert run() == ["0.bmp"]
    assert set(mine.values()) <= set(contents(out).values())


def test_a_photo_that_is_away_or_has_a_namesake_keeps_its_results(few, read_table, tmp_path):
    photos, out, run = few
    first, mask = photos / "0" / "0.bmp", (out / "vessels" / "0" / "0.bmp.png").read_bytes()
    first.rename(tmp_path / "away")
    first.symlink_to(tmp_path / "nowhere")
    assert run() == [] and "out of reach" in read_table(out)[0]["message"]
    (tmp_path / "away").replace(first)
    assert run() == [] and read_table(out)[0]["status"] == "ok"
    (tmp_path / "other" / "0").mkdir(parents=True)
    shutil.copy(photos / "1" / "1.bmp", tmp_path / "other" / "0" / "0.bmp")
    list(retivas.Cohort(tmp_path / "other", out, **QUICK))
    assert (out / "set_aside" / "1" / "vessels" / "0" / "0.bmp.png").read_bytes() == mask


def test_a_second_run_into_a_busy_folder_is_refused(few):
    _, out, run = few
    with OutputFolder(out).writing(), pytest.raises(retivas.RetivasError, match="another run"):
        run()


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
def test_a_full_disk_loses_nothing(few):
    import resource

    photos, out, run = few
    whole = contents(out)
    (out / "vessels" / "1" / "1.bmp.png").unlink()
    limit = (len(whole["vessels/1/1.bmp.png"]) - 1,) * 2
    stopped = subprocess.run(
        command(photos, out), capture_output=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    assert stopped.returncode == 2 and b"same command finishes" in stopped.stderr
    assert run() == ["1.bmp"] and contents(out) == whole


def test_awkward_names_and_files(tmp_path, eye):
    names = [
        "a.jpg",
        "a.b.jpg",
        "A.JPG",
        "\u773c \u5e95.png",
        "x" * 250 + ".png",
        "a.jpg.png/b.png",
        "wrong.txt",
        "bare",
    ]
    for name in names:
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(eye.pixels).save(tmp_path / "in" / name, "PNG")
    (tmp_path / "in" / "notes.txt").write_text("BM is not a bitmap")
    rows = list(retivas.Cohort(tmp_path / "in", tmp_path / "in" / "out", **QUICK))
    assert sorted(row["image"] for row in rows) == sorted(names)
    assert len({row["vessels"].lower() for row in rows}) == len(names)


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals to a process group")
def test_twenty_kills_at_random_moments(many, read_table):
    photos, whole = many
    out, rng = photos.with_name("killed"), np.random.default_rng(0)
    for turn in range(20):
        for mask in sorted(out.glob("vessels/*/*.png"))[100:]:  # so that a fast machine never runs out of work
            mask.unlink()
        process = subprocess.Popen(command(photos, out, "-j", "2"), start_new_session=True, stderr=subprocess.PIPE)
        if turn % 4:
            wait_for_masks(out, len(list(out.glob("vessels/*/*.png"))) + 3, process)
        time.sleep(rng.uniform(0, 0.03 if turn % 4 else 0.8))
        stop, how = [(os.killpg, signal.SIGKILL), (os.kill, signal.SIGKILL), (os.killpg, signal.SIGINT)][
            turn % 3 if turn % 4 else 0
        ]
        with suppress(ProcessLookupError):
            stop(process.pid, how)
        assert b"Traceback" not in process.communicate(timeout=60)[1]  # it returns once the workers are gone too
        written = contents(out)
        assert all(written[name] == whole[name] for name in written.keys() & whole.keys() - {"results.csv"})
        assert "results.csv" not in written or len(read_table(out)) == 201
    assert subprocess.run(command(photos, out), capture_output=True).returncode == 1
    assert contents(out) == whole


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals to a process group")
def test_a_second_ctrl_c_ends_a_run_whose_workers_are_stuck(many):
    psutil = pytest.importorskip("psutil")
    photos, out = many[0], many[0].with_name("interrupted")
    with subprocess.Popen(command(photos, out, "-j", "2"), start_new_session=True, stderr=subprocess.PIPE) as run:
        try:
            wait_for_masks(out, 5, run)
            for child in psutil.Process(run.pid).children():
                if "spawn_main" in " ".join(child.cmdline()):
                    child.suspend()
            for _ in range(2):
                time.sleep(0.2)
                os.killpg(run.pid, signal.SIGINT)
            errors = run.communicate(timeout=60)[1]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
    assert run.returncode == 130 and b"Traceback" not in errors


def test_windows_gets_no_more_workers_than_it_can_wait_for(monkeypatch):
    monkeypatch.setattr(cv2, "getNumberOfCPUs", lambda: 64)
    monkeypatch.setattr(sys, "platform", "linux")
    assert count_workers(None, 1000) == 64
    monkeypatch.setattr(sys, "platform", "win32")
    assert count_workers(None, 1000) == count_workers(64, 1000) == 61


def test_a_worker_that_dies_costs_only_its_own_item():
    items = [f"{number} * 2" for number in range(9)]
    items[4] = "__import__('os')._exit(9)"
    outcomes = dict(chain.from_iterable(WorkerPool(eval, jobs=2).in_batches(items, len(items))))
    assert isinstance(outcomes.pop(items[4]), WorkerDied)
    assert sorted(outcomes.values()) == [0, 2, 4, 6, 10, 12, 14, 16]


def test_a_cluster_that_starts_empty_and_loses_a_worker(many, tmp_path):
    pytest.importorskip("distributed")
    photos, whole = many
    out, address_file = photos.with_name("cluster"), tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def dask(*arguments):
            local = (
                "--host",
                "127.0.0.1",
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
                "--scheduler-file",
                address_file,
            )
            process = subprocess.Popen([sys.executable, "-m", "dask", *arguments, *local], stderr=subprocess.DEVNULL)
            stack.callback(lambda: (process.kill(), process.wait()))
            return process

        scheduler = dask("scheduler", "--port", "0")
        while not (address_file.exists() and (found := re.search(r"tcp://[\d.:]+", address_file.read_text()))):
            assert scheduler.poll() is None
            time.sleep(0.05)
        run = subprocess.Popen(command(photos, out, "--scheduler", found[0]), stderr=subprocess.PIPE)
        stack.callback(lambda: (run.kill(), run.communicate()))
        assert b"has no workers" in run.stderr.readline()
        workers = [dask("worker", "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path) for _ in range(2)]
        wait_for_masks(out, 60, run)
        workers[0].kill()
        assert run.wait(120) == 1
    assert contents(out) == whole


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_damaged_files_give_a_row_each(tmp_path, read_table):
    import resource

    pixels, rng, photos = drawn.eye(128)[0], np.random.default_rng(0), tmp_path / "photos"
    photos.mkdir()
    for ending in ("jpg", "png", "tif", "bmp", "ppm", "webp", "jp2"):
        Image.fromarray(pixels).save(photos / f"a.{ending}", compression="tiff_lzw")
    for encoding in (None, *ENCODINGS):
        write_dicom(photos / f"{encoding}.dcm", pixels, encoding)
    for path in list(photos.iterdir()):
        for number in range(12):
            content = np.frombuffer(path.read_bytes(), np.uint8).copy()
            places = rng.integers(len(content) if number % 2 else 700, size=4)
            content[places] ^= rng.integers(1, 256, 4, np.uint8)
            path.with_stem(f"{path.stem}{number}").write_bytes(content[: places[0]] if number < 3 else content)
    run = subprocess.run(
        command(photos, tmp_path / "out", "-j", "2"),
        capture_output=True,
        timeout=200,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9,) * 2),
    )
    rows = read_table(tmp_path / "out")
    assert (run.returncode, len(rows)) == (1, 12 * 13) and b"Traceback" not in run.stderr
    assert all(row["vessels"] if row["status"] == "ok" else row["message"] for row in rows)
