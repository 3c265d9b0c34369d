import { expect, test } from 'claude-code/testing'

class Point {
  x = 1
}

const broken = () => {
  throw new RangeError('too far')
}

/** A matcher, what it expects, a value that passes, and one that does not. */
const CASES: [string, unknown[], unknown, unknown][] = [
  ['toBe', [NaN], NaN, 0],
  ['toEqual', [{ a: [1] }], { a: [1], b: undefined }, { a: [1], b: null }],
  ['toEqual', [new Map([[1, new Set([2])]])], new Map([[1, new Set([2])]]), new Map([[1, new Set([3])]])],
  ['toEqual', [new Date(5)], new Date(5), new Date(6)],
  ['toEqual', [{}], {}, []],
  ['toEqual', [[expect.any(Number), expect.anything()]], [1, 0], [1, null]],
  ['toEqual', [expect.objectContaining({ a: expect.stringContaining('b') })], { a: 'abc', d: 1 }, { a: 'c' }],
  ['toEqual', [expect.arrayContaining([{ a: 1 }])], [2, { a: 1 }], [2]],
  ['toStrictEqual', [{ x: 1 }], { x: 1 }, new Point()],
  ['toStrictEqual', [{}], {}, { a: undefined }],
  ['toMatchObject', [{ a: [{ b: 1 }] }], { a: [{ b: 1, c: 2 }], d: 3 }, { a: [{ b: 1 }, {}] }],
  ['toContain', ['b'], 'abc', ['abc']],
  ['toContainEqual', [{ a: 1 }], new Set([{ a: 1 }]), [{ a: 2 }]],
  ['toHaveLength', [2], 'ab', [1]],
  ['toHaveProperty', ['a.b'], { a: { b: undefined } }, { a: {} }],
  ['toHaveProperty', [['a'], { b: 1 }], { a: { b: 1 } }, { a: 1 }],
  ['toBeUndefined', [], undefined, null],
  ['toBeDefined', [], null, undefined],
  ['toBeNull', [], null, undefined],
  ['toBeTruthy', [], 'a', ''],
  ['toBeFalsy', [], 0, []],
  ['toBeNaN', [], NaN, 1],
  ['toBeGreaterThan', [1], 2, 1],
  ['toBeGreaterThanOrEqual', [1], 1, 0],
  ['toBeLessThan', [1n], 0n, 1n],
  ['toBeLessThanOrEqual', [1], 1, 2],
  ['toMatch', [/^a/g], 'ab', 'ba'],
  ['toMatch', ['a.'], 'a.', 'ab'],
  ['toStartWith', ['a'], 'ab', 'ba'],
  ['toEndWith', ['a'], 'ba', 'ab'],
  ['toBeInstanceOf', [Point], new Point(), { x: 1 }],
  ['toThrow', [], broken, () => {}],
  ['toThrow', ['far'], broken, () => JSON.parse('{')],
  ['toThrow', [RangeError], broken, () => JSON.parse('{')],
  ['toThrow', [{ message: 'too far' }], broken, () => JSON.parse('{')],
]

/** It does without `toThrow`, which is under test. */
function passes(check: () => void) {
  try {
    check()
    return true
  } catch {
    return false
  }
}

test('each matcher tells a value that fits from one that does not', () => {
  for (const [index, [name, expected, fit, misfit]] of CASES.entries()) {
    const verdicts = [expect(fit), expect(misfit), expect(fit).not, expect(misfit).not].map((checks: any) =>
      passes(() => checks[name](...expected)),
    )
    if (verdicts.join() !== 'true,false,false,true') throw new Error(`case ${index}, ${name}: ${verdicts}`)
  }
})

test('a check waits for a promise', async () => {
  await expect(Promise.resolve(1)).resolves.not.toBe(2)
  await expect((async () => broken())()).rejects.toThrow(/far$/)
})
