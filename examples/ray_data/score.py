"""Scores scikit-learn's 1,797 digits with Ray Data. Usage: score.py MODEL SCORES.npy

It joins the cluster that RAY_ADDRESS names, or else starts one that stays on this machine.
"""

import contextlib
import os
import site
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_digits

import wick

Batch = dict[str, np.ndarray[Any, Any]]


class Scorer:
    """Each of Ray's workers gets the model as a pickle, and so loads it once."""

    def __init__(self, model: wick.Model) -> None:
        self.model = model

    def __call__(self, batch: Batch) -> Batch:
        scores = [self.model.run(image[None, None])[0][0] for image in batch["image"]]
        return {"index": batch["index"], "scores": np.stack(scores)}


@contextlib.contextmanager
def cluster() -> Iterator[Any]:
    """Gives the `ray` module, connected. It is imported late, since it reads settings then."""
    address = os.environ.get("RAY_ADDRESS") or "local"
    with tempfile.TemporaryDirectory() as home:
        options = {}
        if address == "local":
            # Even with statistics off, Ray asks cloud metadata servers where it runs, unless this
            # file in the home folder says so. It also asks them about any TPU that it may use.
            Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
            options = {"include_dashboard": False, "resources": {"TPU": 0}}
            os.environ.update(
                PYTHONUSERBASE=site.getuserbase(),  # workers still find `pip install --user`'s
                HOME=home,
                RAY_USAGE_STATS_ENABLED="0",
                RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # on any system, keeps it to loopback
            )
        import ray

        with ray.init(address, **options):
            yield ray


def main(model_path: str, scores_path: str) -> None:
    # Contents travel to other machines; a path would have to exist on each.
    with open(model_path, "rb") as file:
        model = wick.load(file.read(), threads=1)
    images = (load_digits().images / 16).astype(np.float32)
    rows = [{"index": index, "image": image} for index, image in enumerate(images)]

    with cluster() as ray:
        scored = ray.data.from_items(rows, override_num_blocks=8).map_batches(
            Scorer,
            fn_constructor_args=(model,),
            batch_size=256,
            compute=ray.data.ActorPoolStrategy(size=2),
            num_cpus=0.5,
        )
        in_order = sorted(scored.take_all(), key=lambda row: row["index"])
    np.save(scores_path, np.stack([row["scores"] for row in in_order]))


if __name__ == "__main__":
    main(*sys.argv[1:])
