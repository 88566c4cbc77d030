"""Holds the C that `wick embed` writes to eager, on the calls that PyTorch's own samples make.

Every operator in the registry is offered. Those that embed must be the ones in embedded.txt, so
that none drops out unnoticed. `--all-samples` takes every sample instead of a share.
"""

import collections
import dataclasses
import itertools
import math
import random
import subprocess
from pathlib import Path

import pytest
import torch

import exceptions
import firmware
import one_call
from comparison import Replay, listed, on_tensors, tensors
from conformance import samples
from conformance.overloads import overload, registry
from harness import INTEGERS, channels_last, name_of

DTYPES = [torch.float32, torch.bool, *INTEGERS]
LINES = Path(__file__).with_name("embedded.txt").read_text().splitlines()
RECORDED = {name: set(kinds) for name, *kinds in map(str.split, LINES) if name != "#"}
PARTS = 8
USUAL_SHARE, OTHER_SHARE = 3, 1
MOST_ELEMENTS = 100_000
CALLS_PER_MODEL = 50  # the search for the smallest arena slows down with more
PLACES = {"index", "indices"}  # arguments that must stay in range


def edge_values(replay, dtype, is_sprinkled=False):
    """Huge floats are not sprinkled over a sample, since the order of a sum would then show."""
    if dtype == torch.bool:
        values = [False, True]
    elif dtype not in INTEGERS:
        values = [math.nan, 0.0, -0.0]
        if not listed(replay.name, exceptions.EAGER_LOSES_INFINITY):
            values += [math.inf, -math.inf]
        values += [] if is_sprinkled else [1, -1, 0.5, -2.5, 3, 100, -100, 1e-30, 1e30, -1e30]
    else:
        low, high = torch.iinfo(dtype).min, torch.iinfo(dtype).max
        values = [x for x in (low, low + 1, -3, -1, 0, 1, 2, 7, 31, 32, 64, high) if x >= low]
    return torch.tensor(values, dtype=dtype)


def all_edges(replay, arguments):
    """An element-wise call on each combination of edge values: every tensor has its own axis."""
    ranks = itertools.count()
    return on_tensors(
        lambda x: edge_values(replay, x.dtype).view(-1, *[1] * next(ranks)), arguments
    )


def some_edges(replay, x):
    edges = edge_values(replay, x.dtype, is_sprinkled=True)
    picked = edges[torch.randint(len(edges), x.shape)]
    return x.clone().copy_(torch.where(torch.rand(x.shape) < 0.2, picked, x))


@dataclasses.dataclass
class Call:
    """A call, with `variables` of its tensors as inputs and the rest constant."""

    replay: Replay
    info: object
    dtype: torch.dtype
    arguments: dict
    expected: list
    variables: int
    kept: int | None = None  # of its outputs

    def write(self, writer):
        """Returns the tensors that have become inputs."""
        first = len(writer.inputs)
        writer.input_limit = first + self.variables
        overload = self.replay.overload
        outputs = [x.contiguous() for x in self.expected]
        one_call.add_call(
            writer, overload.op, overload.positional(self.arguments), outputs, self.kept
        )
        return writer.inputs[first:]

    def computes(self):
        """Any operator embeds if its result is empty or is a constant."""
        return self.expected[0].numel() > 0 and any(x.numel() for x in tensors(self.arguments)[:1])

    def with_edges(self, inputs):
        """The same call with edge values among its inputs, and those inputs."""
        fixed = {id(x) for x in tensors([self.arguments.get(name) for name in PLACES])}
        new = {id(x): x if id(x) in fixed else some_edges(self.replay, x) for x in inputs}
        arguments = on_tensors(lambda x: new.get(id(x), x), self.arguments)
        expected = eager_or_none(self.replay, arguments)
        if expected is None or casts_floats(self):
            return self, inputs
        return dataclasses.replace(self, arguments=arguments, expected=expected), [*new.values()]

    def check(self, actual, how):
        replay, arguments, expected = self.replay, self.arguments, self.expected[: self.kept]
        replay.info, replay.dtype = self.info, self.dtype
        difference = replay.difference(actual, expected, arguments)
        if difference and not self.is_rounding(actual):
            replay.fault(f"{replay.name}, {name_of(self.dtype)}{how}", arguments, difference)
        elif not self.has_signs_of_zeros(actual[0]):
            replay.fault(f"{replay.name}{how}", arguments, "a zero has the wrong sign")
        replay.counts["runs of embedded code"] += 1

    def is_rounding(self, actual):
        replay = self.replay
        return replay.is_within_rounding_of_its_terms(actual, self.arguments) or (
            listed(replay.name, exceptions.EAGER_ROUNDS)
            and replay.matches_float64(actual, self.expected[: self.kept], self.arguments)
        )

    def has_signs_of_zeros(self, got):
        """Eager's own loops disagree on some, such as max(0, -0), so the desktop's pass too."""
        if not (is_pointwise(self.replay) and got.is_floating_point()):
            return True
        wanted = self.expected[0]
        differs = (got == 0) & (wanted == 0) & (got.signbit() != wanted.signbit())
        if differs.any():
            desktop, *_ = self.replay.overload.wick(self.arguments, [got.dtype])
            differs &= got.signbit() != desktop.signbit()
        return not differs.any()


