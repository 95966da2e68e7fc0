// Reads what packing.py wrote.

const ARRAY_TYPES = {
  uint8: Uint8Array, int16: Int16Array, uint16: Uint16Array,
  int32: Int32Array, uint32: Uint32Array, float32: Float32Array,
}

export function unpack(buffer) {
  const length = new DataView(buffer).getUint32(0, true)
  const header = new TextDecoder().decode(new Uint8Array(buffer, 4, length))
  return JSON.parse(header, (_, value) => {
    if (!value?.$array) return value
    const [type, offset, size] = value.$array
    return new ARRAY_TYPES[type](buffer, 4 + length + offset, size)
  })
}
