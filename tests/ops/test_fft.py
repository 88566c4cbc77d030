"""Fourier transforms, and the windows and frequencies that go with them."""

import itertools
import math

import pytest
import torch

from by_name import agree, call, expect, refuse
from harness import channels_last, check, check_cases, float_isas, name_of, sample

aten = torch.ops.aten
C2C, C2R, R2C = aten._fft_c2c.out, aten._fft_c2r.out, aten._fft_r2c.out
REALS = [torch.float32, torch.float64]


def check_accurate(op, x, *args):
    """The error is a few roundings of the result's size, and the same on any number of threads."""
    exact = op.overloadpacket(x.to(torch.promote_types(x.dtype, torch.float64)), *args)
    result = call(op, x, *args, threads=1)
    assert (result.shape, result.dtype) == (exact.shape, op.overloadpacket(x, *args).dtype)
    assert (result - exact).norm() <= 8 * torch.finfo(x.dtype).eps * exact.norm(), (
        op,
        x.shape,
        args,
    )
    assert torch.equal(result, call(op, x, *args, threads=3))


def check_all(shape, dims, dtype, normalization=0, lay_out=lambda x: x):
    x, z = (lay_out(sample(*shape, dtype=each)) for each in (dtype, dtype.to_complex()))
    for flag in (False, True):
        check_accurate(C2C, z, dims, normalization, flag)
        check_accurate(R2C, x, dims, normalization, flag)
    length = shape[dims[-1]]
    check_accurate(C2R, z.narrow(dims[-1], 0, length // 2 + 1), dims, normalization, length)


@pytest.fixture(params=float_isas())
def _each_isa(request, monkeypatch):
    monkeypatch.setenv("WICK_CPU", request.param)


@pytest.mark.usefixtures("_each_isa")
@pytest.mark.parametrize("dtype", REALS, ids=name_of)
def test_every_short_length(dtype):
    for length in [*range(1, 50), 74, 121, 128, 400, 509, 31 * 29, 37 * 41]:
        check_all((1 + length % 21, length), [1], dtype)


@pytest.mark.parametrize("dtype", REALS, ids=name_of)
@pytest.mark.parametrize("length", [2**17, 3**10, 65537], ids=str)
def test_long_rows(dtype, length):
    check_accurate(C2C, sample(2, length, dtype=dtype.to_complex()), [1], 0, True)


@pytest.mark.parametrize("normalization", range(3))
@pytest.mark.parametrize("dims", [[0], [1], [2, 3], [3, 0], [2, 0, 1], [0, 1, 2, 3]], ids=str)
def test_several_dimensions_in_any_layout(dims, normalization):
    for lay_out in (lambda x: x, channels_last, lambda x: x[:, :1].expand(x.shape)):
        check_all((3, 20, 37, 6), dims, torch.float32, normalization, lay_out)


def test_edges():
    z = sample(3, 8, dtype=torch.complex64)
    agree(C2C, z, [], 2, True)
    expect(C2C, (z, [-1], 0, True), torch.fft.fft(z))
    expect(C2R, (z, [0, 1], 2, 6), torch.fft.irfft2(z, (3, 6)))
    assert call(R2C, torch.ones(0, 8), [1], 0, True).shape == (0, 5)


@pytest.mark.parametrize("length", [8, 74])
def test_a_real_spectrum_has_real_ends(length):
    spectrum = call(R2C, sample(30, length), [1], 1, True)
    assert set(spectrum[:, [0, -1]].angle().unique().tolist()) == {0, torch.tensor(math.pi).item()}
    signal = call(C2R, spectrum, [1], 1, length)
    spectrum.imag[:, [0, -1]] = math.nan
    assert torch.equal(call(C2R, spectrum, [1], 1, length), signal)


def test_a_nan_stays_in_its_row():
    x = sample(20, 37)
    x[3, 5] = math.nan
    assert call(R2C, x, [1], 0, True).isnan().any(1).nonzero().tolist() == [[3]]


def test_exported_transforms():
    def spectrogram(x):
        return (
            torch.stft(
                x, 400, 160, window=torch.hann_window(400), normalized=True, return_complex=True
            ).abs()
            ** 2
        )

    def round_trip(x):
        window = torch.hamming_window(16)
        return torch.istft(torch.stft(x, 16, window=window, return_complex=True), 16, window=window)

    def filtered(x):
        return torch.fft.irfft(torch.fft.rfft(x) * torch.fft.rfftfreq(x.shape[-1]), x.shape[-1])

    def others(z):
        return (
            torch.fft.fftshift(torch.fft.ifft2(z, s=(4, 9))),
            torch.fft.hfft(z, norm="ortho"),
            torch.fft.ihfft2(z.real).resolve_conj(),
            torch.fft.fftn(z.imag, norm="forward"),
        )

    check_cases(
        [
            (spectrogram, sample(2, 2000)),
            (round_trip, sample(2, 64)),
            (filtered, sample(3, 37)),
            (others, sample(2, 5, 6, dtype=torch.complex64)),
        ]
    )


def test_a_dynamic_length():
    shapes = [{1: torch.export.Dim("length", min=4, max=64)}]
    check(
        torch.fft.fft,
        sample(2, 16, dtype=torch.complex64),
        dynamic_shapes=shapes,
        also=[(sample(2, n, dtype=torch.complex64),) for n in (61, 64, 5)],
    )


SEQUENCES = [
    *(
        (getattr(aten, f"{name}_window").out, ())
        for name in ("bartlett", "blackman", "hamming", "kaiser")
    ),
    *(
        (getattr(aten, f"{name}_window").periodic_out, (False,))
        for name in ("bartlett", "blackman", "hamming", "kaiser")
    ),
    (aten.hamming_window.periodic_alpha_out, (True, 0.6)),
    (aten.hamming_window.periodic_alpha_beta_out, (False, 0.6, 0.3)),
    (aten.kaiser_window.beta_out, (True, 30.0)),
    (aten.fft_fftfreq.out, (0.25,)),
    (aten.fft_rfftfreq.out, (0.25,)),
]


@pytest.mark.parametrize(("op", "args"), SEQUENCES, ids=[str(op) for op, _ in SEQUENCES])
def test_windows_and_frequencies(op, args):
    for length, dtype in itertools.product((0, 1, 2, 7, 1000), REALS):
        expected = op.overloadpacket(length, *args, dtype=torch.float64).to(dtype)
        torch.testing.assert_close(call(op, length, *args, dtype=dtype), expected, equal_nan=True)
    refuse(op, -1, *args, match="length is -1", dtype=torch.float32)


X, Z = torch.ones(2, 4), torch.ones(2, 4, dtype=torch.complex64)
REFUSALS = [
    (R2C, [Z, [1], 0, True], "does not take complex64"),
    (R2C, [X.half(), [1], 0, True], "does not take float16"),
    (C2C, [X, [1], 0, True], "does not take float32"),
    (R2C, [X, [], 0, True], "needs a dimension"),
    (R2C, [X[0, 0], [0], 0, True], "has rank 0"),
    (C2C, [Z, [2], 0, True], "out of range"),
    (C2C, [Z, [1, -1], 0, True], "named twice"),
    (C2C, [Z, [1], 3, True], "normalization is 3"),
    (R2C, [X[:, :0], [1], 0, True], "no entries"),
    (C2R, [Z, [1], 0, 8], "4 entries cannot give a signal of 8"),
    (C2R, [Z, [1], 0, 0], "cannot give a signal of 0"),
]


@pytest.mark.parametrize(("op", "args", "cause"), REFUSALS, ids=[r[2] for r in REFUSALS])
def test_refusals(op, args, cause):
    refuse(op, *args, match=cause)
