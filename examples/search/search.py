"""Ranks sentences by how close they are in meaning to a query. Needs only Wick and NumPy."""

import argparse
from pathlib import Path

import numpy as np

import wick

MAX_BATCH, MAX_LENGTH = 32, 256  # as exported


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("tokenizer", type=Path)
    parser.add_argument("query")
    parser.add_argument("sentences", nargs="+")
    arguments = parser.parse_args()
    model, tokenizer = wick.load(arguments.model), wick.Tokenizer(arguments.tokenizer)

    texts, parts = [arguments.query, *arguments.sentences], []
    for start in range(0, len(texts), MAX_BATCH):
        batch = tokenizer.encode_batch(
            texts[start : start + MAX_BATCH], max_length=MAX_LENGTH, padding="longest"
        )
        parts.append(model.run(batch.ids, batch.mask, batch.type_ids)[0])
    embeddings = np.concatenate(parts)

    scores = embeddings[1:] @ embeddings[0]
    for index in np.argsort(-scores, kind="stable"):
        print(f"{scores[index]:9.6f}  {arguments.sentences[index]}")


if __name__ == "__main__":
    main()
