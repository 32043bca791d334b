"""A first run, which compiles the kernels, gives the same bits as later ones, which load them."""

import os
import subprocess
import sys

PROGRAM = """
import hashlib, pywt.data, trainlets as tl, trainlets.learning.settings
X = tl.RandomPatches([pywt.data.aero()], 24, 900, 0)[:].astype("f4")
trainlets.learning.settings.COARSE_FROM = 0
model = tl.OSDL(600, 20, 60, pursuit="shortlist", n_sweeps=1, random_state=0).fit(X)
exact = tl.OSDL(60, 20, 6, update="published", n_sweeps=1, random_state=0).fit(X)
results = [model.dictionary_.coefficients.data, exact.dictionary_.coefficients.data]
results += [tl.sparse_encode(X[:50], model, 100, method=m).data for m in ("sp", "ormp")]
results += [tl.KSVD(50, 4, max_iter=12, random_state=0).fit(X[:, :8, :8]).components_]
print(*(hashlib.sha256(result.tobytes()).hexdigest() for result in results))
"""


def test_fresh_and_cached_kernels_round_alike(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh = subprocess.check_output([sys.executable, "-c", PROGRAM], env=env).split()
    assert len(fresh) == 5 and list(tmp_path.rglob("*.nbc"))
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], env=env).split() == fresh
