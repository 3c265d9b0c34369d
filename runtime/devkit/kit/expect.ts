// `expect` and its matchers.

import { equals, isObject, Rule, show } from './equality.ts'

export class AssertionError extends Error {
  override name = 'AssertionError'
}

/** A value of the wrong kind fails a check whether or not it is negated. */
function needs(isFit: boolean, kind: string, received: unknown) {
  if (!isFit) throw new AssertionError(`expected ${kind}, but received ${show(received)}`)
}

function text(received: unknown) {
  needs(typeof received === 'string', 'a string', received)
  return received as string
}

function number(received: unknown) {
  needs(typeof received === 'number' || typeof received === 'bigint', 'a number', received)
  return received as number
}

function items(received: any): unknown[] {
  needs(received?.[Symbol.iterator] !== undefined, 'a string or a list', received)
  return [...received]
}

const matches = (received: string, pattern: string | RegExp) =>
  typeof pattern === 'string' ? received.includes(pattern) : received.search(pattern) >= 0

function isDescribedBy(thrown: any, expected: any) {
  const message = String(thrown?.message ?? thrown)
  if (expected === undefined) return true
  if (expected instanceof Rule) return expected.holds(thrown)
  if (typeof expected === 'function') return thrown instanceof expected
  return typeof expected === 'string' || expected instanceof RegExp ? matches(message, expected) : message === expected.message
}

const MATCHERS: Record<string, (received: any, ...expected: any[]) => boolean> = {
  toBe: Object.is,
  toEqual: (received, expected) => equals(received, expected),
  toStrictEqual: (received, expected) => equals(received, expected, 'strict'),
  toMatchObject: (received, expected) => equals(received, expected, 'subset'),
  toContain: (received, item) => (typeof received === 'string' ? received : items(received)).includes(item),
  toContainEqual: (received, item) => items(received).some(one => equals(one, item)),
  toHaveLength(received, length) {
    needs(typeof received?.length === 'number', 'something with a length', received)
    return received.length === length
  },
  toHaveProperty(received, path: string | string[], ...value) {
    for (const key of typeof path === 'string' ? path.split('.') : path) {
      if (received == null || !(key in Object(received))) return false
      received = received[key]
    }
    return value.length === 0 || equals(received, value[0])
  },
  toBeUndefined: received => received === undefined,
  toBeDefined: received => received !== undefined,
  toBeNull: received => received === null,
  toBeTruthy: received => Boolean(received),
  toBeFalsy: received => !received,
  toBeNaN: Number.isNaN,
  toBeGreaterThan: (received, bound) => number(received) > bound,
  toBeGreaterThanOrEqual: (received, bound) => number(received) >= bound,
  toBeLessThan: (received, bound) => number(received) < bound,
  toBeLessThanOrEqual: (received, bound) => number(received) <= bound,
  toMatch: (received, pattern) => matches(text(received), pattern),
  toStartWith: (received, prefix) => text(received).startsWith(prefix),
  toEndWith: (received, suffix) => text(received).endsWith(suffix),
  toBeInstanceOf: (received, type) => received instanceof type,
  toThrow: (received, expected) => received !== NOTHING_THROWN && isDescribedBy(received, expected),
}

const NOTHING_THROWN = new Rule('nothing thrown', () => false)

function thrownBy(received: unknown) {
  needs(typeof received === 'function', 'a function', received)
  try {
    ;(received as () => void)()
  } catch (error) {
    return error
  }
  return NOTHING_THROWN
}

type Settling = 'resolves' | 'rejects'

/** Checks on promises that are under way. One that the test forgot to await fails it too. */
export const awaited: Promise<void>[] = []

class Expectation {
  #received: unknown
  #message: string
  #isNegated: boolean
  #settling?: Settling

  constructor(received: unknown, message: string, isNegated = false, settling?: Settling) {
    this.#received = received
    this.#message = message
    this.#isNegated = isNegated
    this.#settling = settling
  }

  get not() {
    return new Expectation(this.#received, this.#message, !this.#isNegated, this.#settling)
  }

  get resolves() {
    return new Expectation(this.#received, this.#message, this.#isNegated, 'resolves')
  }

  get rejects() {
    return new Expectation(this.#received, this.#message, this.#isNegated, 'rejects')
  }

  #check(name: string, received: unknown, expected: unknown[]) {
    if (name === 'toThrow' && this.#settling !== 'rejects') received = thrownBy(received)
    if (MATCHERS[name](received, ...expected) !== this.#isNegated) return
    const wanted = expected.length > 0 ? `\nexpected: ${expected.map(one => show(one)).join(', ')}` : ''
    const check = `${this.#isNegated ? 'not.' : ''}${name}`
    throw new AssertionError(`${this.#message}${check} failed${wanted}\nreceived: ${show(received)}`)
  }

  async #checkSettled(name: string, expected: unknown[]) {
    // By the time that the promise settles, the test's line is no longer on the stack.
    const { stack } = new Error()
    const [outcome] = await Promise.allSettled([this.#received])
    const [how, received] = outcome.status === 'fulfilled' ? ['resolves', outcome.value] : ['rejects', outcome.reason]
    try {
      needs(how === this.#settling, `a promise that ${this.#settling}`, received)
      this.#check(name, received, expected)
    } catch (error) {
      throw Object.assign(error as Error, { stack })
    }
  }

  static {
    for (const name of Object.keys(MATCHERS)) {
      function matcher(this: Expectation, ...expected: unknown[]) {
        if (!this.#settling) return this.#check(name, this.#received, expected)
        awaited.push(this.#checkSettled(name, expected))
        return awaited.at(-1)
      }
      Object.assign(Expectation.prototype, { [name]: matcher })
    }
  }
}

const rules = {
  any: (type: Function) => new Rule(`any ${type.name}`, received => received != null && Object(received) instanceof type),
  anything: () => new Rule('anything', received => received != null),
  stringContaining: (part: string) =>
    new Rule(`a string with ${show(part)}`, received => typeof received === 'string' && received.includes(part)),
  stringMatching: (pattern: string | RegExp) =>
    new Rule(`a string like ${show(pattern)}`, received => typeof received === 'string' && received.search(pattern) >= 0),
  objectContaining: (shape: object) =>
    new Rule(
      `an object with ${show(shape)}`,
      received => isObject(received) && Object.entries(shape).every(([key, value]) => equals(received[key], value)),
    ),
  arrayContaining: (wanted: unknown[]) =>
    new Rule(
      `a list with ${show(wanted)}`,
      received => Array.isArray(received) && wanted.every(item => received.some(one => equals(one, item))),
    ),
}

export const expect = Object.assign(
  (received: unknown, message?: string) => new Expectation(received, message ? `${message}: ` : ''),
  rules,
)
