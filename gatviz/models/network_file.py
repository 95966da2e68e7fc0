"""The network file: an .npz archive of plain arrays and one JSON header. No pickle.

It is made to be shared, so it holds no node's id or features. docs/networks.md has the format.
"""

import io
import json
import os
import zipfile
from typing import Any

import numpy as np

from gatviz.core.atomic import write_atomically
from gatviz.core.errors import InputError
from gatviz.core.layer import Layer
from gatviz.core.network import Network
from gatviz.core.privacy import names_a_node
from gatviz.core.scaling import Scaling
from gatviz.core.scorers import SCORERS
from gatviz.core.seen import Seen
from gatviz.models.matching import WITHHELD
from gatviz.models.version_1 import SeenInVersion1

FORMAT, VERSION = "gatviz network", 2
WEIGHTS = ("W", "a", "bias", "skip")


def write(network: Network, path: str | os.PathLike[str]) -> None:
    seen, private = network.seen or Seen(), network.private_columns
    names = [WITHHELD if k in private else name for k, name in enumerate(network.feature_names)]
    header = {
        "format": FORMAT,
        "version": VERSION,
        "kinds": [layer.scorer.kind for layer in network.layers],
        "skips": [layer.skip is not None for layer in network.layers],
        "classifier": network.classifier,
        "scaling": network.scaling.then,
        "class_names": network.class_names,
        "feature_names": names,
        "edges_digest": seen.edges,
        "labels_digest": seen.labels,
        "shape_digest": seen.shape,
    }
    arrays: dict[str, Any] = {
        f"layer{k}_{name}": weight
        for k, layer in enumerate(network.layers)
        for name, weight in zip(WEIGHTS, layer.weights, strict=False)
    }
    arrays |= {"scale": network.scaling.scale, "offset": network.scaling.offset}
    arrays |= {"used": seen.used, "used_by_shape": seen.used_by_shape}
    archive = io.BytesIO()
    np.savez(archive, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    write_atomically(path, archive.getvalue())


def holds_network(path: str | os.PathLike[str]) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "header.npy" in archive.namelist()


def read(path: str | os.PathLike[str]) -> Network:
    try:
        with zipfile.ZipFile(path) as archive:
            # Stored entries cannot unpack to more than the file's own size.
            if any(entry.compress_type != zipfile.ZIP_STORED for entry in archive.infolist()):
                raise ValueError("compressed entry")
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError("another format")
            if header["version"] > VERSION:
                raise InputError(f"{path} was saved by a newer gatviz: upgrade to open it")
            return _network(header, arrays)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}") from error
    except Exception as error:  # zipfile, NumPy and json each have their own ways to fail
        raise InputError(f"{path} is not a gatviz network file, or is damaged") from error


def _network(header: dict[str, Any], arrays: Any) -> Network:
    kinds, ids = header["kinds"], frozenset(header["seen"] if header["version"] == 1 else ())
    if header["version"] == 1:
        skips = [False] * len(kinds)
        seen: Seen = SeenInVersion1(ids=ids, fingerprints=arrays["fingerprints"])
    else:
        skips = header["skips"]
        used, by_shape = arrays["used"].ravel() != 0, np.ravel(arrays.get("used_by_shape", ())) != 0
        shape = header.get("shape_digest") or ""
        seen = Seen(header["edges_digest"], header["labels_digest"], used, shape, by_shape)
    layers = tuple(
        Layer(SCORERS[kind], *(arrays[f"layer{k}_{name}"] for name in WEIGHTS[: 4 if skip else 3]))
        for k, (kind, skip) in enumerate(zip(kinds, skips, strict=True))
    )
    scaling = Scaling(arrays["scale"], arrays["offset"], header["scaling"])
    _check(layers, scaling)
    names = tuple(header["class_names"]), tuple(header["feature_names"])
    private = frozenset(k for k, name in enumerate(names[1]) if names_a_node(name, ids))
    return Network(layers, scaling, bool(header["classifier"]), *names, seen, private)


def _check(layers: tuple[Layer, ...], scaling: Scaling) -> None:
    (width,) = scaling.scale.shape
    if not layers or scaling.offset.shape != (width,) or not scaling.scale.all():
        raise ValueError("no layers, or no scaling for them")
    numbers = scaling.scale, scaling.offset, *(w for layer in layers for w in layer.weights)
    if not all(np.isfinite(array).all() for array in numbers):
        raise ValueError("numbers that are not finite")
    for layer in layers:
        scorer, (heads, f) = layer.scorer, layer.bias.shape
        if (
            layer.W.shape != (width, len(scorer.matrices), heads, f)
            or layer.a.shape != (heads, len(scorer.vectors), f)
            or (layer.skip is not None and layer.skip.shape != (width, heads, f))
        ):
            raise ValueError("layers that do not fit together")
        width = heads * f
