// The page's backend in an offline file. It looks frames up, and computes none.

import {unpack} from "./packing.js"
import {Page} from "./page.js"

const NOT_STORED = '<p class="hint">This file holds this panel only for the settings that it opens with, '
  + "and those of a lesson's steps. The live page has it for all.</p>"
const GO_BACK = '<p><button data-action="goBack">Go back to those settings</button></p>'

function inflate(base64) {
  const text = atob(base64)
  const bytes = new Uint8Array(text.length)
  for (let k = 0; k < bytes.length; k++) bytes[k] = text.charCodeAt(k)
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")))
}

// Undoes _planes in sheets.py.
function restoreValues(planes, size, stride) {
  const values = new Int32Array(planes[0].length)
  const stops = values.length / size
  planes.forEach((plane, p) => {
    for (let k = 0; k < values.length; k++) values[k] |= plane[k] << (8 * p)
  })
  for (let start = 0; start < values.length; start += stops) {
    for (let k = start; k < start + stops; k++) {
      values[k] = ((values[k] >>> 1) ^ -(values[k] & 1)) + (k - start >= stride ? values[k - stride] : 0)
    }
    for (let k = start + 1; k < start + stops; k++) values[k] += values[k - 1]
  }
  return values
}

function frameAt({values, size, outline}, at) {
  const stops = values.length / size
  let next = at
  return JSON.parse(JSON.stringify(outline), (_, part) => {
    if (part?.$size === undefined) return part
    const column = new Int32Array(part.$size)
    for (let k = 0; k < column.length; k++, next += stops) column[k] = values[next]
    return column
  })
}

const holds = (key, fields, settings) => `${key}` === `${fields.map((name) => settings[name])}`

class Stored {
  constructor(index, sheets) {
    Object.assign(this, {index, sheets, settings: {...index.start}, opened: [], waiting: true})
    this.card = index.lesson.cards[index.card]
  }

  unconfirmed() { return this.waiting ? this.changes : {} }

  send(action, argument) {
    if (action === "lesson") {
      this.card = this.index.lesson.cards.find(({place}) => `${place}` === `${argument.slice(1)}`)
      this.settings = {...this.card.settings}
    } else if (action === "finishLesson") {
      this.card = {html: this.index.lesson.ending}
    } else if (action === "goBack") {
      const {settings: {focus, panel, member}, index: {start}} = this
      const stored = this.card?.settings ?? start
      this.settings = {...stored, panel, focus: member === stored.member ? focus : null}
    } else if (action === "set") {
      Object.assign(this.settings, "member" in argument && !this.index.sameNodes && {focus: null}, argument)
    }
    this.changes = {...this.settings}
    this.waiting = true
    this.show()
  }

  open(k) {
    const stride = this.index.sheets[k].stops.temperature.length
    return (this.opened[k] ??= inflate(this.sheets[k]).arrayBuffer().then((buffer) => {
      const sheet = unpack(buffer)
      for (const scene of sheet.scenes) {
        scene.values = restoreValues(scene.planes, scene.size, stride)
      }
      return sheet
    }))
  }

  async show() {
    const {index, settings} = this
    const turn = (this.turn = {})
    // A model of the user's own shows its real number of heads, and has one sheet for it.
    const k = index.sheets.findIndex(({key, cannot, settings: own}) =>
      holds(key, index.fields, "heads" in cannot ? {...settings, heads: own.heads} : settings))
    const sheet = await this.open(k)
    if (turn !== this.turn) return
    const {stops, cannot} = index.sheets[k]
    const place = (name) => Math.max(stops[name].indexOf(settings[name]), 0)
    const stop = sheet.stops[place("noise") * stops.temperature.length + place("temperature")]
    const scene = sheet.scenes[stop.scene]
    if (stop !== this.stop) [this.stop, this.frame] = [stop, frameAt(scene, stop.at)]

    const slots = {...stop.slots, lesson: this.card?.html ?? ""}
    if (settings.panel && settings.panel !== "how") {
      const {html = {}} = index.lesson.panels.find(({key, fields}) => holds(key, fields, settings)) ?? {}
      slots[settings.panel] = `<div class="stored">${html.any ?? html[settings.focus] ?? NOT_STORED + GO_BACK}</div>`
    }
    this.waiting = false
    const members = stops.member.length
    const has = [...index.sheets[k].has, members > 1 && "members", stops.kind.length > 1 && "kind"]
    if (index.lesson.panels.some(({key}) => key.includes("whatif"))) has.push("storedWhy")
    this.page.receive({
      ...scene.fixed, ...this.frame, slots, status: "",
      controls: {settings: {...settings}, cannot, stops, members, options: {}, has},
    })
  }
}

const data = JSON.parse(document.getElementById("gatviz-data").textContent)
const [library, index] = await Promise.all([inflate(data.bokeh).text(), inflate(data.index).arrayBuffer().then(unpack)])
document.head.append(Object.assign(document.createElement("script"), {textContent: library}))
const stored = new Stored(index, data.sheets)
const host = document.getElementById("gatviz").attachShadow({mode: "open"})
stored.page = new Page(host, unpack(index.page.slice().buffer), stored)
await stored.show()
await stored.page.ready
for (const k of index.sheets.keys()) await stored.open(k) // ahead of the heads slider
