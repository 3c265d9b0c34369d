// `crypto`, and Uint8Array's base64 and hex.

/** @typedef {{ alphabet?: string, omitPadding?: boolean }} Base64 */

/** @type {(data: ArrayBufferView | ArrayBuffer) => Uint8Array} */
const bytesOf = data =>
  ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data)

/** @type {(bytes: Uint8Array) => string} */
export const toHex = bytes => Array.from(bytes, byte => byte.toString(16).padStart(2, '0')).join('')

/** @type {(self: unknown, text: string) => Uint8Array} */
export function fromHex(_, text) {
  if (text.length % 2 === 1 || /[^\da-f]/i.test(text)) throw new SyntaxError('that is not hexadecimal')
  return Uint8Array.from(text.match(/../g) ?? [], pair => parseInt(pair, 16))
}

/** @type {(bytes: Uint8Array, options?: Base64) => string} */
export function toBase64(bytes, { alphabet, omitPadding } = {}) {
  let text = btoa(Array.from(bytes, byte => String.fromCharCode(byte)).join(''))
  if (alphabet === 'base64url') text = text.replaceAll('+', '-').replaceAll('/', '_')
  return omitPadding ? text.replaceAll('=', '') : text
}

/** @type {(self: unknown, text: string, options?: Base64) => Uint8Array} */
export function fromBase64(_, text, { alphabet } = {}) {
  if (alphabet === 'base64url') text = text.replaceAll('-', '+').replaceAll('_', '/')
  return Uint8Array.from(atob(text), letter => letter.charCodeAt(0))
}

export const crypto = {
  /** @type {<T extends ArrayBufferView>(array: T) => T} */
  getRandomValues(array) {
    const bytes = bytesOf(array)
    // Boa draws these from a cryptographic generator that the host seeds.
    bytes.set(bytes.map(() => Math.random() * 256))
    return array
  },

  randomUUID() {
    const bytes = crypto.getRandomValues(new Uint8Array(16))
    bytes[6] = (bytes[6] & 0x0f) | 0x40
    bytes[8] = (bytes[8] & 0x3f) | 0x80
    return toHex(bytes).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
  },

  subtle: {
    /** @type {(algorithm: string | { name: string }, data: ArrayBufferView | ArrayBuffer) => Promise<ArrayBuffer>} */
    async digest(algorithm, data) {
      const name = typeof algorithm === 'string' ? algorithm : algorithm.name
      return import.meta.native.digest(name.toUpperCase(), bytesOf(data).slice()).buffer
    },
  },
}
