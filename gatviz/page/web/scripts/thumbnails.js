// A small picture of every head of every layer. Each is the button that shows it.

import {pool} from "./matrix.js"
import {MEAN} from "./picture.js"
import {element} from "./dom.js"

const THUMBNAIL_PIXELS = 48

export class Thumbnails {
  constructor(host) {
    this.host = host
  }

  draw(picture, look, [left, right, top]) {
    const {frame, pooled} = picture
    if (`${frame.heads}` !== this.shape) this.build(frame.heads)
    const inputs = [frame, pooled, look.theme, left, right, top]
    const stale = !this.drawn?.every((value, k) => value === inputs[k])
    this.drawn = inputs
    for (const {button, canvas, layer, head} of this.items) {
      button.ariaPressed = layer === picture.layer && head === picture.head
      button.classList.toggle("muted", frame.muted.some(([k, h]) => k === layer && h === head))
      if (!stale) continue
      const size = Math.min(Math.ceil(right - left), THUMBNAIL_PIXELS)
      const squares = picture.squares(layer, head)
      const grid = pool(squares, Math.floor(top), Math.floor(left), Math.ceil(right - left) / size, size)
      const image = new ImageData(size, size)
      const pixels = new Uint32Array(image.data.buffer)
      const steps = (look.pixels.length - 1) * picture.unit
      for (let k = 0; k < grid.length; k++) {
        if (grid[k] >= 0) pixels[k] = look.pixels[Math.round(grid[k] * steps)] ?? look.pixels.at(-1)
      }
      if (canvas.width !== size) canvas.width = canvas.height = size
      canvas.getContext("2d").putImageData(image, 0, 0)
    }
  }

  build(headsByLayer) {
    Object.assign(this, {shape: `${headsByLayer}`, items: [], drawn: null})
    const groups = headsByLayer.map((heads, layer) => {
      const buttons = [...Array(heads).keys(), ...(heads > 1 ? [MEAN] : [])].map((head) => {
        const canvas = element("canvas")
        const name = head === MEAN ? "mean" : `${head + 1}`
        const title = `Layer ${layer + 1}, ${head === MEAN ? "mean of the heads" : `head ${name}`}`
        const button = element("button", {
          "data-set": JSON.stringify({layer, head}), "aria-label": title, title,
        }, canvas, name)
        this.items.push({button, canvas, layer, head})
        return button
      })
      const label = headsByLayer.length > 1 ? `Layer ${layer + 1}` : "Head"
      return element("div", {class: "layer"}, element("span", {}, label), ...buttons)
    })
    this.host.replaceChildren(...groups)
  }
}
