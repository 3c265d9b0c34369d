// AbortController and AbortSignal.

/** @typedef {(event: { type: string, target: AbortSignal }) => void} Listener */

/** @type {(signal: AbortSignal, reason: unknown) => void} */
let abort

/** @type {(name: string, message: string) => Error} */
const named = (name, message) => Object.assign(new Error(message), { name })

export class AbortSignal {
  aborted = false
  /** @type {unknown} */
  reason
  /** @type {Listener | null} */
  onabort = null
  /** @type {Set<Listener>} */
  #listeners = new Set()

  static {
    abort = (signal, reason = named('AbortError', 'The operation was aborted.')) => {
      if (signal.aborted) return
      Object.assign(signal, { aborted: true, reason })
      for (const listener of [signal.onabort, ...signal.#listeners]) listener?.({ type: 'abort', target: signal })
    }
  }

  throwIfAborted() {
    if (this.aborted) throw this.reason
  }

  /** @param {string} type @param {Listener} listener */
  addEventListener(type, listener) {
    if (type === 'abort') this.#listeners.add(listener)
  }

  /** @param {string} type @param {Listener} listener */
  removeEventListener(type, listener) {
    if (type === 'abort') this.#listeners.delete(listener)
  }

  /** @param {unknown} [reason] */
  static abort(reason) {
    const signal = new AbortSignal()
    abort(signal, reason)
    return signal
  }

  /** @param {number} ms */
  static timeout(ms) {
    const signal = new AbortSignal()
    setTimeout(() => abort(signal, named('TimeoutError', 'The operation timed out.')), ms)
    return signal
  }

  /** @param {AbortSignal[]} signals */
  static any(signals) {
    const signal = new AbortSignal()
    for (const one of signals) whenAborted(one, reason => abort(signal, reason))
    return signal
  }
}

export class AbortController {
  signal = new AbortSignal()

  /** @param {unknown} [reason] */
  abort(reason) {
    abort(this.signal, reason)
  }
}

/** @type {(signal: AbortSignal, then: (reason: unknown) => void) => void} */
function whenAborted(signal, then) {
  if (signal.aborted) then(signal.reason)
  else signal.addEventListener('abort', () => then(signal.reason))
}

/** @type {(work: Promise<unknown>, signal: AbortSignal) => Promise<unknown>} */
export const unlessAborted = (work, signal) =>
  new Promise((resolve, reject) => {
    whenAborted(signal, reject)
    work.then(resolve, reject)
  })
