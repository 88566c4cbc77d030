"""Names a photo with an ImageNet classifier. Needs NumPy and Pillow, but not PyTorch."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

import wick

RESIZE, CROP = 256, 224
MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def preprocess(path: Path) -> NDArray[np.float32]:
    photo = ImageOps.exif_transpose(Image.open(path)).convert("RGB")  # phones store it sideways
    width, height = (RESIZE * side // min(photo.size) for side in photo.size)
    photo = photo.resize((width, height), Image.Resampling.BILINEAR)
    left, top = round((width - CROP) / 2), round((height - CROP) / 2)
    pixels = np.asarray(photo.crop((left, top, left + CROP, top + CROP))) / 255
    normalised: NDArray[np.float32] = ((pixels - MEAN) / DEVIATION).astype(np.float32)
    return normalised.transpose(2, 0, 1)[np.newaxis]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "photo", "labels"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    labels = arguments.labels.read_text(encoding="utf-8-sig").splitlines()

    outputs = wick.load(arguments.model).run(preprocess(arguments.photo))
    scores = np.asarray(outputs[0])[0]
    for index in np.argsort(-scores)[:5]:
        print(f"{index:4} {scores[index]:8.4f}  {labels[index]}")


if __name__ == "__main__":
    main()
