// Keeps the focused node's edges and names off other nodes. All lengths are in data units.

import {SHARED} from "./shared.js"

const BENDS = [0, 1.4, -1.4, 2.2, -2.2] // how far an edge's middle may move, in node radii
const TURNS = [0, 1, -1, 2, -2, 3, -3, 4] // eighths of a circle, from a name's first choice
const [LINE_PIXELS, GAP_PIXELS] = [11, 3]
const COVERING = 1000 // how much worse it is to cover a name than a node or an edge
const NAME_LETTERS = [17, 14, 11, 9, 7, 5] // a name is shortened until it fits in the plot
const ruler = document.createElement("canvas").getContext("2d")

function pointsAlong({x0, y0, cx, cy, x1, y1}, count = 24) {
  return Array.from({length: count}, (_, k) => {
    const t = (k + 0.5) / count
    const mix = (a, b, c) => (1 - t) ** 2 * a + 2 * t * (1 - t) * b + t ** 2 * c
    return {x: mix(x0, cx, x1), y: mix(y0, cy, y1)}
  })
}

// The first of `options` that costs nothing, or else the cheapest.
function cheapest(options, cost) {
  let [best, least] = [null, Infinity]
  for (const option of options) {
    const price = least && cost(option)
    if (!best || price < least) [best, least] = [option, price]
  }
  return best
}

// An edge that runs through a third node would read as two edges, so it curves round.
export function bend(from, to, circles) {
  const [dx, dy] = [to.x - from.x, to.y - from.y]
  const reach = (2 * to.radius) / (Math.hypot(dx, dy) || 1)
  const curves = BENDS.map((by) => ({
    x0: from.x, y0: from.y, x1: to.x, y1: to.y,
    cx: from.x + dx / 2 - by * reach * dy, cy: from.y + dy / 2 + by * reach * dx,
  }))
  const others = circles.filter((circle) => circle !== from && circle !== to)
  const depth = (point, {x, y, radius}) => Math.max(radius - Math.hypot(point.x - x, point.y - y), 0)
  return cheapest(curves, (curve) => {
    const points = others.length ? pointsAlong(curve) : []
    return others.reduce((sum, circle) => sum + Math.max(...points.map((point) => depth(point, circle))), 0)
  })
}

// Each name takes a free side of its node, by preference the one that faces away from `centre`.
// With no `obstacles`, it takes that side. With them, a name that would cover another is left out,
// and so is a `minor` one that would hide much of a node.
export function placeNames(names, centre, obstacles, scale, [left, right, low, high]) {
  ruler.font = `bold ${LINE_PIXELS}px ${SHARED.FONT}`
  const {circles = [], curves = []} = obstacles ?? {}
  const square = ({x, y}, half) => ({x, y, across: half, down: half})
  const nodes = circles.map((circle) => square(circle, 0.85 * circle.radius))
  const taken = [...nodes, ...curves.flatMap((curve) => pointsAlong(curve, 12)).map((point) => square(point, 2.5 / scale))]
  const overlap = (a, b) =>
    Math.max(Math.min(a.across + b.across - Math.abs(a.x - b.x), 2 * a.across, 2 * b.across), 0)
    * Math.max(Math.min(a.down + b.down - Math.abs(a.y - b.y), 2 * a.down, 2 * b.down), 0)
  const outside = ({x, y, across, down}) =>
    Math.max(left + across - x, x + across - right, low + down - y, y + down - high, 0) * 4 * down
  const within = (value, from, to) => Math.min(Math.max(value, from), to)

  const placed = []
  const covered = (box, others) => others.reduce((sum, other) => sum + overlap(box, other), 0)

  return names.flatMap(({circle, shorten, minor, ...name}) => {
    const away = Math.atan2(circle.y - (centre.y ?? circle.y), circle.x - centre.x)
    const reach = circle.radius + GAP_PIXELS / scale
    const bestSide = (text) => {
      const [across, down] = [ruler.measureText(text).width + 2, LINE_PIXELS + 2].map((pixels) => pixels / 2 / scale)
      const sides = (obstacles ? TURNS : [0]).map((turn) => away + (turn * Math.PI) / 4).map((angle) => ({
        x: circle.x + (reach + across) * Math.cos(angle), y: circle.y + (reach + down) * Math.sin(angle), across, down, text,
      }))
      return cheapest(sides, (box) => outside(box) + covered(box, taken) + COVERING * covered(box, placed))
    }
    let side
    for (const letters of NAME_LETTERS) if (!outside(side = bestSide(shorten(letters)))) break
    if (!outside(square(circle, 1e-9))) {
      side.x = within(side.x, left + side.across, right - side.across)
      side.y = within(side.y, low + side.down, high - side.down)
    }
    const hidesNode = nodes.some((node) => overlap(side, node) > overlap(node, node) / 3)
    if (obstacles && (covered(side, placed) || (minor && hidesNode))) return []
    placed.push(side)
    return {...name, text: side.text, x: side.x, y: side.y}
  })
}
