// With no node in focus, a node's half of an edge shows how much the other end takes from it.

import {SHARED} from "./shared.js"

const EDGES_PER_STROKE = 16 // a stroke each is slow to issue, and one for all is slow to fill
const MOST_EDGES = 40000
const FEW_EDGES = 2000 // with fewer, a thin line under the weights keeps weak edges in sight
const LEAST_TIP_PIXELS = 1.6
const BAND = 1.5 // under a bond, a weight is drawn this much wider

// Collects segments of one style into a few rows of a multi_line glyph.
class Strokes {
  constructor(style) { Object.assign(this, {style, rows: [], count: 0}) }

  add(x0, y0, x1, y1) {
    if (this.count++ % EDGES_PER_STROKE === 0) this.rows.push({...this.style, xs: [], ys: []})
    const {xs, ys} = this.rows.at(-1)
    xs.push(x0, x1, NaN)
    ys.push(y0, y1, NaN)
  }
}

export function paletteColour(palette, shade) { return palette[Math.round(shade * (palette.length - 1))] }

// The width, colour and opacity for a place on the colour scale. `radius` is a node's, in pixels.
export function edgeStyle(shade, {relative, scene}, look, radius) {
  const widths = SHARED.EDGE_WIDTHS[relative ? "relative" : "alpha"]
  const level = Math.round(shade * (widths.length - 1))
  const [strong, pale] = relative ? ["relative", "pale"] : ["alpha", "readout"] // a molecule's ink must show on it
  return {
    line_width: Math.max(widths[level] * Math.max(radius, 3) * (scene.molecule ? BAND : SHARED.CALM), 0.4),
    line_color: paletteColour(look.palettes[scene.molecule ? pale : strong], shade),
    line_alpha: SHARED.EDGE_OPACITIES[level],
  }
}

// Rows for the "edges" glyph, or null if there are too many. Unless `weighted`, all edges look alike.
export function edgeRows(picture, look, places, radius, weighted) {
  const {scene: {x, y, directed, links}, edges, alpha, unit, relative} = picture
  const [source, target] = !edges.source.length && links ? links : [edges.source, edges.target]
  const plain = new Strokes({line_color: look.faint, line_width: weighted && alpha.length ? 0.5 : 1, line_alpha: source.length > FEW_EDGES ? 0.35 : 0.7})
  const levels = SHARED.EDGE_OPACITIES.length - 1
  const byLevel = []
  const oneWay = directed || edges.relation
  let count = 0
  for (let e = 0; e < source.length; e++) {
    const [j, i] = [source[e], target[e]]
    if (i === j || edges.beyond?.[e] || !(places.has(i) || places.has(j))) continue
    if (count++ > MOST_EDGES) return null
    if (!weighted || !alpha.length) {
      if (oneWay || i < j) plain.add(x[i], y[i], x[j], y[j])
      continue
    }
    const [midX, midY] = [(x[i] + x[j]) / 2, (y[i] + y[j]) / 2]
    const level = Math.round(levels * picture.shade(alpha[e] * unit * (relative ? picture.rowSize(e) : 1)))
    byLevel[level] ??= new Strokes(edgeStyle(level / levels, picture, look, radius))
    byLevel[level].add(x[j], y[j], midX, midY)
    if (oneWay || (i < j && source.length < FEW_EDGES)) plain.add(x[i], y[i], x[j], y[j])
  }
  return [plain, ...byLevel.filter(Boolean)].flatMap(({rows}) => rows)
}

// The strongest weights between nodes that no edge joins, as dotted arcs.
export function arcRows(picture, look, radius) {
  const {scene: {x, y, n}, edges: {source, target, beyond}, alpha, unit, relative} = picture
  if (!beyond) return []
  const value = (e) => alpha[e] * unit * (relative ? picture.rowSize(e) : 1)
  const cells = [...beyond.keys()].filter((e) => beyond[e]).sort((a, b) => value(b) - value(a))
  return cells.slice(0, Math.min(SHARED.BEYOND_PER_NODE * n, SHARED.MOST_BEYOND)).reverse().map((e) => {
    const [j, i, bend] = [source[e], target[e], SHARED.BEYOND_BEND]
    const style = edgeStyle(picture.shade(value(e)), picture, look, radius)
    const width = Math.min(Math.max(style.line_width / 3, 1), 2)
    return {
      ...style, line_width: width, line_dash: SHARED.BEYOND_DASHES.map((length) => Math.round(length * width)),
      x0: x[j], y0: y[j], x1: x[i], y1: y[i],
      cx: (x[i] + x[j]) / 2 - bend * (y[i] - y[j]), cy: (y[i] + y[j]) / 2 + bend * (x[i] - x[j]),
    }
  })
}

// Where the two ways differ, the wider half ends in a point, which faces the node that attends.
export function tipRows(picture, look, radius) {
  const {scene: {x, y, molecule}, edges: {source, target, beyond}, alpha, unit, relative} = picture
  if (source.length > FEW_EDGES || molecule) return []
  const styles = new Map()
  source.forEach((j, e) => {
    const shade = picture.shade(alpha[e] * unit * (relative ? picture.rowSize(e) : 1))
    if (j !== target[e] && !beyond?.[e]) styles.set(j * x.length + target[e], edgeStyle(shade, picture, look, radius))
  })
  return [...styles].flatMap(([key, {line_width, line_color}]) => {
    const [j, i] = [Math.floor(key / x.length), key % x.length]
    const back = styles.get(i * x.length + j)?.line_width ?? 0
    if (line_width < LEAST_TIP_PIXELS || line_width < SHARED.TIP_FROM * back) return []
    const angle = Math.atan2(y[i] - y[j], x[i] - x[j]) - Math.PI / 2
    return {x: (x[i] + x[j]) / 2, y: (y[i] + y[j]) / 2, size: 1.5 * line_width + 2, fill_color: line_color, angle}
  })
}
