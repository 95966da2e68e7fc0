// Inputs marked data-field show a setting and change it.

import {element, setText} from "./dom.js"

const DECIMALS = {temperature: 2, noise: 2}
const TEMPERATURE_STEPS = 400 // of the slider's own, for one arrow key: about a tenth of T

// A slider's position is its value, except that temperature runs on a log scale.
const toPosition = (field, value) => (field === "temperature" ? Math.log10(value) : value)
const toValue = (field, position) => (field === "temperature" ? Number((10 ** position).toFixed(2)) : position)

export class Controls {
  constructor(root, set) {
    this.inputs = [...root.querySelectorAll("[data-field]")]
    this.root = root
    for (const input of this.inputs) {
      const {field} = input.dataset
      input.addEventListener(input.type === "range" ? "input" : "change", () => {
        set({[field]: this.read(input)})
      })
      // Arrow keys must move a slider that has only a few stops, or a coarse value, by a whole one.
      input.addEventListener("keydown", (event) => {
        const by = {ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1}[event.key]
        if (!by || input.type !== "range") return
        event.preventDefault()
        const [before, steps] = [this.read(input), field === "temperature" ? TEMPERATURE_STEPS : 1]
        for (let k = 0; k < 200 && this.read(input) === before; k++) input.stepUp(by * steps)
        set({[field]: this.read(input)})
      })
    }
  }

  read(input) {
    const {field} = input.dataset
    if (input.tagName === "SELECT") return input.value
    if (field === "member") return Math.min(Math.max(Math.round(input.value), 1), input.max) - 1
    const position = Number(input.value)
    const distance = (stop) => Math.abs(toPosition(field, stop) - position)
    return this.stops?.[field]?.reduce((a, b) => (distance(b) < distance(a) ? b : a)) ?? toValue(field, position)
  }

  draw(settings, {cannot, graphs, members, stops, has}) {
    this.stops = stops
    for (const part of this.root.querySelectorAll("[data-needs]")) {
      part.hidden = !has.includes(part.dataset.needs)
    }
    for (const part of this.root.querySelectorAll("[data-why]")) {
      setText(part, cannot[part.dataset.why] ?? "")
    }
    for (const input of this.inputs) {
      const {field} = input.dataset
      const value = settings[field]
      input.disabled = field in cannot
      input.title = cannot[field] ?? input.ariaLabel ?? ""
      if (field === "graph" && `${graphs}` !== this.graphs) {
        this.graphs = `${graphs}`
        input.replaceChildren(...graphs.map(([name, title]) => element("option", {value: name}, title)))
      }
      if (field === "member") input.max = members
      if (input.type === "number" && input.matches(":focus")) continue
      if (input.type !== "range") input.value = field === "member" ? value + 1 : value
      else this.drawSlider(input, field, value)
    }
  }

  drawSlider(input, field, value) {
    if (this.read(input) !== value || !input.matches(":active")) input.value = toPosition(field, value)
    const text = field === "mixing" ? `${Math.round(100 * value)}%` : value.toFixed(DECIMALS[field] ?? 0)
    input.ariaValueText = text
    setText(input.parentElement.querySelector("output"), text)
  }
}
