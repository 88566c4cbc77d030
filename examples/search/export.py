"""Exports MiniLM as a model from token ids to sentence embeddings, with its tokenizer beside it."""

import argparse
import shutil
from pathlib import Path

import torch
import transformers
from executorch import exir
from huggingface_hub import hf_hub_download

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MAX_BATCH, MAX_LENGTH = 32, 256


class Embedder(torch.nn.Module):
    """The mean of the tokens' vectors, scaled to length 1, so that a dot product is a cosine."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = transformers.AutoModel.from_pretrained(MODEL)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor, types: torch.Tensor) -> torch.Tensor:
        vectors = self.encoder(input_ids=ids, attention_mask=mask, token_type_ids=types)[0]
        return torch.nn.functional.normalize((vectors * mask.unsqueeze(-1)).sum(1), dim=-1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(hf_hub_download(MODEL, name), folder / name)

    inputs = tuple(torch.ones(2, 8, dtype=torch.long) for _ in range(3))
    shape = {
        0: torch.export.Dim("batch", max=MAX_BATCH),
        1: torch.export.Dim("length", max=MAX_LENGTH),
    }
    exported = torch.export.export(Embedder().eval(), inputs, dynamic_shapes=[shape] * 3)
    (folder / "minilm.pte").write_bytes(exir.to_edge(exported).to_executorch().buffer)


if __name__ == "__main__":
    main()
