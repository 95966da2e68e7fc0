// Lights the paths that the panel “Why?” lists. Python chose them, and put them in its markup.

const OUTERMOST = 0.42 // the last ring's radius, in the unit square

// Dims the panel while its numbers are of other settings, and keeps the paths that it holds.
export class WhyPanel {
  constructor(root) { this.root = root }

  // The same object for as long as the paths are the same, so that the plot need not redraw.
  paths(settings) {
    const panel = this.root.querySelector(".why")
    if (!panel || settings.panel !== "whatif") return undefined
    const about = Object.entries(JSON.parse(panel.dataset.about))
    panel.classList.toggle("stale", about.some(([name, value]) => `${value}` !== `${settings[name]}`))
    const text = panel.dataset.paths
    if (text !== this.text) [this.text, this.parsed] = [text, text && JSON.parse(text)]
    return this.parsed
  }
}

// The places, links and note for the graph plot, or null if the paths are of another node.
export function litPaths({scene, focus, top}, look) {
  const {paths} = look
  if (!paths || (paths.node !== null && paths.node !== scene.node[focus])) return null
  const colours = {[-1]: look.accent, 0: look.muted, 1: look.strong}
  const links = paths.links.map(([source, target, flow, sign]) => ({
    from: scene.node.indexOf(target), to: scene.node.indexOf(source), alpha: flow * top,
    tone: source === look.pointed ? look.ink : colours[sign],
  })).filter(({from, to}) => from >= 0 && to >= 0)
  const inRings = look.near && paths.node !== null
  const nodes = [focus, ...links.flatMap(({from, to}) => [from, to])].filter((i) => i >= 0)
  const places = inRings ? ringsAround(focus, links) : new Map(nodes.map((i) => [i, {x: scene.x[i], y: scene.y[i]}]))
  const some = links.length < paths.of ? ` The ${links.length} largest of ${paths.of.toLocaleString("en")} are lit.` : ""
  return {
    places, inRings, own: paths.node === null ? undefined : paths.own * top,
    links: links.filter(({from, to}) => places.has(from) && places.has(to)),
    note: `Width is flow through all layers, and colour the sign of the effect.${some}`,
  }
}

// A ring for each hop. A node sits outside the one that it feeds most.
function ringsAround(focus, links) {
  const tree = new Map([[focus, {hop: 0, children: []}]])
  for (const [i, {hop, children}] of tree) { // a Map's loop also visits what is added meanwhile
    for (const {from, to} of links) {
      const other = from === i ? to : to === i ? from : i
      if (tree.has(other)) continue
      tree.set(other, {hop: hop + 1, children: []})
      children.push(other)
    }
    children.sort((a, b) => a - b) // an order that no slider changes
  }
  const hops = Math.max(...[...tree.values()].map(({hop}) => hop))
  const room = (i) => Math.max(tree.get(i).children.reduce((sum, child) => sum + room(child), 0), tree.get(i).hop === 1 ? 2 : 1)
  const places = new Map()
  const place = (i, start) => {
    const {hop, children} = tree.get(i)
    const angle = (2 * Math.PI * (start + room(i) / 2)) / room(focus)
    const reach = hops > 1 ? OUTERMOST * (hop / hops) ** 0.85 : 0.32 * hop
    places.set(i, {x: 0.5 + reach * Math.sin(angle), y: 0.5 + reach * Math.cos(angle), radius: [0.034, 0.022][hop] ?? 0.015})
    children.reduce((next, child) => next + place(child, next), start)
    return room(i)
  }
  place(focus, 0)
  return places
}
