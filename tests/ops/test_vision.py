"""torchvision's operators, and what wick.export lets the exporter write."""

import copy
import itertools
import subprocess
import sys

import pytest
import torch
import torchvision

import wick
from harness import FLOATS, assert_close, channels_last, check, compare, export, name_of, sample
from wick.export import register_out_variants

NMS, ROI_ALIGN = "torchvision::nms.out", "torchvision::roi_align.out"


def random_boxes(count, dtype=torch.float32):
    corners = torch.rand(count, 2) * 40 - 8
    return torch.cat([corners, corners + torch.rand(count, 2) * 20], 1).to(dtype)


def in_images(boxes, images):
    return torch.cat([torch.randint(images, (len(boxes), 1)).to(boxes.dtype), boxes], 1)


def widened(x):
    return x.to(torch.promote_types(x.dtype, torch.float32))


@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
def test_nms(dtype):
    for count, threshold in itertools.product((0, 1, 7, 600), (-0.1, 0, 0.25, 1 / 3, 0.5, 1)):
        boxes, scores = random_boxes(count, dtype), sample(count, dtype=dtype)
        coarse = (boxes / 8).round(), scores.round()  # ties, empty boxes, and exact ratios
        spoiled = boxes.where(boxes < 45, torch.nan), scores.where(scores < 1.5, torch.nan)
        for each in [(boxes.T.contiguous().T, scores), coarse, spoiled]:
            expected = torchvision.ops.nms(*map(widened, each), threshold)
            assert_close(wick.call(NMS, *each, threshold), expected)


@pytest.mark.parametrize("dtype", FLOATS, ids=name_of)
def test_roi_align(dtype):
    for samples, aligned, scale in itertools.product((-1, 1, 3), (False, True), (0.3, 1)):
        x, boxes = sample(2, 70, 13, 29, dtype=dtype), in_images(random_boxes(20, dtype), 2)
        boxes[0, 1:] = boxes[0, [3, 4, 1, 2]]  # inside out
        boxes[1, 3:] = boxes[1, 1:3]
        boxes[2, 1:] = torch.tensor([-300, -200, 250, 400])
        args = (scale, 3, 5, samples, aligned)
        expected = torch.ops.torchvision.roi_align(widened(x), widened(boxes), *args).to(dtype)
        for each in (x, channels_last(x)):
            assert_close(wick.call(ROI_ALIGN, each, boxes, *args), expected)
    assert wick.call(ROI_ALIGN, x, boxes[:0], *args)[0].shape == (0, 70, 3, 5)


@pytest.mark.parametrize("samples", [0, 2])
def test_roi_align_of_absurd_boxes_is_zero(samples):
    ends = [(-1e30, 1e30), (0, torch.inf), (torch.nan, 1), (1e30, -1e30), (-1e9, 1e9)]
    boxes = torch.tensor([[0, low, low, high, high] for low, high in ends])
    (y,) = wick.call(ROI_ALIGN, torch.ones(1, 1, 4, 4), boxes, 1.0, 2, 2, samples, True)
    assert (abs(y) < 1e-6).all()


def test_bad_boxes():
    x, boxes = sample(2, 1, 4, 4), random_boxes(3)
    for image in (2, -1, torch.nan):
        placed = torch.cat([torch.full((3, 1), image), boxes], 1)
        with pytest.raises(wick.Error, match=f"box 0 lies in image {image}, but the batch has 2"):
            wick.call(ROI_ALIGN, x, placed, 1.0, 2, 2, 0, True)
    with pytest.raises(wick.Error, match=r"shape \[3, 4\], but need \[K, 5\]"):
        wick.call(ROI_ALIGN, x, boxes, 1.0, 2, 2, 0, True)
    with pytest.raises(wick.Error, match=r"shapes \[3, 4\] and \[2\]"):
        wick.call(NMS, boxes, sample(2), 0.5)


def test_an_exported_detection_head():
    def head(x, boxes, scores):
        kept = torchvision.ops.nms(boxes, scores, 0.2)
        return kept, torchvision.ops.roi_align(x, [boxes[kept]], 3, 0.5, aligned=True)

    register_out_variants()
    inputs = [(sample(1, 4, 16, 16), random_boxes(30) / n + n, sample(30)) for n in (1, 2, 3)]
    inputs.append((inputs[0][0], torch.tensor([[1.0, 2, 8, 9]]).repeat(30, 1), sample(30)))
    check(head, *inputs[0], also=inputs[1:])


def test_exported_batch_norm_keeps_its_running_statistics():
    class Training(torch.nn.BatchNorm2d):
        def forward(self, x):
            return super().forward(x), self.running_mean * 2, self.running_var * 2

    register_out_variants()
    module, batches = Training(3), [sample(2, 3, 4, 5) + n for n in range(3)]
    module.running_var.zero_()  # a file does not store a buffer's first value
    path = export(copy.deepcopy(module), batches[0])
    with torch.no_grad():
        compare(path, [((x,), module(x)) for x in batches])


def test_the_package_does_not_import_pytorch():
    code = f"import sys; sys.path = {sys.path!r}; import wick; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
