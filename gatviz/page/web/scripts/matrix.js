// The heatmap. Row i is the node that attends, and column j the node attended to.

import {Plot} from "./plot.js"
import {SHARED} from "./shared.js"

const BLOCK_PIXELS = 2.5 // cells smaller than this are pooled
const STRIP = 6
const NAME_PIXELS = 12
const NAME_LENGTH = 11

// Merge squares into a grid of `size` × `size` blocks, by the rules of layout/pooling.py: a block
// keeps its largest α or, on the relative scale, the ratio furthest from 1. An empty block holds -1.
export function pool({row, column, values, unit, relative}, top, left, span, size) {
  const high = new Float32Array(size * size).fill(-1)
  const low = relative && new Float32Array(size * size).fill(Infinity)
  for (let k = 0; k < row.length; k++) {
    const r = Math.floor((row[k] - top) / span)
    const c = Math.floor((column[k] - left) / span)
    if (r >= 0 && r < size && c >= 0 && c < size) {
      high[r * size + c] = Math.max(high[r * size + c], values[k] * unit)
      if (low) low[r * size + c] = Math.min(low[r * size + c], values[k] * unit)
    }
  }
  const isHigh = (value, k) => value < 0 || value * low[k] >= 1 || value >= SHARED.RELATIVE_RANGE[1]
  return low ? high.map((value, k) => (isHigh(value, k) ? value : low[k])) : high
}

export class MatrixPlot extends Plot {
  flipped = true

  draw(picture, look) {
    const {scene, frame, pooled, layer, head, focus} = picture
    if (scene.subject !== this.picture?.scene.subject) {
      this.reset(scene.n, Math.min(scene.n, 8))
      const letters = scene.name.reduce((most, name) => Math.max(most, name.length), Math.min(`${scene.n}`.length, 5))
      this.margin = STRIP + 7 + 6 * Math.min(letters, NAME_LENGTH)
      this.model.setv({min_border_left: this.margin, min_border_top: this.margin})
    }
    Object.assign(this, {picture, look})

    this.when("palette", [picture.relative], () => {
      this.model.document.get_model_by_name("scale").palette = look.palettes[picture.relative ? "relative" : "alpha"]
    })
    this.when("cells", [pooled ?? scene, pooled ?? frame.layers[layer], layer, head, picture.scale, picture.top], () => this.drawCells())
    this.when("margins", [pooled && this.blocks.span > 1 ? picture.blocks : scene, this.blocks.span], () => this.drawMargins())
    const highlight = [focus, look.row, look.column, look.pointed]
    this.when("focus", [scene, this.blocks.span, ...highlight], () => this.drawFocus())
  }

  drawCells() {
    const [left, right, top] = this.box
    const squares = this.picture.squares()
    const span = squares.span * Math.ceil(BLOCK_PIXELS / this.scale / squares.span)
    const [row, column] = [top, left].map((start) => Math.floor(start / span) * span)
    const size = Math.ceil((right - left) / span) + 1
    const grid = pool(squares, row, column, span, size)
    this.blocks = {grid, row, column, span, size}
    this.note = span > 1 ? `A square is the ${this.picture.relative ? "most uneven" : "largest α"} of ${span}×${span} cells. Zoom in for single cells.`
      : this.picture.scene.unreliable.includes(1) ? "Rows sum to 1. Thin strip: unreliable nodes." : ""

    const gap = span * this.scale > 5 ? 0.3 / this.scale : 0
    const rows = []
    for (let k = 0; k < grid.length; k++) {
      if (grid[k] < 0) continue
      const [x, y] = [column + (k % size) * span, row + Math.floor(k / size) * span]
      rows.push({
        left: x + gap, right: x + span - gap, top: y + gap, bottom: y + span - gap,
        alpha: grid[k], shade: this.picture.shade(grid[k]),
      })
    }
    this.write("cells", rows)
  }

