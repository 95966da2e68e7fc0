// The page's backend when there is a server: one request in flight, and the latest value wins.

import {saveFile} from "./dom.js"
import {unpack} from "./packing.js"
import {Page} from "./page.js"
import {addSharing, followInAddressBar, reloadWhenBack} from "./sharing.js"
import {addUploads} from "./uploads.js"

const MERGED = ["set", "look"] // a newer one of these replaces an unsent older one

// The same after a reload, so that the server can tell a reload from another visitor.
function tabName() {
  try {
    return (sessionStorage.gatvizTab ??= crypto.getRandomValues(new Uint32Array(4)).join("-"))
  } catch {
    return "" // a sandboxed frame has no storage
  }
}

class Server {
  constructor(model) {
    Object.assign(this, {model, queue: [], flying: null, count: 0, name: Math.random().toString(36), tab: tabName()})
  }

  get waiting() { return Boolean(this.flying) }

  // Resolves with the answer.
  send(action, argument) {
    const last = this.queue.at(-1)
    if (last?.action === action && MERGED.includes(action)) Object.assign(last.argument, argument)
    else this.queue.push({action, argument: structuredClone(argument), ...Promise.withResolvers()})
    const {promise} = this.queue.at(-1)
    this.flush()
    return promise
  }

  flush() {
    if (this.flying || this.lost || !this.queue.length) return
    this.flying = {id: `${this.name} ${this.count++}`, items: this.queue.splice(0)}
    const actions = this.flying.items.map(({action, argument}) => [action, argument])
    this.post({id: this.flying.id, actions, room: this.count === 1}) // a new page has room
  }

  post(request) { this.model.send_msg(JSON.stringify({...request, tab: this.tab})) }

  unconfirmed() {
    const items = [...(this.flying?.items ?? []), ...this.queue].filter(({action}) => action === "set")
    return Object.assign({}, ...items.map(({argument}) => argument))
  }

  receive(message) {
    if (!this.flying || !message.answered?.includes(this.flying.id)) return
    for (const {resolve} of this.flying.items) resolve(message)
    this.flying = null
    this.flush()
  }
}

const unzipped = (bytes) => new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")))

// A large file comes as compressed pieces, and then its end.
class Download {
  pieces = []

  add({number, gzipped}) { this.pieces[number] = unzipped(gzipped).blob() }

  async save({name, content, pieces = 0}) {
    const parts = await Promise.all(this.pieces.splice(0).slice(0, pieces))
    // A view that opened halfway through has missed the first pieces.
    if (parts.filter(Boolean).length === pieces) saveFile(name, new Blob([...parts, content]))
  }
}

export function start(model, el) {
  const server = new Server(model)
  server.send("hello", null) // first, so that the server works while the page is built
  el.style.cssText = "height: 100%; width: 100%"
  const built = unzipped(model.page).arrayBuffer().then((buffer) => {
    const page = new Page(el, unpack(buffer), server)
    addSharing(page)
    addUploads(page)
    return page
  })
  const file = new Download()
  model.on("msg:custom", async (buffer) => {
    const page = await built
    const {unasked, piece, download, ...message} = unpack(buffer)
    if (unasked) server.post({room: true})
    if (piece) return file.add(piece)
    if (download) file.save(download)
    server.receive(message)
    page.receive(message)
    page.find(".stop-upload").hidden = !(message.uploading || message.reading)
    if (message.menus) page.showColumnMenus(message.menus)
    if (message.controls) followInAddressBar(page)
  })
  model.on("remove", async () => {
    const page = await built
    await page.ready
    for (const plot of Object.values(page.plots)) plot.remove()
  })
  model.document.on_event("connection_lost", async () => {
    const page = await built
    server.lost = true
    page.find(".body").inert = true
    page.receive({status: "Disconnected"})
    reloadWhenBack(page)
  })
}
