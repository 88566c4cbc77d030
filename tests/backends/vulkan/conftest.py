"""Every test here runs under the validation layers, which must stay silent."""

import pytest

import gpu_harness


@pytest.fixture(autouse=True)
def _validated(monkeypatch, capfd):
    for name, value in gpu_harness.ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    yield
    printed = "".join(capfd.readouterr())
    assert "Validation" not in printed and "SYNC-" not in printed, printed[:4000]
