"""Inpainting and denoising of unseen faces, against common methods."""

import cv2
import numpy as np
from skimage import restoration
from sklearn.decomposition import PCA

import trainlets as tl
from benchmarks.measure import clock
from trainlets.images.quality import psnr

# Where cropping puts the left eye.
HOLE = np.s_[..., 29:61, 23:55]
SIGMA = 25


def compare(model, seen, unseen):
    """Rows of: the task, the method, the mean PSNR, and the seconds per face."""
    faces = unseen[:].astype(np.float32)
    rows = seen[:].reshape(len(seen), -1).astype(np.float32)
    pca = PCA(min(len(rows) // 2, model.dictionary_.shape[0]), random_state=0).fit(rows)
    observed = np.ones(faces.shape[1:], bool)
    observed[HOLE] = False
    holed, missing = faces * observed, (~observed).astype(np.uint8)
    noisy = faces + SIGMA * np.random.default_rng(0).standard_normal(faces.shape, np.float32)

    def each(method):
        return lambda images: np.array([method(image) for image in images])

    def opencv(kind):
        return each(lambda face: cv2.inpaint(face.astype(np.uint8), missing, 3, kind))

    inpainters = {
        "trainlets": lambda images: tl.inpaint(images, observed, model),
        "OpenCV, Telea": opencv(cv2.INPAINT_TELEA),
        "OpenCV, Navier–Stokes": opencv(cv2.INPAINT_NS),
        "scikit-image, biharmonic": each(
            lambda face: restoration.inpaint_biharmonic(face, missing)
        ),
        "PCA": lambda images: _posterior_mean(pca, images, observed.ravel(), 0),
    }
    denoisers = {
        "trainlets": lambda images: tl.denoise(images, model, SIGMA),
        "trainlets, σ estimated": lambda images: tl.denoise(images, model),
        "scikit-image, wavelets": each(lambda face: restoration.denoise_wavelet(face, SIGMA)),
        "scikit-image, 4 levels of sym4": each(
            lambda face: restoration.denoise_wavelet(face, SIGMA, "sym4", wavelet_levels=4)
        ),
        "scikit-image, non-local means": each(
            lambda face: restoration.denoise_nl_means(face, h=0.6 * SIGMA, sigma=SIGMA)
        ),
        "PCA": lambda images: _posterior_mean(pca, images, slice(None), SIGMA**2),
    }
    for task, images, region, methods in [
        ("32×32 hole over an eye", holed, HOLE, inpainters),
        (f"noise, σ = {SIGMA}", noisy, ..., denoisers),
    ]:
        for name, method in methods.items():
            method(images[:2])
            seconds, restored = clock(method, images)
            quality = psnr(faces[region], restored.clip(0, 255)[region], 255).mean()
            yield task, name, quality, seconds / len(faces)


def _posterior_mean(pca, images, seen, noise):
    """The best estimate under probabilistic PCA."""
    basis = pca.components_[:, seen]
    # Unseen faces leave more outside the components than the training faces do.
    prior = (noise + 10 * pca.noise_variance_) / pca.explained_variance_
    offsets = (images.reshape(len(images), -1) - pca.mean_)[:, seen]
    codes = np.linalg.solve(basis @ basis.T + np.diag(prior), basis @ offsets.T).T
    return (codes @ pca.components_ + pca.mean_).reshape(images.shape)
