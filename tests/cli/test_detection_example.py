"""examples/detection must find the boxes that transformers finds with the same pixels."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from PIL import Image

from bench import export

NAME, SIDE = "facebook/detr-resnet-50", 512
SCALE, TOP = SIDE / 600, 85  # of the 600x400 photo


def detect_in_pytorch(photo):
    from transformers import AutoImageProcessor, AutoModelForObjectDetection

    canvas = Image.new("RGB", (SIDE, SIDE), (114, 114, 114))
    canvas.paste(photo.resize((SIDE, 341), Image.Resampling.BILINEAR), (0, TOP))
    processor = AutoImageProcessor.from_pretrained(NAME, do_resize=False)
    model = AutoModelForObjectDetection.from_pretrained(NAME).eval()
    with torch.no_grad():
        outputs = model(**processor(canvas, return_tensors="pt"))
    (found,) = processor.post_process_object_detection(outputs, 0.7, [(SIDE, SIDE)])
    order = found["scores"].argsort(descending=True)
    found = {key: values[order].tolist() for key, values in found.items()}
    return {**found, "labels": [model.config.id2label[index] for index in found["labels"]]}


@pytest.fixture(scope="module")
def folder(examples):
    """What the example's export script writes, and eager.json."""
    script = examples / "detection/export.py"

    def write(folder):
        subprocess.run([sys.executable, script, folder], check=True)
        found = detect_in_pytorch(Image.open(folder / "coffee.png"))
        (folder / "eager.json").write_text(json.dumps(found))

    recipe = export.recipe_hash(script.read_text() + Path(__file__).read_text())
    return export.cached(export.CACHE / "program" / recipe / "detection", write)


@pytest.fixture(scope="module")
def eager(folder):
    found = json.loads((folder / "eager.json").read_text())
    assert found["labels"] == ["spoon", "cup", "dining table"]
    return found


def test_from_the_command_line(cli, folder, eager):
    files = [folder / "detector.pte", folder / "coffee.png", "--labels", folder / "labels.txt"]
    (run,) = json.loads(cli.prints("run", *files, "--letterbox", "--json"))["runs"]
    boxes, scores, classes = run["outputs"]
    assert [run["letterbox"][0][key] for key in ("scale", "left", "top")] == [SCALE, 0, TOP]
    assert classes["labels"][:3] == eager["labels"]
    assert_allclose(scores["values"][:3], eager["scores"], atol=1e-4)
    assert_allclose(boxes["values"][:3], eager["boxes"], atol=0.01)


def test_from_python(build_folder, examples, folder, eager, tmp_path):
    files = [folder / name for name in ("detector.pte", "coffee.png", "labels.txt")]
    command = [sys.executable, examples / "detection/detect.py", *files, tmp_path / "boxes.png"]
    environment = {**os.environ, "PYTHONPATH": str(build_folder / "python")}
    printed = subprocess.check_output(command, encoding="utf-8", env=environment)
    rows = [line.split(maxsplit=5) for line in printed.splitlines()]
    boxes = ((np.array(eager["boxes"]) - [0, TOP, 0, TOP]) / SCALE).clip(0, [600, 400] * 2)
    assert [row[5] for row in rows] == eager["labels"]
    assert_allclose([list(map(float, row[1:5])) for row in rows], boxes, atol=0.06)  # as printed

    left, top, _, bottom = boxes[0].astype(int).tolist()
    assert Image.open(tmp_path / "boxes.png").getpixel((left + 1, (top + bottom) // 2)) == (
        0,
        255,
        255,
    )
