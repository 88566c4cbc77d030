"""wick.executorch, held to ExecuTorch's own runtime on the same calls."""

import gc
import io

import executorch.runtime
import pytest
import torch
from executorch import devtools, exir
from executorch.devtools.bundled_program import config, core, serialize
from executorch.extension.pybindings import portable_lib

import wick
import wick.executorch as ours
from bench import export

X = torch.arange(6.0).reshape(2, 3)


class Tally(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(3, 2)
        self.register_buffer("total", torch.zeros(2, 2))

    def forward(self, x):
        return self.total.add_(self.layer(x).relu()).clone()


class Casts(torch.nn.Module):
    def forward(self, x, n):
        dtypes = [torch.bool, torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64]
        return [(x * n).to(each) for each in [*dtypes, torch.half, torch.bfloat16, torch.double]]


@pytest.fixture(scope="module")
def tally():
    torch.manual_seed(0)
    return Tally().requires_grad_(False)


def lower(tally, **settings):
    methods = {"forward": torch.export.export(tally, (X,))}
    methods["casts"] = torch.export.export(Casts(), (X, 2))
    edge = exir.to_edge(methods, constant_methods={"get_count": 7})
    return edge.to_executorch(
        exir.ExecutorchBackendConfig(emit_mutable_buffer_names=True, **settings)
    )


@pytest.fixture(scope="module")
def pte(tally):
    return lower(tally).buffer


def test_runtime_reads_each_kind_of_source(pte, tally, tmp_path):
    (tmp_path / "m.pte").write_bytes(pte)
    for source in [pte, bytearray(pte), io.BytesIO(pte), tmp_path / "m.pte", f"{tmp_path}/m.pte"]:
        program = ours.Runtime.get().load_program(source, verification=ours.Verification.Minimal)
        assert program.method_names == {"forward", "casts", "get_count"}
        for count in (1, 2):
            outputs = program.load_method("forward").execute((X,))
            torch.testing.assert_close(outputs, [tally.layer(X).relu() * count])
    assert "aten::add.out" in ours.Runtime.get().operator_registry.operator_names
    assert ours.Runtime.get().backend_registry.is_available("XnnpackBackend")
    assert ours.Runtime.get().backend_registry.is_available("VulkanBackend")
    assert not ours.Runtime.get().backend_registry.is_available("QnnBackend")


@pytest.mark.parametrize("name", ["forward", "casts", "get_count"])
def test_metadata_is_executorchs(pte, name):
    def read(runtime):
        meta = runtime.Runtime.get().load_program(pte).metadata(name)
        count = 0 if name == "get_count" else meta.num_outputs()
        tensors = [meta.output_tensor_meta(i) for i in range(count)]
        tensors += [meta.attribute_tensor_meta(i) for i in range(meta.num_attributes())]
        facts = ("sizes", "dtype", "dtype_name", "is_memory_planned", "nbytes", "device")
        text = str(meta) if name != "casts" else ""  # ExecuTorch cannot print a scalar input
        return text, [[getattr(tensor, fact)() for fact in facts] for tensor in tensors]

    assert read(ours) == read(executorch.runtime)


def test_a_module_gives_executorchs_values_and_types(pte, tally):
    module, theirs = (lib._load_for_executorch_from_buffer(pte) for lib in (ours, portable_lib))
    assert sorted(module.method_names()) == sorted(theirs.method_names())
    assert module.run_method("get_count") == theirs.run_method("get_count") == [7]
    torch.testing.assert_close(*(each.run_method("casts", [X, 2]) for each in (module, theirs)))
    torch.testing.assert_close(module(X), [tally.layer(X).relu()])


def test_a_method_in_parts_and_its_state(pte, tally):
    method = ours._load_program_from_buffer(pte).load_method("forward")
    x, once = X.clone(), tally.layer(X).relu()
    method.set_inputs(x)
    x.zero_()
    method.execute()
    torch.testing.assert_close(method.get_outputs(), [once])
    total = method.get_attribute("total")
    torch.testing.assert_close(total, once)
    total.fill_(10)
    torch.testing.assert_close(method(X), [once + 10])
    with pytest.raises(RuntimeError, match="nothing"):
        method.get_attribute("nothing")
    del method
    gc.collect()
    torch.testing.assert_close(total, once + 10)


def test_external_weights_are_missed_only_at_the_first_use(tally, tmp_path):
    program = lower(tally, external_constants=True)
    program.write_tensor_data_to_file(str(tmp_path))
    (tmp_path / "m.pte").write_bytes(program.buffer)
    module = ours._load_for_executorch(f"{tmp_path}/m.pte")
    assert module.method_meta("forward").num_inputs() == 1
    with pytest.raises(RuntimeError, match=r"\.ptd"):
        module.forward([X])
    module = ours._load_for_executorch(f"{tmp_path}/m.pte", str(next(tmp_path.glob("*.ptd"))))
    torch.testing.assert_close(module.forward([X]), [tally.layer(X).relu()])


def test_a_bundle(tally):
    program = export.to_pte(torch.export.export(tally.layer, (X,)), xnnpack=True)
    cases = [config.MethodTestCase([X], [tally.layer(X) + error]) for error in (0, 0.1)]
    bundle = core.BundledProgram(program, [config.MethodTestSuite("forward", cases)])
    loaded = ours._load_bundled_program_from_buffer(
        serialize.serialize_from_bundled_program_to_flatbuffer(bundle)
    )
    verify = loaded.verify_result_with_bundled_expected_output
    torch.testing.assert_close(verify("forward", 0, atol=1e-5), [tally.layer(X)])
    assert verify("forward", 1, atol=0.2)
    for case, message in [(1, "the case expects"), (2, "no case 2")]:
        with pytest.raises(RuntimeError, match=message):
            verify("forward", case)
    module = ours._load_for_executorch_from_bundled_program(loaded)
    torch.testing.assert_close(module([X]), [tally.layer(X)])


def test_the_inspector_opens_an_etdump(pte, tmp_path):
    program = ours.Runtime.get().load_program(pte, enable_etdump=True, debug_buffer_size=10**6)
    outputs = [program.load_method("casts").execute([X, 2]) for _ in range(3)]
    paths = {"etdump_path": f"{tmp_path}/a.etdp", "debug_buffer_path": f"{tmp_path}/a.bin"}
    program.write_etdump_result_to_file(*paths.values())
    assert {path.name for path in tmp_path.iterdir()} == {"a.etdp", "a.bin"}
    blocks = devtools.Inspector(**paths).event_blocks
    events = [event for block in blocks for event in block.events if event.perf_data]
    assert sum(len(e.perf_data.raw) for e in events if e.name == "Method::execute") == 3
    assert any(event.name.startswith("native_call_") for event in events)
    (recorded,) = [block.run_output for block in blocks if block.run_output]
    torch.testing.assert_close(recorded, outputs[0], check_dtype=False)


def test_refusals(pte, tmp_path):
    with pytest.raises(wick.Error, match="cannot open"):
        ours._load_for_executorch(tmp_path / "none.pte")
    module = ours._load_for_executorch_from_buffer(pte)
    with pytest.raises(RuntimeError, match="no method"):
        module.run_method("other", [X])
    with pytest.raises(RuntimeError, match="is on device meta"):
        module([X.to("meta")])
    with pytest.raises(IndexError):
        module.method_meta("casts").input_tensor_meta(2)
    with pytest.raises(RuntimeError, match="enable_etdump"):
        module.write_etdump_result_to_file(tmp_path / "a.etdp")
    assert not list(tmp_path.iterdir())
