"""The benchmark's own judgement: it must notice wrong answers, and count the slower file."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import torch

import wick
from bench import chart, report
from bench.export import cached
from bench.race import Hurry, Result, race
from bench.runtimes import EXECUTORCH, PEERS, WICK_FILES
from bench.scores import Scores
from harness import export, sample

PLAIN = WICK_FILES[0]


@pytest.fixture(autouse=True)
def workers_find_wick(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(wick.__file__).parents[1]))


def result(ms, error=0.0, digest=""):
    return Result(ms, first_ms=1, peak_mb=1, error=error, digest=digest)


@pytest.mark.parametrize("shift", [0, 1e-3, np.nan])
def test_a_wrong_answer_is_a_failure(tmp_path, shift):
    x = sample(4, 5)
    np.savez(tmp_path / "eager.npz", x, output=x.relu() + shift)
    shutil.copy(export(torch.relu, x), tmp_path / "plain.pte")
    scores = Scores()
    scores.add("relu", 1, race({path.name: path for path in tmp_path.iterdir()}, 1, 1, False))
    assert bool(scores.failures) == (shift != 0)
    assert not any("exit status" in failure for failure in scores.failures)


@pytest.mark.parametrize(("second", "fails"), [([1], False), ([1.001], True), ([], True)])
def test_every_output_is_checked(tmp_path, second, fails):
    x = sample(4, 5)
    others = {f"output_{i}": x * 1e-3 * scale for i, scale in enumerate(second, 1)}
    np.savez(tmp_path / "eager.npz", x, output=x.relu(), **others)
    shutil.copy(export(lambda x: (x.relu(), x * 1e-3), x), tmp_path / "plain.pte")
    with Hurry(60) as hurry:
        outcomes = race({path.name: path for path in tmp_path.iterdir()}, 1, 1, False, hurry)
    assert (outcomes[PLAIN].error > 1e-4) == fails


def test_a_hurried_executorch_goes_on_after_a_crash_and_stops_at_its_limit(tmp_path):
    x = sample(4, 5)
    np.savez(tmp_path / "eager.npz", x, output=x.relu())
    (tmp_path / "text").write_text("some text, and not a model")
    good = export(torch.relu, x)

    def outcome(file):
        files = {"eager.npz": tmp_path / "eager.npz", "xnnpack.pte": file}
        return race(files, 2, 1, False, hurry)[EXECUTORCH]

    with Hurry(60) as hurry:
        assert "exit status" in outcome(tmp_path / "text")
        assert outcome(good).error == 0
        importer = hurry.worker.process.pid
        assert outcome(good).error == 0
        assert hurry.worker.process.pid == importer
        hurry.worker.turn_seconds = 0.1  # less than a round
        assert outcome(good) == "no result in 0.1 seconds"


def test_a_crash_is_reported_with_its_cause(tmp_path):
    np.savez(tmp_path / "eager.npz", sample(2), output=sample(2))
    (tmp_path / "plain.pte").write_text("some text, and not a model")
    outcomes = race({path.name: path for path in tmp_path.iterdir()}, 1, 1, False)
    assert "not a .pte file" in outcomes[PLAIN]


def test_only_wick_can_fail_the_command():
    scores = Scores()
    scores.add("m", 2, {PLAIN: result(1, digest="a"), PEERS[0]: "a crash", PEERS[1]: result(1, 1)})
    assert (len(scores.notes), scores.failures, list(scores.rows[2]["m"])) == (2, [], [PLAIN])
    scores.add("m", 1, {PLAIN: result(1, digest="b")})
    assert "other bits" in scores.failures[0]


def test_ratios_take_the_slower_file_and_the_fastest_peer():
    scores = Scores()
    for model, times in {"a": (1, 2, 8, 4, 6), "b": (4, 1, 4, 3, 2)}.items():
        scores.add(model, 2, dict(zip((*WICK_FILES, *PEERS), map(result, times), strict=True)))
    means = report.comparison(scores.rows[2], {"core": "ab"}, "ms").splitlines()[-1]
    assert [cell.strip(" *") for cell in means.split("|")[-3:-1]] == ["2.00x", "1.00x"]
    assert "b (core) at 0.50x" in report.worst_models(scores.rows[2], {"core": "ab", "none": "c"})
    labels = [each.text for each in ElementTree.fromstring(chart.svg(scores.rows[2], "a < b"))]
    assert "4.00" in labels


@pytest.mark.parametrize(("error", "fails"), [(0.03, False), (0.06, True), (np.inf, True)])
def test_int8_is_judged_by_executorchs_error(error, fails):
    scores = Scores()
    outcomes = {PLAIN: result(2, error), PEERS[0]: result(4, 0.02), PEERS[1]: result(3, 0.4)}
    scores.add("m", 2, outcomes, is_int8=True)
    scores.add_float_twin("m", 2, result(5))
    assert (bool(scores.failures), scores.notes) == (fails, [])
    assert PEERS[1] in scores.rows[2]["m"]
    assert ("2.50x" in report.markdown(scores, {"int8": "m"}, False)) != fails


def test_a_cached_folder_that_another_process_finishes_first(tmp_path):
    def write(partial):
        for folder, text in ((partial, "ours"), (tmp_path / "entry", "theirs")):
            folder.mkdir()
            (folder / "file").write_text(text)

    assert (cached(tmp_path / "entry", write) / "file").read_text() == "theirs"
    assert list(tmp_path.iterdir()) == [tmp_path / "entry"]
