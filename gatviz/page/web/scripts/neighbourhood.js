// The focused node in the middle, its neighbours in a ring, and theirs in a wider one.
// What a neighbour passes on, it gathered one layer earlier, and a listener is heard one layer
// later. Heads do not correspond across layers, so the outer ring shows that layer's mean.

import {SHARED} from "./shared.js"

// Returns places in the unit square, the links between them, and what had to be left out.
export function arrangeNeighbourhood(picture, line, isColumn) {
  const {focus, scene, frame: {heads}} = picture
  const {FIRST_HOP, SECOND_HOP, SECOND_HOP_EACH, MEAN} = SHARED
  const outer = picture.layer + (isColumn ? 1 : -1)
  const hasOuter = outer in heads
  // A neighbour that several relations join is drawn once, by the strongest.
  const others = line.filter(({node}, k) => node !== focus && line.findIndex((cell) => cell.node === node) === k)
  // The strongest are kept, in an order that no slider changes.
  const ring = others.slice(0, FIRST_HOP).sort((a, b) => scene.rank[a.node] - scene.rank[b.node])
  const at = (turn, radius) => ({
    x: 0.5 + radius * Math.sin(2 * Math.PI * turn), y: 0.5 + radius * Math.cos(2 * Math.PI * turn),
  })
  const places = new Map([[focus, {x: 0.5, y: 0.5, radius: 0.034}]])
  ring.forEach(({node}, k) => places.set(node, {...at(k / ring.length, hasOuter ? 0.25 : 0.32), radius: 0.024}))
  const links = ring.map((cell) => ({...cell, from: focus, to: cell.node}))

  const each = Math.min(Math.floor(SECOND_HOP / ring.length), SECOND_HOP_EACH)
  ring.forEach(({node: parent}, k) => {
    if (!hasOuter) return
    const beyond = picture.line(parent, isColumn, outer, heads[outer] > 1 ? MEAN : 0).filter(({node}) => !places.has(node))
    const kept = beyond.slice(0, each).sort((a, b) => scene.rank[a.node] - scene.rank[b.node])
    kept.forEach(({node, ...cell}, m) => {
      const turn = k / ring.length + (m - (kept.length - 1) / 2) / Math.max(ring.length * each, 30)
      places.set(node, {...at(turn, 0.455), radius: 0.015})
      links.push({...cell, from: parent, to: node, far: true})
    })
  })
  const hops = hasOuter ? `Two hops. Outer: layer ${outer + 1}'s strongest links${heads[outer] > 1 ? ", mean of its heads" : ""}.`
    : heads.length === 1 ? "One hop: there is only one layer."
    : `One hop: no layer comes ${isColumn ? "after" : "before"} layer ${picture.layer + 1}.`
  const note = others.length > ring.length ? `${hops} Only the ${ring.length} strongest neighbours are drawn.` : hops
  return {places, links, note}
}
