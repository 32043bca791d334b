"""Wrote the models, checkpoints and Matlab file here, under release 0.1.0 (commit 64cf2d7).

    python make_models.py

Do not run it under a later release: the files stand for what users have stored.
`expected.npz` holds the data, and what 0.1.0 itself made of each file.
"""

from contextlib import suppress
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

import trainlets as tl
from trainlets.learning import loop
from trainlets.learning.thresholding import AtomwiseThresholding

HERE = Path(__file__).parent
walks = np.random.default_rng(0).standard_normal((48, 4, 6)).cumsum(1).cumsum(2)
IMAGES = np.round(128 + 8 * walks)
ROWS = IMAGES.reshape(48, -1)
expected = {"images": IMAGES}

models = {
    "osdl": tl.OSDL(8, 5, 2, image_shape=(4, 6), batch_size=12, n_sweeps=2, random_state=0),
    "ksvd": tl.KSVD(8, 2, max_iter=3, random_state=0),
    "size_reducing": tl.SizeReducingKSVD(8, 2, max_iter=3, random_state=0),
}
for name, model in models.items():
    tl.save(model.fit(ROWS), HERE / f"{name}.npz")
    expected[f"{name}.codes"] = model.transform(ROWS[:5]).toarray()

dictionary = models["osdl"].dictionary_
tl.save(dictionary, HERE / "dictionary.npz")
tl.save_matlab(dictionary, HERE / "dictionary.mat")
expected["dictionary"] = dictionary.to_dense()
expected["osdl.continued"] = models["osdl"].partial_fit(ROWS).dictionary_.to_dense()


def stop_half_way(training, *rest, take_step=loop.take_step):
    if training.steps_done == 6:
        raise KeyboardInterrupt
    return take_step(training, *rest)


runs = {
    "default": {},
    "published": {"update": "published", "pursuit": "sp", "thresholding": "global", "min_uses": 3},
    "partial": {"update": "published", "thresholding": partial(AtomwiseThresholding())},
}
for name, settings in runs.items():
    path = HERE / f"checkpoint_{name}.npz"
    path.unlink(missing_ok=True)
    model = tl.OSDL(batch_size=12, n_sweeps=3, random_state=0, **settings)
    expected[f"checkpoint_{name}"] = model.fit(IMAGES, test=IMAGES[:4]).dictionary_.to_dense()
    with patch.object(loop, "take_step", stop_half_way), suppress(KeyboardInterrupt):
        model.set_params(checkpoint=path, checkpoint_interval=0).fit(IMAGES, test=IMAGES[:4])

np.savez_compressed(HERE / "expected.npz", **expected)