  drawMargins() {
    const {picture, look} = this
    const {blocks: {start, label}, n, rank, unreliable, typeBlocks, types} = picture.scene
    const [left, right, top, bottom] = this.box
    const [near, far] = [2 / this.scale, (2 + STRIP) / this.scale]
    const strips = []
    const dividers = []
    start.forEach((from, k) => {
      const [to, fill_color] = [start[k + 1] ?? n, picture.colour(label[k])]
      if (to > left && from < right) {
        strips.push({left: Math.max(from, left), right: Math.min(to, right), top: top - far, bottom: top - near, fill_color})
      }
      if (to > top && from < bottom) {
        strips.push({top: Math.max(from, top), bottom: Math.min(to, bottom), left: left - far, right: left - near, fill_color})
      }
    })
    // An unreliable node's piece of the strip is thin.
    rank.forEach((at, i) => {
      if (!unreliable[i]) return
      const [thin, seam] = [{fill_color: look.paper}, 1 / this.scale]
      const [inner, outer] = [near + 2 / this.scale, far + 1 / this.scale]
      if (at + 1 > left && at < right) strips.push({...thin, left: at - seam, right: at + 1, top: top - outer, bottom: top - inner})
      if (at + 1 > top && at < bottom) strips.push({...thin, top: at - seam, bottom: at + 1, left: left - outer, right: left - inner})
    })
    const divided = start.length < n / 2 ? start : [0]
    for (const at of [...divided, n]) {
      const inset = Math.min(Math.max(at, 0.5 / this.scale), n - 0.5 / this.scale)
      dividers.push({x0: inset, x1: inset, y0: 0, y1: n}, {y0: inset, y1: inset, x0: 0, x1: n})
    }
    const typed = types?.length > 1 ? [...typeBlocks.start] : []
    for (const at of typed.slice(1)) {
      const style = {line_color: look.muted, line_alpha: 1}
      dividers.push({...style, x0: at, x1: at, y0: 0, y1: n}, {...style, y0: at, y1: at, x0: 0, x1: n})
    }
    this.write("strips", strips)
    this.write("dividers", dividers, {line_color: look.faint, line_width: 1, line_alpha: 0.55})

    const every = Math.ceil(NAME_PIXELS / this.scale)
    const names = []
    for (let i = 0; i < rank.length && this.blocks.span === 1; i++) {
      if (rank[i] % every) continue
      const [at, text] = [rank[i] + 0.5, picture.shortName(i, NAME_LENGTH)]
      if (at > top && at < bottom) names.push({x: left, y: at, text, x_offset: -STRIP - 5, text_align: "right"})
      if (at > left && at < right) names.push({x: at, y: top, text, y_offset: -STRIP - 5, text_align: "left", angle: Math.PI / 2})
    }
    // Where the nodes are too small to name, their types are named instead.
    if (this.blocks.span > 1) typed.forEach((from, k) => {
      const middle = (low, high) => (Math.max(from, low) + Math.min(typed[k + 1] ?? n, high)) / 2
      const name = {text: types[typeBlocks.label[k]], text_align: "center", text_color: look.ink}
      const [x, y] = [middle(left, right), middle(top, bottom)]
      if (x > left && x < right) names.push({...name, x, y: top, y_offset: -STRIP - 10})
      if (y > top && y < bottom) names.push({...name, x: left, y, x_offset: -STRIP - 10, angle: Math.PI / 2})
    })
    this.write("names", names, {text_color: look.muted})
  }

  drawFocus() {
    const {picture: {scene, focus}, look, blocks: {span}} = this
    const [left, right, top, bottom] = this.box
    const at = scene.rank[focus] ?? look.row
    const frames = []
    const clipped = (box) => ({
      left: Math.max(box.left, left), right: Math.min(box.right, right),
      top: Math.max(box.top, top), bottom: Math.min(box.bottom, bottom),
    })
    if (at !== undefined) {
      const [from, to] = [at - (at % span), at - (at % span) + span]
      const row = {left, right, top: from, bottom: to}
      const column = {top, bottom, left: from, right: to}
      const [chief, other] = look.column ? [column, row] : [row, column]
      for (const across of [{left, right: from}, {left: to, right}]) {
        for (const down of [{top, bottom: from}, {top: to, bottom}]) {
          frames.push({...clipped({...across, ...down}), fill_alpha: 0.62, line_alpha: 0})
        }
      }
      // The outline runs outside the cells, which may be only a few pixels high.
      const outside = ({left, right, top, bottom}, by = 0.75 / this.scale) =>
        ({left: left - by, right: right + by, top: top - by, bottom: bottom + by})
      frames.push({...clipped(outside(other)), line_alpha: 0.25}, {...clipped(outside(chief)), line_width: 1.5})
      const j = scene.rank[scene.node.indexOf(look.pointed)]
      if (j !== undefined) {
        const line = {[look.column ? "top" : "left"]: j, [look.column ? "bottom" : "right"]: j + 1}
        frames.push({...clipped({...chief, ...line}), line_color: look.accent, line_width: 3})
      }
    }
    const visible = (box) => box.left < box.right && box.top < box.bottom
    this.write("frames", frames.filter(visible), {
      line_color: look.ink, line_width: 1, line_alpha: 1, fill_color: look.paper, fill_alpha: 0,
    })
  }

  anchor() {
    const at = this.picture.scene.rank[this.picture.focus]
    return at === undefined ? null : [at + 0.5, at + 0.5]
  }

  // A row that was clicked stays under the pointer, wherever its column is.
  inSight([at]) {
    const [left, right, top, bottom] = this.box
    const isRow = !this.look.column || Math.floor(at) === this.clickedRow
    return isRow ? at > top && at < bottom : at > left && at < right
  }

  // A row's name and strip count as part of it.
  pickAt({y}) {
    const [, , top, bottom] = this.box
    this.clickedRow = Math.floor(y)
    return y >= top && y < bottom ? {row: this.clickedRow} : {node: null}
  }

  describe({x, y}) {
    const {picture, blocks: {grid, row, column, span, size}} = this
    const [left, right, top, bottom] = this.box
    if (x < left || x >= right || y < top || y >= bottom) return null
    const value = grid[Math.floor((y - row) / span) * size + Math.floor((x - column) / span)]
    const said = picture.relative ? `α × degree = ${value.toFixed(2)}` : `α = ${picture.format(value)}`
    if (span > 1) return [`${span}×${span} cells`, value < 0 ? "no edges" : `${picture.relative ? "most uneven:" : "largest"} ${said}`]
    const [i, j] = [y, x].map((at) => picture.scene.rank.indexOf(Math.floor(at)))
    // Two relations may join the same nodes. Their weights are never added up.
    const cells = picture.row(i).filter(({node}) => node === j).map(({alpha, ratio, relation, beyond}) =>
      `α = ${picture.format(alpha)}${picture.relative ? `, ${ratio.toFixed(2)} × an equal share` : ""}${relation ? ` (${relation})` : ""}${beyond ? ", with no edge" : ""}`)
    const name = (node) => picture.scene.name[node] ?? "…"
    return [...(value < 0 ? ["no edge"] : cells.length ? cells : [said]), `i = ${name(i)} (attends)`, `j = ${name(j)} (attended to)`]
  }
}
