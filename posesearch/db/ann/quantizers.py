"""The two FAISS indexes of a shard, and the projection that keeps long descriptors short."""

from typing import Any

import numpy as np

from posesearch.pose.poses import Floats, Ints

MAX_DIMENSIONS = 192  # dimensions; longer descriptors are projected onto this many principal axes
MIN_COARSE_KEYS = 20_000  # key poses; below this, reading every 8-bit vector takes about a millisecond
LISTS, MIN_PROBED_LISTS = 256, 24  # that the coarse index has, and that a search visits at least
# How far above its centre a list's best vector may score, and is likely to, in standard deviations.
UPPER_DEVIATIONS, LIKELY_DEVIATIONS = 25.0, 4.0
DECODED_ROWS = 1024  # vectors that are turned into floats at a time; they stay in the cache


def principal_axes(centred: Floats) -> Floats:
    """Return (d, D) principal axes of (N, D) vectors, by subspace iteration; none where D is small."""
    if centred.shape[1] <= MAX_DIMENSIONS:
        return centred[:0]
    rng = np.random.default_rng(0)
    basis = rng.standard_normal((centred.shape[1], MAX_DIMENSIONS), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    # Turned at random, because the coarse code gives every dimension the same two bits.
    return np.linalg.qr(rng.standard_normal((basis.shape[1],) * 2, np.float32))[0] @ basis.T


def wave_axes(waves: int, dimensions: int) -> Floats:
    """Return (D, D) axes that put each cosine beside its sine, as the coarse index codes two at a time."""
    pairs = np.arange(2 * waves).reshape(2, -1).T.ravel()
    return np.eye(dimensions, dtype=np.float32)[np.append(pairs, np.arange(2 * waves, dimensions))]


def projected(vectors: Floats, axes: Floats) -> Floats:
    """Return vectors along the axes, if there are any, padded to a multiple of eight dimensions."""
    vectors = vectors @ axes.T if len(axes) else vectors
    padded = np.zeros((len(vectors), vectors.shape[1] + -vectors.shape[1] % 8), np.float32)
    padded[:, : vectors.shape[1]] = vectors
    return padded


def trained_indexes(sample: Floats, count: int, by_residual: bool) -> list[Any]:
    """Return an empty 8-bit index for `count` vectors and, if they are many, a coarse 2-bit IVF-PQ one."""
    import faiss

    width = sample.shape[1]
    fine = faiss.IndexScalarQuantizer(width, faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT)
    fine.sq.rangestat_arg = 0.2  # room for values beyond the sample's
    fine.train(sample)
    if count < MIN_COARSE_KEYS:
        return [fine]
    lists = max(min(LISTS, len(sample) // 40), 1)
    coarse = faiss.IndexIVFPQFastScan(
        faiss.IndexFlatL2(width), width, lists, width // 2, 4, faiss.METRIC_INNER_PRODUCT
    )
    coarse.by_residual, coarse.cp.spherical, coarse.pq.cp.niter = by_residual, False, 8
    coarse.train(sample)
    return [fine, coarse]


def list_moments(indexes: list[Any], sample: Floats) -> Floats:
    """Return (2, L, d): each inverted list's centre and variance. L is 0 without a coarse index."""
    if len(indexes) == 1:
        return np.zeros((2, 0, sample.shape[1]), np.float32)
    quantizer = indexes[1].quantizer
    centres, lists = quantizer.reconstruct_n(0, quantizer.ntotal), quantizer.search(sample, 1)[1].ravel()
    members = np.float32(lists == np.arange(len(centres))[:, None])
    return np.stack(
        [centres, members @ (sample - centres[lists]) ** 2 / (members.sum(1, keepdims=True) + 1e-6)]
    )


def nearest(indexes: list[Any], moments: Floats, weights: Floats, count: int) -> Ints:
    """Return about the (Q, count) rows with the greatest products with (Q, d) weights, padded with -1.

    Lists are visited by how high their best vectors may score, not their centres: a query of the legs
    alone says little about the centres, which the arms decide.
    """
    if len(indexes) == 1:
        return indexes[0].search(weights, count)[1]
    import faiss

    faiss.omp_set_num_threads(1)  # for this thread: two rows are too few to share out
    coarse, at_centres = indexes[1], weights @ moments[0].T
    spread = np.sqrt(weights**2 @ moments[1].T)
    upper_bounds = at_centres + UPPER_DEVIATIONS * spread
    promising = (upper_bounds > (at_centres + LIKELY_DEVIATIONS * spread).max(1, keepdims=True)).sum(1).max()
    coarse.nprobe = int(
        min(max(promising, MIN_PROBED_LISTS, 16 * coarse.nlist * count // coarse.ntotal), coarse.nlist)
    )
    lists = np.ascontiguousarray(np.argsort(-upper_bounds)[:, : coarse.nprobe])
    return coarse.search_preassigned(weights, count, lists, np.take_along_axis(at_centres, lists, 1))[1]


def products(fine: Any, rows: Ints, weights: Floats) -> Floats:
    """Return the (Q, N) products of (Q, d) weights with N rows of a fine index, without decoding them."""
    import faiss

    codes = faiss.rev_swig_ptr(fine.codes.data(), fine.ntotal * fine.d).reshape(-1, fine.d)
    low, span = faiss.vector_to_array(fine.sq.trained).reshape(2, -1)
    scaled = np.asarray(weights * span / 255, np.float32)
    values = np.empty((len(weights), len(rows)), np.float32)
    for first in range(0, len(rows), DECODED_ROWS):
        block = slice(first, first + DECODED_ROWS)
        np.matmul(scaled, codes.take(rows[block], 0).astype(np.float32).T, out=values[:, block])
    values += (weights @ (low + span / 510))[:, None]
    return values
