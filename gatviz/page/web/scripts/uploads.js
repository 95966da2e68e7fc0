// Files go to the server in pieces, because one large message would close the socket.

const PIECE_BYTES = 2 ** 21

function asBase64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader()
    reader.onload = () => resolve(reader.result.slice(reader.result.lastIndexOf(",") + 1))
    reader.onerror = () => reject(reader.error)
    reader.readAsDataURL(blob)
  })
}

export function addUploads(page) {
  const [input, direction] = [page.find(".drop input"), page.find(".direction")]
  const accepts = async (step) => (await page.backend.send("upload", step)).uploading
  let [last, earlier, opened, busy] = [[], [], null, false]

  async function sendFiles(files) {
    if (!(await accepts({files: files.map(({name, size}) => [name, size])}))) return
    for (const file of files) {
      for (let start = 0; start < file.size; start += PIECE_BYTES) {
        const piece = await asBase64(file.slice(start, start + PIECE_BYTES))
        if (!(await accepts({name: file.name, piece}))) return
        page.receive({status: `Sending ${file.name}: ${Math.round((100 * start) / file.size)}%`})
      }
    }
    await accepts({directed: JSON.parse(direction.value)})
  }

  async function upload(files) {
    if (busy || !files.length) return
    [earlier, last, busy] = [last, files, true]
    page.set({panel: "data"})
    await sendFiles(files).catch(() => page.notify("The browser could not read that file."))
    busy = false
  }

  input.addEventListener("change", () => {
    upload([...input.files])
    input.value = "" // so that the same file, once mended, can be chosen again
  })
  page.addEarlierEdges = () => {
    if (earlier.length === 1 && last.length === 1) upload([...earlier, ...last])
  }
  page.uploadOpened = () => { opened = last }
  direction.addEventListener("change", () => upload(page.parts.reading ? last : opened ?? last))
  if (page.root.matches(".embed")) return
  page.root.addEventListener("dragover", (event) => event.preventDefault())
  page.root.addEventListener("drop", (event) => {
    event.preventDefault()
    upload([...event.dataTransfer.files])
  })
}
