"""The pieces that recipes of several fields are made of."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional as F

Example = tuple[nn.Module, tuple[Tensor, ...]]
Activation = Callable[[], nn.Module]


class Net(nn.Module):
    """A module from a function, which gets the module with its named parts, then the inputs."""

    def __init__(self, function: Callable[..., Any], **parts: Any) -> None:
        super().__init__()
        self.function = function
        for name, part in parts.items():
            if isinstance(part, Tensor) and not isinstance(part, nn.Parameter):
                self.register_buffer(name, part)
            else:
                setattr(self, name, nn.ModuleList(part) if isinstance(part, list) else part)

    def forward(self, *inputs: Any) -> Any:
        return self.function(self, *inputs)


def apply(function: Callable[[Tensor], Tensor]) -> nn.Module:
    return Net(lambda _, x: function(x))


def chain(*layers: nn.Module) -> nn.Module:
    return nn.Sequential(*layers)


def residual(*layers: nn.Module) -> nn.Module:
    return Net(lambda net, x: x + net.body(x), body=chain(*layers))


def gated(*layers: nn.Module) -> nn.Module:
    return Net(lambda net, x: x * net.gate(x), gate=chain(*layers))


def joined(*branches: nn.Module) -> nn.Module:
    """Concatenates the channels that the branches make of one input."""
    return Net(lambda net, x: torch.cat([f(x) for f in net.branches], 1), branches=list(branches))


def stages(layers: Iterable[nn.Module], x: Tensor) -> list[Tensor]:
    """Runs layers one after another, and gives the result of each."""
    results = []
    for layer in layers:
        x = layer(x)
        results.append(x)
    return results


def conv(
    a: int, b: int, size: Any = 3, stride: Any = 1, dilation: int = 1, axes: int = 2, **rest: Any
) -> nn.Module:
    """From `a` channels to `b`, padded to keep the size at stride 1."""
    sizes = size if isinstance(size, tuple) else (size,) * axes
    padding: Any = tuple(dilation * (each - 1) // 2 for each in sizes)
    kind = (nn.Conv1d, nn.Conv2d, nn.Conv3d)[len(sizes) - 1]
    return kind(a, b, size, stride, padding, dilation, **rest)


def unit(a: int, b: int, *shape: Any, act: Activation = nn.ReLU, **rest: Any) -> nn.Module:
    """A convolution, a batch norm and an activation."""
    layer: Any = conv(a, b, *shape, bias=False, **rest)
    norm = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d)[len(layer.kernel_size) - 1]
    return chain(layer, norm(b), act())


def separable(a: int, b: int, size: Any = 3, stride: Any = 1, **rest: Any) -> nn.Module:
    return chain(unit(a, a, size, stride, groups=a, **rest), unit(a, b, 1, **rest))


def mlp(*widths: int, act: Activation = nn.ReLU) -> nn.Module:
    layers: list[nn.Module] = []
    for i in range(1, len(widths)):
        layers += [nn.Linear(widths[i - 1], widths[i]), act()]
    return chain(*layers[:-1])


def resize(x: Tensor, like: Tensor, mode: str = "bilinear") -> Tensor:
    return F.interpolate(x, like.shape[2:], mode=mode)


def u_shape(down: list[nn.Module], up: list[nn.Module], merge: list[nn.Module]) -> nn.Module:
    """Each level on the way up is enlarged, concatenated with its twin, and merged."""

    def forward(net: Any, x: Tensor) -> Tensor:
        *skips, x = stages(net.down, x)
        for enlarge, mix in zip(net.up, net.merge, strict=True):
            x = mix(torch.cat([enlarge(x), skips.pop()], 1))
        return x

    return Net(forward, down=down, up=up, merge=merge)


def image(height: int, width: int, channels: int = 3) -> Tensor:
    return torch.randn(1, channels, height, width)


def from_transformers(kind: str, head: str = "AutoModel", **config: Any) -> Any:
    return getattr(transformers, head).from_config(
        transformers.AutoConfig.for_model(kind, **config)
    )


def first_output(model: nn.Module) -> nn.Module:
    return Net(lambda net, *inputs: net.model(*inputs)[0], model=model)
