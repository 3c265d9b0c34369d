// URLSearchParams, and a URL's `searchParams`.

/** @type {(text: string) => string} */
const encode = text =>
  encodeURIComponent(text.toWellFormed())
    .replace(/[!'()~]/g, mark => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll('%20', '+')

/** @type {(text: string) => string} */
const decode = text =>
  text
    .replaceAll('+', ' ')
    .replace(/(%[\da-f]{2})+/gi, run =>
      new TextDecoder().decode(Uint8Array.from(run.slice(1).split('%'), pair => parseInt(pair, 16))),
    )

/** @type {(query: string) => string[][]} */
const parse = query =>
  (query.replace(/^\?/, '').match(/[^&]+/g) ?? []).map(pair => {
    const [name, ...rest] = pair.split('=')
    return [decode(name), decode(rest.join('='))]
  })

/** @type {(pairs: Iterable<unknown[]>) => string} */
const print = pairs => Array.from(pairs, pair => pair.map(part => encode(String(part))).join('=')).join('&')

/** @type {(url: { search: string }) => URLSearchParams} */
export let searchParams

export class URLSearchParams {
  /** The query is kept as text, so that a URL can be what keeps it. */
  #holder = { search: '' }

  static {
    searchParams = url => {
      const params = new URLSearchParams()
      params.#holder = url
      return params
    }
  }

  /** @param {string | Iterable<unknown[]> | Record<string, unknown>} [init] */
  constructor(init = '') {
    if (typeof init === 'string') this.#holder.search = init
    else this.#pairs = Symbol.iterator in init ? [...init] : Object.entries(init)
  }

  /** @returns {string[][]} */
  get #pairs() {
    return parse(this.#holder.search)
  }

  /** @param {unknown[][]} pairs */
  set #pairs(pairs) {
    this.#holder.search = print(pairs)
  }

  get size() {
    return this.#pairs.length
  }

  /** @param {string} name @param {unknown} value */
  append(name, value) {
    this.#pairs = [...this.#pairs, [name, value]]
  }

  /** @param {string} name @param {string} [value] */
  delete(name, value) {
    this.#pairs = this.#pairs.filter(pair => pair[0] !== name || (value !== undefined && pair[1] !== value))
  }

  /** @param {string} name */
  get(name) {
    return this.getAll(name)[0] ?? null
  }

  /** @param {string} name */
  getAll(name) {
    return this.#pairs.filter(pair => pair[0] === name).map(pair => pair[1])
  }

  /** @param {string} name @param {string} [value] */
  has(name, value) {
    return this.getAll(name).some(found => value === undefined || found === value)
  }

  /** @param {string} name @param {unknown} value */
  set(name, value) {
    const first = this.#pairs.findIndex(pair => pair[0] === name)
    const others = this.#pairs.filter(pair => pair[0] !== name)
    this.#pairs = others.toSpliced(first < 0 ? others.length : first, 0, [name, String(value)])
  }

  sort() {
    this.#pairs = this.#pairs.toSorted(([one], [other]) => Number(one > other) - Number(one < other))
  }

  /** @param {(value: string, name: string, params: URLSearchParams) => void} visit */
  forEach(visit) {
    for (const [name, value] of this.#pairs) visit(value, name, this)
  }

  keys() {
    return this.#pairs.map(pair => pair[0]).values()
  }

  values() {
    return this.#pairs.map(pair => pair[1]).values()
  }

  entries() {
    return this.#pairs.values()
  }

  [Symbol.iterator]() {
    return this.entries()
  }

  toString() {
    return print(this.#pairs)
  }
}
