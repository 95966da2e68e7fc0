"""Which labelled nodes train, which stop training, and which measure it."""

from typing import NamedTuple

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.core.graph import UNLABELLED, Graph


class Split(NamedTuple):
    train: Array
    validation: Array
    test: Array


def split_of(graph: Graph) -> Split:
    """The graph's own masks, completed by a stratified 60 / 20 / 20 split.

    It takes no seed, so that all networks trained on one graph share their test nodes.
    """
    labelled = graph.labels != UNLABELLED
    if not labelled.any():
        columns = ", ".join(map(repr, graph.could_label[:4]))
        advice = f"; choose a column with label=, such as {columns}" if columns else ""
        raise InputError(f"Training needs labels, and no node of this graph has one{advice}")
    masks = graph.train_mask, graph.val_mask, graph.test_mask
    train, validation, test = (None if mask is None else mask & labelled for mask in masks)
    free = labelled & ~np.any([np.zeros_like(labelled), *(m for m in masks if m is not None)], 0)

    if test is None:
        share = 0.2 if train is None else 0.5 if validation is None else 1.0
        test = _stratified(graph.labels, free, share)
        free = free & ~test
    if validation is None and train is not None and not free.any():
        validation = _stratified(graph.labels, train, 0.25)
        train = train & ~validation
    if validation is None:
        validation = _stratified(graph.labels, free, 0.25) if train is None else free
    if train is None:
        train = free & ~validation
    if not train.any():
        raise InputError("No labelled node is left to train on: check the split")
    return Split(train, validation, test)


def split_within(graph: Graph, used: Array, test: Array) -> Split:
    """A split of `used` for training and validation, following the graph's own if it can."""
    try:
        train = used & split_of(graph).train
    except InputError:  # all of its labels are for testing
        train = np.zeros_like(used)
    if not train.any():
        train = used & ~_stratified(graph.labels, used, 0.25)
    return Split(train, used & ~train, test)


def _stratified(labels: Array, pool: Array, share: float) -> Array:
    """A fixed random share of each class's nodes in `pool`."""
    rng = np.random.default_rng(0)
    chosen = np.zeros_like(pool)
    for label in np.unique(labels[pool]):
        members = rng.permutation(np.flatnonzero(pool & (labels == label)))
        chosen[members[: round(share * len(members))]] = True
    return chosen
