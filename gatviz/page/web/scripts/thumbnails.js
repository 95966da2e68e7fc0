// A small picture of every head of every layer. Each is the button that shows it.

import {pool} from "./matrix.js"
import {element} from "./dom.js"
import {SHARED} from "./shared.js"

const THUMBNAIL_PIXELS = 48

export class Thumbnails {
  constructor(host) {
    this.host = host
  }

  draw(picture, look, [left, right, top]) {
    const {frame, scene, thumbnails} = picture
    const names = scene.layers.map(({name}) => name)
    if (`${frame.heads} ${names}` !== this.shape) this.build(frame.heads, names)
    const inputs = [thumbnails ?? frame.layers, picture.scale, picture.top, look.theme, left, right, top]
    const stale = !this.drawn?.every((value, k) => value === inputs[k])
    this.drawn = inputs
    for (const {button, canvas, layer, head} of this.items) {
      button.ariaPressed = layer === picture.layer && head === picture.head
      button.classList.toggle("muted", frame.muted.some(([k, h]) => k === layer && h === head))
      if (!stale) continue
      const size = thumbnails?.size ?? Math.min(Math.ceil(right - left), THUMBNAIL_PIXELS)
      const start = size * size * (head === SHARED.MEAN ? frame.heads[layer] : head)
      const grid = thumbnails
        ? Float32Array.from(thumbnails.grids[layer].subarray(start, start + size * size), (value) => (value - 1) * thumbnails.unit)
        : pool(picture.squares(layer, head), Math.floor(top), Math.floor(left), Math.ceil(right - left) / size, size)
      const image = new ImageData(size, size)
      const pixels = new Uint32Array(image.data.buffer)
      const palette = look.pixels[picture.relative ? "relative" : "alpha"]
      for (let k = 0; k < grid.length; k++) {
        if (grid[k] >= 0) pixels[k] = palette[Math.round(picture.shade(grid[k]) * (palette.length - 1))]
      }
      if (canvas.width !== size) canvas.width = canvas.height = size
      canvas.getContext("2d").putImageData(image, 0, 0)
    }
  }

  build(headsByLayer, names) {
    Object.assign(this, {shape: `${headsByLayer} ${names}`, items: [], drawn: null})
    const groups = headsByLayer.map((heads, layer) => {
      const buttons = [...Array(heads).keys(), ...(heads > 1 ? [SHARED.MEAN] : [])].map((head) => {
        const canvas = element("canvas")
        const name = head === SHARED.MEAN ? "mean" : `${head + 1}`
        const title = `Layer ${layer + 1}, ${head === SHARED.MEAN ? "mean of the heads" : `head ${name}`}`
        const button = element("button", {
          "data-set": JSON.stringify({layer, head}), "aria-label": title, title,
        }, canvas, name)
        this.items.push({button, canvas, layer, head})
        return button
      })
      const label = headsByLayer.length > 1 ? `Layer ${layer + 1}` : "Head"
      return element("div", {class: "layer"}, element("span", {title: names[layer] || false}, label), ...buttons)
    })
    this.host.replaceChildren(...groups)
  }
}
