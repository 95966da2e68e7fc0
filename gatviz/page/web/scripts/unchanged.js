// A click on a large graph brings a new frame in which most layers are as they were. Plots redraw
// what is a new object, so those layers keep their old one.

function isSame(a, b) {
  return a.length === b.length && a.every((value, k) => value === b[k])
}

export function keepUnchangedLayers(frame, last) {
  frame.layers = frame.layers.map((layer, k) => {
    const old = last?.layers[k]
    return old && Object.keys(layer).every((name) => isSame(layer[name], old[name])) ? old : layer
  })
}
