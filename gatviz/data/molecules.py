"""Molecules as a chemist draws them: element symbols, bond orders and a flat layout."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from gatviz.core.arrays import Array, Features, dense, frozen
from gatviz.core.errors import InputError

MAX_ATOMS = 200_000  # so that laying them out takes seconds, not minutes
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def from_smiles(
    smiles: Sequence[str], edge_index: Array, batch: Array, report: list[str]
) -> dict[str, Any]:
    """Graph's names, bonds and positions, if the nodes are the atoms in RDKit's order."""
    if len(batch) > MAX_ATOMS:
        report.append(f"Molecules: not drawn, since there are over {MAX_ATOMS:,} atoms")
        return {}
    if find_spec("rdkit") is None:
        report.append("Molecules: install RDKit to draw them from their SMILES")
        return {}
    names, positions = np.empty(len(batch), object), np.zeros((len(batch), 2))
    orders: dict[frozenset[int], float] = {}
    members = np.split(np.argsort(batch, kind="stable"), np.bincount(batch).cumsum()[:-1])
    mismatch = "Molecules: not drawn, since the nodes and edges are not those of the SMILES"
    for text, nodes in zip(smiles, members, strict=True):
        molecule = _drawn(text, len(nodes))
        if molecule is None:
            report.append(f"{mismatch} {text[:60]!r}")
            return {}
        names[nodes] = [_symbol(atom) for atom in molecule.GetAtoms()]
        positions[nodes] = molecule.GetConformer().GetPositions()[:, :2]
        for bond in molecule.GetBonds():
            ends = nodes[[bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()]]
            orders[frozenset(ends.tolist())] = bond.GetBondTypeAsDouble()
    pairs = list(map(frozenset, edge_index.T.tolist()))
    if {pair for pair in pairs if len(pair) == 2} != orders.keys():
        report.append(mismatch)
        return {}
    report.append("Molecules: elements, bonds and layout from smiles")
    bonds = frozen(np.array([orders.get(pair, 0.0) for pair in pairs]))
    return {"names": names, "positions": positions, "bonds": bonds}


def _symbol(atom: Any) -> str:
    """The element with its formal charge, such as N⁺ or Fe³⁺."""
    charge = atom.GetFormalCharge()
    size = str(abs(charge)).translate(SUPERSCRIPTS) if abs(charge) > 1 else ""
    return atom.GetSymbol() + size + "⁺" * (charge > 0) + "⁻" * (charge < 0)


def _drawn(smiles: str, atoms: int) -> Any:
    """The molecule with 2D coordinates, with or without hydrogens: whichever has `atoms`."""
    from rdkit import Chem, rdBase
    from rdkit.Chem import rdDepictor

    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles)
        if molecule is not None and molecule.GetNumAtoms() != atoms:
            molecule = Chem.AddHs(molecule)
    if molecule is None or not atoms or molecule.GetNumAtoms() != atoms:
        return None
    rdDepictor.Compute2DCoords(molecule)
    return molecule


def one_hot_meanings(name: str, meanings: Any, rows: Features | None, of: str) -> Array:
    """For each row, the entry of `meanings` for the one of its first columns that holds a 1."""
    meanings = np.asarray(meanings)
    if rows is not None and rows.ndim == 2 and meanings.ndim == 1:
        first = dense(rows[:, : len(meanings)])
        is_one_hot = np.isin(first, (0, 1)).all() and (first.sum(axis=1) == 1).all()
        if is_one_hot and first.shape[1] == len(meanings):
            return meanings[first.argmax(axis=1)]
    raise InputError(f"{name} must have an entry for each of the one-hot columns that start {of}")
