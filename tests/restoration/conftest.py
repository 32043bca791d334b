import pytest
import pywt.data

import trainlets as tl


@pytest.fixture(scope="session")
def patch_model():
    patches = tl.RandomPatches([pywt.data.aero(), pywt.data.ascent()], 8, 4000, 0)
    return tl.OSDL(128, 16, 6, n_sweeps=2, random_state=0).fit(patches)


@pytest.fixture(scope="session")
def photo():
    """Not among those that the model learned from."""
    return pywt.data.camera()[90:190, 180:303]
