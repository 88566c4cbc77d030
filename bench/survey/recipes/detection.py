"""Detectors of objects, faces and key points, up to where non-maximum suppression begins."""

from itertools import pairwise
from typing import Any

import timm
import torch
import torchvision
from torch import Tensor, nn
from torch.nn import functional as F

from bench.survey.layers import (
    Example,
    Net,
    chain,
    conv,
    from_transformers,
    image,
    joined,
    residual,
    resize,
    separable,
    stages,
    unit,
)


def ssdlite() -> Example:
    model = torchvision.models.detection.ssdlite320_mobilenet_v3_large(weights_backbone=None)

    def forward(net: Any, x: Tensor) -> Any:
        found = net.head(list(net.backbone(x).values()))
        return found["bbox_regression"], found["cls_logits"].softmax(-1)

    return Net(forward, backbone=model.backbone, head=model.head), (image(320, 320),)


def yolo_nano() -> Example:
    """The plan of YOLOv8n, with the decoding of its boxes."""

    def layer(a: int, b: int, size: int = 3, stride: int = 1) -> nn.Module:
        return unit(a, b, size, stride, act=nn.SiLU)

    def split(net: Any, x: Tensor) -> Any:
        a, b = net.first(x).chunk(2, 1)
        return net.last(torch.cat([a, b, *stages(net.blocks, b)], 1))

    def stage(a: int, b: int, count: int = 1) -> nn.Module:
        half = b // 2
        blocks = [residual(layer(half, half), layer(half, half)) for _ in range(count)]
        return Net(split, first=layer(a, b, 1), blocks=blocks, last=layer(b + count * half, b, 1))

    def head(a: int) -> nn.Module:
        return joined(*[chain(layer(a, c), layer(c, c), conv(c, c, 1)) for c in (64, 80)])

    def forward(net: Any, x: Tensor) -> Any:
        p3, p4, p5 = stages(net.backbone, x)
        p5 = net.pooled(torch.cat([p5, *stages([net.pool] * 3, p5)], 1))
        p4 = net.neck[0](torch.cat([resize(p5, p4, "nearest"), p4], 1))
        p3 = net.neck[1](torch.cat([resize(p4, p3, "nearest"), p3], 1))
        p4 = net.neck[2](torch.cat([net.shrink[0](p3), p4], 1))
        p5 = net.neck[3](torch.cat([net.shrink[1](p4), p5], 1))
        found = [f(p).flatten(2) for f, p in zip(net.heads, (p3, p4, p5), strict=True)]
        bins, classes = torch.cat(found, 2).split([64, 80], 1)
        sides = F.conv2d(bins.view(1, 4, 16, -1).transpose(1, 2).softmax(1), net.steps)
        return sides.flatten(1, 2), classes.sigmoid()

    net = Net(
        forward,
        backbone=[
            chain(
                layer(3, 16, 3, 2),
                layer(16, 32, 3, 2),
                stage(32, 32),
                layer(32, 64, 3, 2),
                stage(64, 64, 2),
            ),
            chain(layer(64, 128, 3, 2), stage(128, 128, 2)),
            chain(layer(128, 256, 3, 2), stage(256, 256), layer(256, 128, 1)),
        ],
        pool=nn.MaxPool2d(5, 1, 2),
        pooled=layer(512, 256, 1),
        neck=[stage(384, 128), stage(192, 64), stage(192, 128), stage(384, 256)],
        shrink=[layer(c, c, 3, 2) for c in (64, 128)],
        heads=[head(c) for c in (64, 128, 256)],
        steps=torch.arange(16.0).view(1, 16, 1, 1),
    )
    return net, (image(416, 416),)


def nanodet() -> Example:
    """ShuffleNetV2 under a pyramid of bilinear resizes and depthwise heads."""
    model = torchvision.models.shufflenet_v2_x1_0()

    def forward(net: Any, x: Tensor) -> Any:
        maps = [f(p) for f, p in zip(net.lateral, stages(net.backbone, x), strict=True)]
        for source, target in ((2, 1), (1, 0), (0, 1), (1, 2)):
            maps[target] = maps[target] + resize(maps[source], maps[target])
        return torch.cat([f(p).flatten(2) for f, p in zip(net.heads, maps, strict=True)], 2).mT

    net = Net(
        forward,
        backbone=[chain(model.conv1, model.maxpool, model.stage2), model.stage3, model.stage4],
        lateral=[conv(c, 96, 1) for c in (116, 232, 464)],
        heads=[
            chain(*[separable(96, 96, 5, act=nn.LeakyReLU) for _ in range(2)], conv(96, 112, 1))
            for _ in range(3)
        ],
    )
    return net, (image(320, 320),)


def blazeface() -> Example:
    def add(net: Any, x: Tensor) -> Any:
        y = net.body(x)
        return (y + F.pad(net.skip(x), (0, 0, 0, 0, 0, y.shape[1] - x.shape[1]))).relu()

    def block(a: int, b: int) -> nn.Module:
        if b in (32, 48) or (a, b) == (88, 96):
            body = chain(nn.ZeroPad2d((0, 2, 0, 2)), nn.Conv2d(a, a, 3, 2, groups=a), conv(a, b, 1))
            return Net(add, body=body, skip=nn.MaxPool2d(2))
        return Net(add, body=chain(conv(a, a, groups=a), conv(a, b, 1)), skip=nn.Identity())

    def forward(net: Any, x: Tensor) -> Any:
        maps = zip(net.heads, stages(net.backbone, x), strict=True)
        found = torch.cat([f(p).permute(0, 2, 3, 1).reshape(1, -1, 17) for f, p in maps], 1)
        return found[..., :16], found[..., 16].sigmoid()

    stem = chain(nn.ZeroPad2d((1, 2, 1, 2)), nn.Conv2d(3, 24, 5, 2), nn.ReLU())
    fine = [block(a, b) for a, b in pairwise((24, 24, 28, 32, 36, 42, 48, 56, 64, 72, 80, 88))]
    coarse = [block(a, b) for a, b in pairwise((88, 96, 96, 96, 96, 96))]
    net = Net(
        forward,
        backbone=[chain(stem, *fine), chain(*coarse)],
        heads=[conv(88, 34, 1), conv(96, 102, 1)],
    )
    return net, (image(128, 128),)


def yolos_tiny() -> Example:
    model = from_transformers(
        "yolos",
        "AutoModelForObjectDetection",
        hidden_size=192,
        num_attention_heads=3,
        intermediate_size=768,
        num_hidden_layers=6,
        image_size=[512, 512],
        use_mid_position_embeddings=False,
        num_labels=91,
    )
    return Net(lambda net, x: net.model(x)[:2], model=model), (image(320, 416),)


def centernet_pose() -> Example:
    """Heat maps and offsets from transposed convolutions, with each joint's peak."""

    def forward(net: Any, x: Tensor) -> Any:
        features = net.neck(net.backbone(x)[0])
        heat = net.heat(features).sigmoid()
        return heat, heat.flatten(2).amax(2), net.offsets(features)

    grow = [
        chain(nn.ConvTranspose2d(a, b, 4, 2, 1), nn.BatchNorm2d(b), nn.ReLU())
        for a, b in pairwise((256, 128, 64, 64))
    ]
    net = Net(
        forward,
        backbone=timm.create_model("hgnetv2_b0", features_only=True, out_indices=[3]),
        neck=chain(unit(1024, 256, 1), *grow),
        heat=chain(conv(64, 64), nn.ReLU(), conv(64, 17, 1)),
        offsets=chain(conv(64, 64), nn.ReLU(), conv(64, 34, 1)),
    )
    return net, (image(256, 192),)
