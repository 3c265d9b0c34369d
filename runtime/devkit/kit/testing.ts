// `claude-code/testing`.

import type { Data, TestOptions } from './world.ts'

export { expect } from './expect.ts'
export * as mock from './mock.ts'

type Body = ($: Data, on: Registry['on']) => unknown

export interface Test {
  /** Its whole name, and where it is declared. */
  place: Placed
  body: Body
  options: TestOptions
  timeoutMs: number
  tier: string
}

export const declared: Test[] = []

const groups: string[] = []
let subjectTier = 'user'

export function describe(name: string, body: () => void) {
  groups.push(name)
  body()
  groups.pop()
}

export function test(name: string, ...rest: [Body] | [TestOptions, Body]) {
  const [options, body] = rest.length === 1 ? [{}, rest[0]] : rest
  if (typeof body !== 'function') throw new TypeError('`test` takes a name, any options, and a function')
  const place = import.meta.native.caller([...groups, name].join(' > '))
  declared.push({ place, body, options, timeoutMs: options.timeoutMs ?? 5000, tier: subjectTier })
}

export function tier(name: string) {
  subjectTier = name
}
