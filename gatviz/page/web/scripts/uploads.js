// Files go to the server in pieces, because one large message would close the socket.

import {element, setChildren} from "./dom.js"

const PIECE_BYTES = 2 ** 19 // the server decodes each between two frames of other visitors

function asBase64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader()
    reader.onload = () => resolve(reader.result.slice(reader.result.lastIndexOf(",") + 1))
    reader.onerror = () => reject(reader.error)
    reader.readAsDataURL(blob)
  })
}

export function addUploads(page) {
  const [input, menus] = [page.find(".drop input"), page.find(".column-menus")]
  const accepts = async (step) => (await page.backend.send("upload", step)).uploading
  let sending = Promise.resolve()

  async function sendFiles(files) {
    if (!(await accepts({files: files.map(({name, size}) => [name, size])}))) return
    for (const file of files) {
      for (let start = 0; start < file.size; start += PIECE_BYTES) {
        page.receive({status: `Sending ${file.name}: ${Math.round((100 * start) / file.size)}%`})
        const piece = await asBase64(file.slice(start, start + PIECE_BYTES))
        if (!(await accepts({name: file.name, piece}))) return
      }
    }
    await accepts({done: true})
  }

  function upload(files) {
    if (!files.length) return
    page.set({panel: "data"})
    page.find("aside").scrollTo({top: 0, behavior: "instant"})
    sending = sending.then(() => sendFiles(files)).catch(() => {
      page.receive({status: "", notice: "The browser could not read that file. Drop it again."})
    })
  }

  input.addEventListener("change", () => {
    upload([...input.files])
    input.value = "" // so that the same file, once mended, can be chosen again
  })
  const change = ({dataset}, more) => page.ask("upload", {change: {...JSON.parse(dataset.change), ...more}})
  menus.addEventListener("change", ({target}) => change(target, {value: JSON.parse(target.value)}))
  menus.addEventListener("click", ({target}) => target.matches("button") && change(target))
  page.showColumnMenus = (html) => {
    const parsed = element("template")
    parsed.innerHTML = html // Python escaped it
    setChildren(menus, parsed.content.childNodes)
    for (const menu of menus.querySelectorAll("select")) menu.value = menu.dataset.value
  }
  if (page.root.matches(".embed")) return
  page.root.addEventListener("dragover", (event) => event.preventDefault())
  page.root.addEventListener("drop", (event) => {
    event.preventDefault()
    upload([...event.dataTransfer.files])
  })
}