def is_pointwise(replay):
    return torch.Tag.pointwise in replay.overload.twin.tags


def casts_floats(call):
    """NaN or an infinity as an integer is undefined."""
    is_cast = listed(call.replay.name, exceptions.CASTS)
    return is_cast and call.expected[0].dtype in INTEGERS


def eager_or_none(replay, arguments):
    try:
        return replay.overload.eager(arguments)
    except (RuntimeError, IndexError, ValueError, TypeError):
        return None


def is_trivial(arguments):
    return any(x.numel() < 2 for x in tensors(arguments)[:1])


def samples_of(replay, info, dtype, share):
    """A share is first of all of samples that have something to compute."""
    found = samples.calls(replay.overload, info, dtype, share and 4 * share)
    if (
        share and found and all(map(is_trivial, found))
    ):  # some entries begin with many empty batches
        found = samples.calls(replay.overload, info, dtype, None)
    found.sort(key=is_trivial)
    traps = dtype != torch.float32 and listed(replay.name, exceptions.EAGER_TRAPS)
    if not found or not is_pointwise(replay) or traps:
        return found[:share]
    return [all_edges(replay, found[0]), *found[: share and share - 1]]


def forms_of(replay, info, dtype, arguments, pick):
    """A sample's calls: with all tensors as inputs, and with all but the first as constants."""
    moves = pick.random() < 0.3 and not listed(replay.name, exceptions.READS_MEMORY)
    arguments = on_tensors(lambda x: x.clone(memory_format=torch.contiguous_format), arguments)
    expected = eager_or_none(replay, arguments)
    if not expected or not all(map(torch.is_tensor, expected)):
        return
    if any(x.numel() > MOST_ELEMENTS for x in tensors([arguments, expected])):
        return
    arguments = on_tensors(lambda x: channels_last(x) if moves and x.dim() > 2 else x, arguments)
    count = len(tensors(arguments))
    choices = sorted({count, min(count, 1)})
    for variables in choices if dtype == torch.float32 else [pick.choice(choices)]:
        call = Call(replay, info, dtype, arguments, expected, variables)
        yield call
        if len(expected) > 1:  # norms and pools embed only without their other outputs
            yield dataclasses.replace(call, kept=1)


def kind_of(dtype):
    return "float" if dtype.is_floating_point else "integer"


def offers(replay, takes_all):
    """The calls of each dtype. What is not known to embed gets a few, to see whether it does."""
    pick = random.Random(replay.name)
    for info, dtype in itertools.product(samples.entries_of(replay.overload), DTYPES):
        is_usual = dtype == samples.usual_dtype(info)
        if kind_of(dtype) in RECORDED.get(replay.name, ()):
            share = None if takes_all else USUAL_SHARE if is_usual else OTHER_SHARE
        elif takes_all or is_usual:
            share = USUAL_SHARE if takes_all else OTHER_SHARE
        else:
            continue
        found = samples_of(replay, info, dtype, share)
        yield [call for each in found for call in forms_of(replay, info, dtype, each, pick)]


