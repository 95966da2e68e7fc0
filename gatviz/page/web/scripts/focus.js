// The "Focused Node" card.

import {element, setChildren, setText} from "./dom.js"
import {drawOutputs} from "./outputs.js"

const BAR_HEIGHT = 18 // as in style.css
const BAR_WIDTH = 150
const BAR_LETTERS = 17
const SPOKEN = 12
const LABEL_USES = ["", "Training used this node's label.", "Its label chose when to stop training."]

export class FocusCard {
  constructor(host) {
    this.host = host
    this.parts = Object.fromEntries(
      [...host.querySelectorAll("[data-focus]")].map((part) => [part.dataset.focus, part]))
    this.parts.spoken = host.nextElementSibling // outside the card, which an embed may leave out
    this.page = 0
    this.room = 12
    new ResizeObserver(([{contentRect: {width, height}}]) => {
      if (!height) return
      const [rows, columns] = [Math.floor(height / BAR_HEIGHT), Math.floor(width / BAR_WIDTH)]
      this.room = Math.max(rows, 1) * Math.max(columns, 1)
      this.rows = Math.max(rows, 1)
      if (this.picture) this.draw(this.picture, this.look)
    }).observe(this.parts.bars)
  }

  turnPage(by) {
    this.page += by
    this.draw(this.picture, this.look)
  }

  draw(picture, look) {
    const {parts} = this
    const {scene, focus} = picture
    if (scene.node[focus] !== this.node || look.column !== this.look?.column) this.page = 0
    Object.assign(this, {picture, look, node: scene.node[focus]})
    this.host.classList.toggle("empty", focus < 0)
    setText(parts.name, focus < 0 ? "" : picture.shortName(focus, 70))
    setText(parts.id, focus < 0 || !scene.id || scene.name[focus].includes(scene.id[focus]) ? "" : `id ${scene.id[focus]}`)
    if (focus < 0) return setText(parts.spoken, "")

    drawOutputs(parts, picture)
    setText(parts.remark, scene.unreliable[focus] ? "Its own features are unreliable."
      : LABEL_USES[scene.trainedOn[focus]])

    const line = !picture.detailed ? [] : look.column ? picture.column(focus) : picture.row(focus)
    this.drawBars(line, look.column ? scene.listeners ?? line.length : picture.edges.degree[focus])
    const {bits, most} = picture.entropy(focus)
    setText(parts.entropy, picture.detailed ? bits.toFixed(2) : "…")
    setText(parts.most, most.toFixed(2))
    parts.meter.style.width = `${picture.detailed && most ? (100 * bits) / most : 0}%`

    const weights = line.slice(0, SPOKEN).map(({node, alpha}) => `${scene.name[node]}: ${picture.format(alpha)}`)
    setText(parts.spoken, `Node ${scene.name[focus]}, true ${parts.true.textContent}, predicted `
      + `${parts.predicted.textContent}. ${look.column ? "Heard by" : "Attends to"} ${weights.join(", ") || "no node"}.`)
  }

  drawBars(line, total) {
    const {picture, parts, room} = this
    const {scene, focus} = picture
    this.page = Math.max(Math.min(this.page, Math.ceil(line.length / room) - 1), 0)
    const first = this.page * room
    const shown = line.slice(first, first + room)
    // Bars share one scale from 0 to 1, unless all of them would be too short to see.
    const full = line[0]?.alpha < 0.05 ? line[0].alpha || 1 : 1
    // A neighbour that several relations join has a bar for each, so those say which.
    const who = ({node, relation}) => (node === focus ? "itself" : picture.shortName(node, BAR_LETTERS))
      + (relation && line.some((cell) => cell.node === node && cell.relation !== relation) ? `: ${relation}` : "")
    const bars = shown.map(({node, alpha, relation, beyond}) => element("li", {},
      element("button", {
        "data-set": JSON.stringify({focus: scene.node[node]}), "data-key": node,
        "data-node": scene.node[node], title: scene.name[node] + (relation ? ` (${relation})` : beyond ? " (no edge)" : ""),
      },
      element("i", {class: scene.unreliable[node] ? "unreliable" : "", style: `--class: ${picture.colour(scene.label[node])}`}),
      element("span", {class: "who"}, who({node, relation})),
      element("span", {class: beyond ? "bar beyond" : "bar"}, element("span", {style: `width: ${Math.min(alpha / full, 1) * 100}%`})),
      element("span", {class: "alpha"}, picture.format(alpha)))))
    parts.bars.style.setProperty("--rows", Math.min(this.rows ?? room, shown.length) || 1)
    const letters = Math.max(5, ...shown.map((cell) => who(cell).length + 1))
    parts.bars.style.setProperty("--who", `${letters}ch`)
    setChildren(parts.bars, bars)

    const count = (n) => n.toLocaleString("en")
    const range = `${count(first + 1)}–${count(first + shown.length)} of ${count(total)}`
    setText(parts.range, !picture.detailed ? "Loading…" : !total ? "No node."
      : total > line.length ? `${range} (top ${count(line.length)} listed)` : total > room ? range : "")
    parts.earlier.hidden = parts.later.hidden = line.length <= room
    parts.earlier.disabled = this.page === 0
    parts.later.disabled = first + room >= line.length
  }
}
