"""A model in other processes: by pickle, by fork, and on Ray."""

import multiprocessing
import pickle
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from ipaddress import ip_address
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from sklearn.datasets import load_digits

import wick
from bench import export
from harness import steps
from manual import BUILD, ROOT, run_shell

DIGITS = ROOT / "examples/digits/digits.pte"
IMAGE = np.linspace(0, 1, 64, dtype=np.float32).reshape(1, 1, 8, 8)


class Counter(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.tensor([3.0]))
        self.register_buffer("total", torch.zeros(1))

    def forward(self, x):
        return self.total.add_(x) * self.weight


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counter")
    with torch.no_grad():
        traced = torch.export.export(Counter(), (torch.ones(1),))
    program = export.to_pte(traced, xnnpack=False, external_constants=True)
    program.write_tensor_data_to_file(str(folder))
    return program.buffer, next(folder.glob("*.ptd"))


def test_a_pickle_holds_the_path_and_the_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DIGITS, "ä b.pte")
    model = wick.load("ä b.pte", threads=3, optimize=False)
    monkeypatch.chdir(ROOT)
    pickled = pickle.dumps(model)
    copy = pickle.loads(pickled)
    assert len(pickled) < 500
    assert_array_equal(copy.run(IMAGE), model.run(IMAGE))
    assert copy.__reduce__()[1] == (str(tmp_path / "ä b.pte"), [], 3, False, (), None, False)
    listed = copy._program.steps("forward", copy._convert((IMAGE,), "forward"))
    assert listed == steps(DIGITS, IMAGE, optimize=False) != steps(DIGITS, IMAGE)


def test_a_pickle_names_only_the_public_function():
    assert pickle.dumps(wick.load(DIGITS), protocol=0).startswith(b"cwick\nload\n")


def test_a_pickle_holds_contents_and_weights_but_no_state(counter):
    model, one = wick.load(*counter), np.ones(1, np.float32)
    assert [model.run(one)[0].item() for _ in range(2)] == [3, 6]
    assert pickle.loads(pickle.dumps(model)).run(one) == [3]


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize("replaced", ["m.pte", "m.ptd"])
def test_a_pickle_refuses_files_that_are_no_longer_the_models(counter, replaced, mmap, tmp_path):
    def put(name, contents):
        (tmp_path / "new").write_bytes(contents)
        (tmp_path / "new").rename(tmp_path / name)

    files = {"m.pte": counter[0], "m.ptd": counter[1].read_bytes()}
    for name, contents in files.items():
        put(name, contents)
    model = wick.load(tmp_path / "m.pte", tmp_path / "m.ptd", mmap=mmap)
    earlier = pickle.dumps(model)
    put(replaced, files[replaced] + b"\0")
    later = pickle.dumps(model)
    for pickled in (earlier, later):
        with pytest.raises(wick.Error, match=f"{replaced} has changed"):
            pickle.loads(pickled)
    put(replaced, files[replaced])
    assert pickle.loads(later).run(np.ones(1, np.float32)) == [3]


def run_in_child(model, results):
    try:
        results.put(model.run(np.ones(1, np.float32))[0].item())
    except wick.Error as error:
        results.put(str(error))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_inherits_state_unless_it_is_half_written(counter):
    def fork():
        context = multiprocessing.get_context("fork")
        results = context.Queue()
        context.Process(target=run_in_child, args=(model, results), daemon=True).start()
        return results.get(timeout=60)

    model = wick.load(*counter)
    model.run(np.ones(1, np.float32))
    assert fork() == fork() == 6
    with model._turn:  # as a run on another thread holds it
        assert "load it again" in fork()


def test_ray_data_gives_the_scores_of_one_process_and_stays_on_this_machine(tmp_path):
    """Ray runs in a network namespace that has only loopback, where no packet can leave."""
    isolate = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*isolate, "true"]).returncode:
        pytest.skip("this system makes no network namespaces")
    trace = "strace -f --seccomp-bpf -qq -s 0 -e trace=connect,sendto,sendmsg,sendmmsg -o calls"
    score = f"{sys.executable} {ROOT}/examples/ray_data/score.py {DIGITS} scores.npy"
    inside = f"ip link set lo up && env -u RAY_ADDRESS {trace} timeout 300 {score}"
    with tempfile.TemporaryDirectory() as short:  # the path of a socket is limited
        run_shell(
            shlex.join([*isolate, "sh", "-c", f"PATH=$PATH:/usr/sbin:/sbin; {inside}"]),
            tmp_path,
            HOME=tmp_path,
            PYTHONPATH=BUILD / "python",
            RAY_TMPDIR=short,
            no_proxy="*",  # a proxy would hide whom Ray asks
        )
    calls = (tmp_path / "calls").read_text()
    peers = re.findall(r'port=htons\((\d+)\)[^"}]*"([^"]+)"', calls)
    assert peers and all(ip_address(host.removeprefix("::ffff:")).is_loopback for _, host in peers)
    assert "53" not in {port for port, _ in peers}, "a name was looked up"
    model, digits = wick.load(DIGITS), load_digits()
    images = (digits.images / 16).astype(np.float32)
    scores = np.load(Path(tmp_path, "scores.npy"))
    assert_array_equal(scores, [model.run(image[None, None])[0][0] for image in images])
    assert (scores.argmax(1) == digits.target).mean() > 0.95
