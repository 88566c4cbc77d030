"""Image classifiers whose layers the core models lack."""

import timm
import torchvision

from bench.survey.layers import Example, image


def mobilevit_xxs() -> Example:
    return timm.create_model("mobilevit_xxs"), (image(256, 256),)


def ghostnet() -> Example:
    return timm.create_model("ghostnet_100"), (image(224, 224),)


def edgenext() -> Example:
    return timm.create_model("edgenext_xx_small"), (image(256, 256),)


def swin_narrow() -> Example:
    model = torchvision.models.SwinTransformer([4, 4], 64, [2, 2, 2, 2], [2, 4, 8, 16], [7, 7])
    return model, (image(224, 224),)


def resnest14() -> Example:
    return timm.create_model("resnest14d"), (image(224, 224),)


def efficientvit_b0() -> Example:
    return timm.create_model("efficientvit_b0"), (image(224, 224),)
