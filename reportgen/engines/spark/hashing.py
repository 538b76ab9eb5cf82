"""Spark's `xxhash64` (Collet's XXH64), for a batch that is already in Python.

Buckets and stored fingerprints rest on this hash, so it can never change. Handing the rows back to Spark for it would
take ten times as long.
"""

import numpy as np
import polars as pl

from reportgen.common.arrays import Array

_SEED = np.uint64(42)
_PRIME_1 = np.uint64(0x9E3779B185EBCA87)
_PRIME_2 = np.uint64(0xC2B2AE3D27D4EB4F)
_PRIME_3 = np.uint64(0x165667B19E3779F9)
_PRIME_4 = np.uint64(0x85EBCA77C2B2AE63)
_PRIME_5 = np.uint64(0x27D4EB2F165667C5)
_STRIPE = 32  # bytes


def hash_as_text(values: pl.Series, seeds: Array | None = None) -> Array:
    """Hash each value as it is written. A missing one gives the seed, as in Spark."""
    written = values.cast(pl.String)
    hashes = np.full(len(values), _SEED) if seeds is None else seeds.copy()
    lengths = written.str.len_bytes()
    for length in lengths.drop_nulls().unique():
        places = (lengths == length).arg_true().to_numpy()
        text = np.frombuffer(written.gather(places).str.join().cast(pl.Binary).item(), np.uint8)
        hashes[places] = _hash_rows(text.reshape(len(places), length), hashes[places])
    return hashes


def hash_further(values: pl.Series, seeds: Array) -> Array:
    """Go on from earlier columns' hashes, as Spark does over several columns. Minus zero counts as zero."""
    if values.dtype == pl.String:
        return hash_as_text(values, seeds)
    numbers = values.to_numpy() + 0
    return _hash_rows(numbers.view(np.uint8).reshape(len(numbers), numbers.itemsize), seeds)


def _hash_rows(rows: Array, seeds: Array) -> Array:
    """Hash each row of a matrix of bytes."""
    length = rows.shape[1]
    done = length - length % _STRIPE
    state = _over_stripes(rows[:, :done].view("<u8"), seeds) if done else seeds + _PRIME_5
    state += np.uint64(length)
    while length - done >= 8:
        word = rows[:, done : done + 8].view("<u8")[:, 0]
        state = _rotated(state ^ _scrambled(word), 27) * _PRIME_1 + _PRIME_4
        done += 8
    if length - done >= 4:
        word = rows[:, done : done + 4].view("<u4")[:, 0].astype(np.uint64)
        state = _rotated(state ^ word * _PRIME_1, 23) * _PRIME_2 + _PRIME_3
        done += 4
    for byte in rows[:, done:].T:
        state = _rotated(state ^ byte.astype(np.uint64) * _PRIME_5, 11) * _PRIME_1
    state = (state ^ state >> np.uint64(33)) * _PRIME_2
    state = (state ^ state >> np.uint64(29)) * _PRIME_3
    return np.asarray(state ^ state >> np.uint64(32))


def _over_stripes(words: Array, seeds: Array) -> Array:
    """Four lanes take the words in turn, and are then merged."""
    lanes = [seeds + _PRIME_1 + _PRIME_2, seeds + _PRIME_2, seeds, seeds - _PRIME_1]
    for at, word in enumerate(words.T):
        lanes[at % 4] = _rotated(lanes[at % 4] + word * _PRIME_2, 31) * _PRIME_1
    state = np.sum([_rotated(lane, bits) for lane, bits in zip(lanes, (1, 7, 12, 18), strict=True)], axis=0)
    for lane in lanes:
        state = (state ^ _scrambled(lane)) * _PRIME_1 + _PRIME_4
    return np.asarray(state)


def _scrambled(word: Array) -> Array:
    return _rotated(word * _PRIME_2, 31) * _PRIME_1


def _rotated(word: Array, bits: int) -> Array:
    return word << np.uint64(bits) | word >> np.uint64(64 - bits)
