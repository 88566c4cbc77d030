"""Random weights under which every layer counts in the output, as in a trained model."""

from typing import Any

import torch
from torch import nn

PRODUCTS = (nn.Linear, nn.modules.conv._ConvNd)


def draw_parameters(layer: nn.Module) -> None:
    for name, parameter in layer.named_parameters(recurse=False):
        if isinstance(layer, nn.PReLU):
            parameter.uniform_(0.05, 0.4)
        elif isinstance(layer, nn.Embedding | nn.EmbeddingBag):
            parameter.normal_(0, 0.5)
        elif "bias" in name:
            parameter.normal_(0, 0.1)
        elif isinstance(layer, PRODUCTS) or parameter.squeeze().ndim > 1:
            parameter.normal_(0, parameter[0].numel() ** -0.5)
        else:  # the scale of a norm or a branch
            parameter.uniform_(0.5, 1.2)


def randomize(model: nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
    """Runs the model once, scaling each product and batch norm to results of about unit size.

    True batch statistics would make a deep random network amplify its rounding errors.
    """
    seen = set()

    def scale_product(layer: Any, _: Any, output: torch.Tensor) -> torch.Tensor:
        size = output.square().mean().sqrt()
        if layer in seen or size == 0:
            return output
        seen.add(layer)
        for parameter in layer.parameters(recurse=False):
            parameter /= size
        return output / size

    def set_statistics(layer: Any, arguments: tuple[torch.Tensor, ...]) -> None:
        power = arguments[0].square().mean()
        layer.running_mean.normal_(0, 0.2).mul_(power.sqrt())
        layer.running_var.uniform_(0.6, 1.6).mul_(power)

    hooks = []
    with torch.no_grad():
        for layer in list(model.modules()):
            # Models ship with weight normalisation folded in.
            if nn.utils.parametrize.is_parametrized(layer, "weight"):
                nn.utils.parametrize.remove_parametrizations(layer, "weight")
            draw_parameters(layer)
            if isinstance(layer, PRODUCTS):
                hooks.append(layer.register_forward_hook(scale_product))
            elif getattr(layer, "running_var", None) is not None:
                hooks.append(layer.register_forward_pre_hook(set_statistics))
        model.eval()(*inputs)
    for hook in hooks:
        hook.remove()
