// The focused node in the middle, its neighbours in a ring, and theirs in a wider one.

const FIRST_HOP = 24
const SECOND_HOP = 72

// Returns places in the unit square, the links between them, and what had to be left out.
export function arrangeNeighbourhood(picture, line) {
  const {focus, scene} = picture
  const others = line(focus).filter(({node}) => node !== focus)
  // The strongest are kept, in an order that no slider changes.
  const ring = others.slice(0, FIRST_HOP).sort((a, b) => scene.rank[a.node] - scene.rank[b.node])
  const at = (turn, radius) => ({
    x: 0.5 + radius * Math.sin(2 * Math.PI * turn), y: 0.5 + radius * Math.cos(2 * Math.PI * turn),
  })
  const places = new Map([[focus, {x: 0.5, y: 0.5, radius: 0.034}]])
  ring.forEach(({node}, k) => places.set(node, {...at(k / ring.length, 0.25), radius: 0.024}))
  const links = ring.map(({node, alpha}) => ({from: focus, to: node, alpha}))

  const each = Math.min(Math.floor(SECOND_HOP / ring.length), 8)
  let pruned = false
  ring.forEach(({node: parent}, k) => {
    const beyond = line(parent).filter(({node}) => !places.has(node))
    const kept = beyond.slice(0, each).sort((a, b) => scene.rank[a.node] - scene.rank[b.node])
    pruned ||= beyond.length > each || picture.edges.degree[parent] > picture.row(parent).length
    kept.forEach(({node, alpha}, m) => {
      const turn = k / ring.length + (m - (kept.length - 1) / 2) / Math.max(ring.length * each, 30)
      places.set(node, {...at(turn, 0.455), radius: 0.015})
      links.push({from: parent, to: node, alpha, far: true})
    })
  })
  const note = others.length > ring.length
    ? `Two hops. Only the ${ring.length} strongest neighbours are drawn.`
    : pruned ? "Two hops. The outer ring keeps each neighbour's strongest links." : "Two hops."
  return {places, links, note}
}
