"""Inpainting and denoising of unseen faces, against common methods and against random atoms."""

import cv2
import numpy as np
import scipy.linalg
import scipy.optimize
import scipy.sparse
from skimage import restoration
from sklearn.base import clone
from sklearn.decomposition import PCA

import trainlets as tl
from benchmarks.measure import clock
from trainlets.images.quality import psnr
from trainlets.restoration.misfit import Misfit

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
    noisy = faces + SIGMA * np.random.default_rng(0).standard_normal(faces.shape, np.float32)
    inpainters = {
        **own_inpainters(model, seen, observed),
        **full_gaussians(rows, faces, observed),
        "PCA": lambda images: _posterior_mean(pca, images, observed.ravel(), 0),
        **_smooth_inpainters(observed),
    }
    for task, images, region, methods in [
        ("32×32 hole over an eye", faces * observed, HOLE, inpainters),
        (f"noise, σ = {SIGMA}", noisy, ..., _denoisers(model, pca)),
    ]:
        for name, method in methods.items():
            method(images[:2])
            seconds, restored = clock(method, images)
            yield task, name, _quality(faces, restored, region), seconds / len(faces)


def own_inpainters(model, seen, observed):
    """The model, and controls that each lack its statistics, its training or both."""
    learned = model.dictionary_
    random = _random_like(learned)
    # Little more than the faces' strongest wavelets, from which training starts.
    begun = clone(model).set_params(n_sweeps=1e-6).fit(seen)
    dictionaries = {
        "trainlets": model,
        "trainlets, no statistics": tl.SparseDictionary(learned.basis, learned.coefficients),
        "atoms after one step, with statistics": tl.gather_statistics(begun, seen),
        "random atoms, with statistics": tl.gather_statistics(random, seen),
        "random atoms, no statistics": random,
    }
    return {
        name: lambda images, atoms=atoms: tl.inpaint(images, observed, atoms)
        for name, atoms in dictionaries.items()
    }


def full_gaussians(rows, faces, observed):
    """Posterior means under the rows' whole covariance: as usual, and posed as we pose ours."""
    no_atoms = np.zeros((1, *observed.shape), np.float32)

    def bent_to_rim(images, found):
        return found + tl.inpaint(images - found, observed, no_atoms)

    return {
        "full Gaussian": _tuned_gaussian(
            rows, faces, lambda errors: errors * observed.ravel(), lambda _, found: found
        ),
        "full Gaussian, with our pixel weights and spline": _tuned_gaussian(
            rows, faces, Misfit(observed[None], rows.dtype, focused=True), bent_to_rim
        ),
    }


def _tuned_gaussian(rows, faces, weigh, finish):
    """Its noise level is the best one for the test `faces` themselves, which favours it."""
    mean = rows.mean(axis=0)
    spread = (rows - mean) / np.float32(len(rows) ** 0.5)
    kernel = spread @ weigh(spread).T

    def at(log_noise):
        regularised = kernel.copy()
        regularised.flat[:: len(kernel) + 1] += np.exp(2 * log_noise)
        factor = scipy.linalg.cho_factor(regularised, overwrite_a=True)

        def predict(images):
            targets = spread @ weigh(images.reshape(len(images), -1) - mean).T
            found = scipy.linalg.cho_solve(factor, targets).T @ spread + mean
            return finish(images, found.reshape(images.shape))

        return predict

    best = scipy.optimize.minimize_scalar(
        lambda log_noise: -_quality(faces, at(log_noise)(faces), HOLE),
        bounds=np.log([5, 300]),
        options={"xatol": 0.1},
    )
    return at(best.x)


def _smooth_inpainters(observed):
    missing = (~observed).astype(np.uint8)

    def opencv(kind):
        return _each(lambda face: cv2.inpaint(face.astype(np.uint8), missing, 3, kind))

    return {
        "OpenCV, Telea": opencv(cv2.INPAINT_TELEA),
        "OpenCV, Navier–Stokes": opencv(cv2.INPAINT_NS),
        "scikit-image, biharmonic": _each(
            lambda face: restoration.inpaint_biharmonic(face, missing)
        ),
    }


def _denoisers(model, pca):
    random = _random_like(model.dictionary_)
    return {
        "trainlets": lambda images: tl.denoise(images, model, SIGMA),
        "trainlets, σ estimated": lambda images: tl.denoise(images, model),
        "trainlets, no model": lambda images: tl.denoise(images, sigma=SIGMA),
        "random atoms": lambda images: tl.denoise(images, random, SIGMA),
        "scikit-image, wavelets": _each(lambda face: restoration.denoise_wavelet(face, SIGMA)),
        "scikit-image, 4 levels of sym4": _each(
            lambda face: restoration.denoise_wavelet(face, SIGMA, "sym4", wavelet_levels=4)
        ),
        "scikit-image, non-local means": _each(
            lambda face: restoration.denoise_nl_means(face, h=0.6 * SIGMA, sigma=SIGMA)
        ),
        "PCA": lambda images: _posterior_mean(pca, images, slice(None), SIGMA**2),
    }


def _random_like(dictionary):
    """As many atoms, with as many Gaussian entries at random places."""
    matrix, random = dictionary.coefficients, np.random.default_rng(0)
    entries = scipy.sparse.random_array(
        matrix.shape,
        density=matrix.nnz / np.prod(matrix.shape),
        rng=random,
        data_sampler=random.standard_normal,
    )
    return tl.SparseDictionary(dictionary.basis, entries.astype(matrix.dtype))


def _each(method):
    return lambda images: np.array([method(image) for image in images])


def _quality(faces, restored, region):
    return psnr(faces[region], restored.clip(0, 255)[region], 255).mean()


def _posterior_mean(pca, images, seen, noise):
    """The best estimate under probabilistic PCA."""
    basis = pca.components_[:, seen]
    # Unseen faces leave more outside the components than the training faces do.
    prior = (noise + 10 * pca.noise_variance_) / pca.explained_variance_
    offsets = (images.reshape(len(images), -1) - pca.mean_)[:, seen]
    codes = np.linalg.solve(basis @ basis.T + np.diag(prior), basis @ offsets.T).T
    return (codes @ pca.components_ + pca.mean_).reshape(images.shape)
