import pytest
from devices import open_device
from hypothesis import HealthCheck, settings

# Seeded, and with no deadline, because a first call compiles.
settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The longest files first, so that the workers end together."""
    items.sort(key=lambda item: item.path.parent.name != "workflow")


@pytest.fixture(params=["cpu", "torch", "triton", "cuda"])
def device(request):
    """Every device that the oracle tests run on."""
    return open_device(request.param)