def in_batches(calls):
    calls = iter(calls)
    return iter(lambda: list(itertools.islice(calls, CALLS_PER_MODEL)), [])


def write_program(calls, folder):
    """Returns each call with its inputs."""
    writer = one_call.Writer()
    written = [(call, call.write(writer)) for call in calls]
    (folder / "calls.pte").write_bytes(writer.serialize())
    return written


def accepted(calls, folder):
    """Those that embed. The others must be refused with a reason."""
    write_program(calls, folder)
    command = [firmware.WICK, "embed", "calls.pte", "--target", "generic", "--output", "trial"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode == 0:
        return calls
    if len(calls) > 1:
        return [call for each in calls for call in accepted([each], folder)]
    [call] = calls
    replay, message = call.replay, result.stderr
    replay.info, replay.dtype = call.info, call.dtype
    if "cannot be embedded" in message or replay.may_refuse(call.arguments, call.expected, message):
        replay.counts["refused by wick embed"] += 1
    else:
        replay.fault(f"{replay.name}: fails", call.arguments, message)
    return []


def run_and_check(calls, folder):
    """They are one model, which runs on the samples and then with edge values among them."""
    plain = write_program(calls, folder)
    runs = {"": plain, ", edge values": [call.with_edges(inputs) for call, inputs in plain]}
    model = firmware.Model(folder / "calls.pte", folder, firmware.HOST)
    inputs = [[x for _, xs in run for x in xs] for run in runs.values()]
    for how, arrays in zip(runs, firmware.run_on_host(model, inputs), strict=True):
        outputs = (torch.from_numpy(x.copy()) for x in arrays)
        for call, _ in runs[how]:
            call.check([next(outputs) for _ in call.expected[: call.kept]], how)


def coverage_faults(name, kinds):
    if missing := RECORDED.get(name, set()) - kinds:
        yield f"{name} no longer embeds for {' or '.join(missing)} samples"
    if kinds and name not in RECORDED:
        yield f"embedded.txt lacks the line: {name} {' '.join(sorted(kinds))}"


@pytest.mark.parametrize("part", range(PARTS))
@torch.inference_mode()
def test_samples(part, request, tmp_path, record_property):
    names, takes_all = registry(), request.config.getoption("all_samples")
    size = math.ceil(len(names) / PARTS)
    replays = [each for each in map(Replay, names[part * size :][:size]) if each.overload]
    offered = (calls for replay in replays for calls in offers(replay, takes_all))
    trials = (accepted(batch, tmp_path) for calls in offered for batch in in_batches(calls))
    kinds = collections.defaultdict(set)
    for batch in in_batches(itertools.chain.from_iterable(trials)):
        run_and_check(batch, tmp_path)
        for call in filter(Call.computes, batch):
            kinds[call.replay.name].add(kind_of(call.dtype))
    record_property("calls", dict(sum((each.counts for each in replays), collections.Counter())))
    faults = []
    for replay in replays:
        faults += [f"{kind} ({len(found)}): {found[0]}" for kind, found in replay.faults.items()]
        faults += coverage_faults(replay.name, kinds[replay.name])
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


BYTES, WRAPS = torch.tensor([0, 7, 200], dtype=torch.uint8), torch.tensor(256 + 9)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("aten::gt.Tensor_out", {"self": BYTES, "other": WRAPS}),
        ("aten::clamp.Tensor_out", {"self": BYTES, "min": None, "max": WRAPS}),
        ("aten::clamp.out", {"self": torch.tensor([2**63 - 1, -5]), "min": 0, "max": None}),
    ],
)
def test_integers_beyond_the_range_of_the_result(name, arguments, tmp_path):
    """A 0-dim tensor wraps around in the common dtype, and an absent bound stops nothing."""
    replay, dtype = Replay(name), arguments["self"].dtype
    info, expected = samples.entries_of(replay.overload)[0], replay.overload.eager(arguments)
    run_and_check([Call(replay, info, dtype, arguments, expected, n) for n in (1, 2)], tmp_path)
    assert not replay.faults


def test_the_record_names_only_operators_that_are_offered():
    assert RECORDED.keys() <= set(filter(overload, registry()))
