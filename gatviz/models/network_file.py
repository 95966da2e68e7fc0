"""The network file: an .npz archive of plain arrays and one JSON header. No pickle."""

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
from gatviz.core.scaling import Scaling
from gatviz.core.scorers import SCORERS
from gatviz.core.seen import Seen

FORMAT, VERSION = "gatviz network", 1
WEIGHTS = ("W", "a", "bias", "skip")


def write(network: Network, path: str | os.PathLike[str]) -> None:
    header = {
        "format": FORMAT,
        "version": VERSION,
        "kinds": [layer.scorer.kind for layer in network.layers],
        "classifier": network.classifier,
        "scaling": network.scaling.then,
        "class_names": network.class_names,
        "feature_names": network.feature_names,
        "seen": sorted(network.seen.ids),
    }
    arrays: dict[str, Any] = {
        f"layer{k}_{name}": weight
        for k, layer in enumerate(network.layers)
        for name, weight in zip(WEIGHTS, layer.weights, strict=False)
    }
    arrays |= {"scale": network.scaling.scale, "offset": network.scaling.offset}
    arrays["fingerprints"] = network.seen.fingerprints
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
    layers = tuple(
        Layer(SCORERS[kind], *(arrays.get(f"layer{k}_{name}") for name in WEIGHTS))
        for k, kind in enumerate(header["kinds"])
    )
    scaling = Scaling(arrays["scale"], arrays["offset"], header["scaling"])
    (width,) = scaling.scale.shape
    for layer in layers:
        scorer, (heads, f) = layer.scorer, layer.bias.shape
        expected = (width, len(scorer.matrices), heads, f), (heads, len(scorer.vectors), f)
        if (layer.W.shape, layer.a.shape) != expected:
            raise ValueError("layers do not fit together")
        if not all(np.isfinite(weight).all() for weight in layer.weights):
            raise ValueError("weights are not finite")
        width = heads * f
    names = tuple(header["class_names"]), tuple(header["feature_names"])
    seen = Seen(frozenset(header["seen"]), arrays["fingerprints"])
    return Network(layers, scaling, bool(header["classifier"]), *names, seen)
