"""Finds the objects in a photo, and draws their boxes. Needs NumPy and Pillow, but not PyTorch."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

import wick

SIDE, GREY, LEAST_SCORE = 512, (114, 114, 114), 0.7
COLOURS = ["cyan", "yellow", "lime", "magenta", "orange"]


def letterbox(photo: Image.Image) -> tuple[Image.Image, float, tuple[int, int]]:
    """Gives the model's picture, and the scale and corner at which the photo lies in it."""
    scale = SIDE / max(photo.size)
    width, height = (max(1, round(side * scale)) for side in photo.size)
    corner = (SIDE - width) // 2, (SIDE - height) // 2
    canvas = Image.new("RGB", (SIDE, SIDE), GREY)
    canvas.paste(photo.resize((width, height), Image.Resampling.BILINEAR), corner)
    return canvas, scale, corner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "photo", "labels", "drawing"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    labels = arguments.labels.read_text(encoding="utf-8-sig").splitlines()
    photo = ImageOps.exif_transpose(Image.open(arguments.photo)).convert("RGB")

    canvas, scale, corner = letterbox(photo)
    pixels = np.asarray(canvas, np.float32).transpose(2, 0, 1)[np.newaxis] / 255
    boxes, scores, classes = map(np.asarray, wick.load(arguments.model).run(pixels))
    boxes = ((boxes - corner * 2) / scale).clip(0, photo.size * 2)

    size = max(12, max(photo.size) // 36)
    pen, font = ImageDraw.Draw(photo), ImageFont.load_default(size)
    for index in np.flatnonzero(scores >= LEAST_SCORE):
        box, name = boxes[index].tolist(), labels[classes[index]]
        print(f"{scores[index]:.3f}", *(f"{edge:7.1f}" for edge in box), name)
        colour, caption = COLOURS[index % len(COLOURS)], f" {name} {scores[index]:.2f} "
        left, top = box[:2]
        pen.rectangle(box, outline=colour, width=3)
        pen.rectangle((left, top, left + font.getlength(caption), top + 1.3 * size), colour)
        pen.text((left, top), caption, "black", font)
    photo.save(arguments.drawing)


if __name__ == "__main__":
    main()
