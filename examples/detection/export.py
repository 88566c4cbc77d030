"""Exports a pretrained DETR detector, and writes its labels and a photo to try it on."""

import argparse
from pathlib import Path

import skimage.data
import torch
from executorch import exir
from PIL import Image
from transformers import AutoModelForObjectDetection

NAME = "facebook/detr-resnet-50"
SIDE, KEPT = 512, 10


class Detector(torch.nn.Module):
    """Takes pixels in 0..1, and gives the best boxes as corners in those pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.model = AutoModelForObjectDetection.from_pretrained(NAME)
        self.mean = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
        self.deviation = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        found = self.model((pixels - self.mean) / self.deviation)
        scores, classes = found.logits[0].softmax(-1)[:, :-1].max(-1)  # the last is "no object"
        scores, best = scores.topk(KEPT)
        centres, sizes = (found.pred_boxes[0, best] * SIDE).split(2, -1)
        return torch.cat([centres - sizes / 2, centres + sizes / 2], -1), scores, classes[best]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    detector = Detector().eval()
    names = detector.model.config.id2label
    labels = "".join(f"{names[index]}\n" for index in range(len(names)))
    (folder / "labels.txt").write_text(labels, encoding="utf-8")
    Image.fromarray(skimage.data.coffee()).save(folder / "coffee.png")

    exported = torch.export.export(detector, (torch.zeros(1, 3, SIDE, SIDE),))
    (folder / "detector.pte").write_bytes(exir.to_edge(exported).to_executorch().buffer)


if __name__ == "__main__":
    main()
