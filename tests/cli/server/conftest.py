import pytest

import toy_models
from serving import Server


@pytest.fixture(scope="session")
def parrot():
    with Server(toy_models.path("parrot")) as server:
        yield server


@pytest.fixture(scope="session")
def decoder():
    """A model whose answers depend on all of its cache."""
    with Server(toy_models.path("counter"), "--parallel", 3) as server:
        yield server
