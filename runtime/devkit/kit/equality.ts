// Comparing values, and showing them.

/** What `expect.any` and its kin make. */
export class Rule {
  text: string
  holds: (received: any) => boolean

  constructor(text: string, holds: (received: any) => boolean) {
    this.text = text
    this.holds = holds
  }
}

/** `loose` passes over undefined fields and classes, and `subset` over fields that are not expected. */
type Manner = 'strict' | 'loose' | 'subset'

export const isObject = (value: unknown): value is Record<string, any> => typeof value === 'object' && value !== null

const isList = (value: unknown): value is ArrayLike<unknown> => Array.isArray(value) || ArrayBuffer.isView(value)

export function equals(received: any, expected: any, manner: Manner = 'loose', above: unknown[] = []): boolean {
  if (expected instanceof Rule) return expected.holds(received)
  if (Object.is(received, expected)) return true
  if (!isObject(received) || !isObject(expected)) return false
  if (above.includes(received)) return true
  if (manner === 'strict' && Object.getPrototypeOf(received) !== Object.getPrototypeOf(expected)) return false
  const path = [...above, received]
  const same = (one: unknown, other: unknown) => equals(one, other, manner, path)
  if (isList(expected)) {
    const isAsLong = isList(received) && received.length === expected.length
    return isAsLong && Array.from(expected).every((item, index) => same(received[index], item))
  }
  const kind = (value: unknown) => Object.prototype.toString.call(value)
  if (kind(received) !== kind(expected) && !(manner === 'subset' && kind(expected) === kind({}))) return false
  if (expected instanceof Date) return Object.is(received.getTime(), expected.getTime())
  if (expected instanceof RegExp || expected instanceof Error) return String(received) === String(expected)
  if (expected instanceof Map || expected instanceof Set) {
    const items = [...(received as Set<unknown>)]
    return received.size === expected.size && [...expected].every(item => items.some(one => same(one, item)))
  }
  const keys = Object.keys(manner === 'subset' ? expected : { ...received, ...expected })
  const isOnBoth = (key: string) => manner !== 'strict' || key in received === key in expected
  return keys.every(key => isOnBoth(key) && same(received[key], expected[key]))
}

export function show(value: unknown, depth = 0): string {
  if (value instanceof Rule) return value.text
  if (typeof value === 'string') return JSON.stringify(value)
  if (typeof value === 'function') return `[function ${value.name}]`
  if (!isObject(value) || value instanceof RegExp || value instanceof Error) return String(value)
  if (value instanceof Date) return String(value.toJSON())
  if (depth > 6) return '…'
  const inner = (item: unknown) => show(item, depth + 1)
  if (Symbol.iterator in value) return `[${Array.from(value as Iterable<unknown>, inner).join(', ')}]`
  const fields = Object.entries(value).map(([key, item]) => `${key}: ${inner(item)}`)
  return fields.length > 0 ? `{ ${fields.join(', ')} }` : '{}'
}
