// What `import … from 'claude-code'` gives at run time.

/** @typedef {{ plugin: string, key: string, id?: string }} Address */
/** @typedef {{ ref: Address, initial: unknown, shape?: string }} Atom */
/** @typedef {{ sources: (Atom | Address)[], compute: (...values: unknown[]) => unknown }} Derived */
/** @typedef {{ value: any, version: number }} Stored */
/** @typedef {{ state: { get(at: Address): Promise<Stored>, set(at: Address, value: unknown, options: object): Promise<{ isSet: boolean }> } }} Api */

/** @type {(ref: Address, initial: unknown, options?: { shape: string }) => Atom} */
export const atom = (ref, initial, options) => Object.freeze({ ref, initial, ...options })

/** @type {(sources: Derived['sources'], compute: Derived['compute']) => Derived} */
export const derive = (sources, compute) => Object.freeze({ sources, compute })

/** @type {(family: Atom | Address, e: { requestId: string }) => Atom | Address} */
export const memberOf = (family, { requestId: id }) =>
  'ref' in family ? { ...family, ref: { ...family.ref, id } } : { ...family, id }

/** @type {(source: Atom | Address) => Atom} */
const asAtom = source => ('ref' in source ? source : { ref: source, initial: undefined })

/** @type {(atom: Atom, stored: Stored) => unknown} */
function valueOf({ initial, shape }, { value }) {
  if (shape !== undefined) value = value?.shape === shape ? value.value : undefined
  return value === undefined ? initial : value
}

/** @type {($: Api, source: Atom | Address | Derived) => Promise<unknown>} */
export async function read($, source) {
  if ('sources' in source) return source.compute(...(await Promise.all(source.sources.map(one => read($, one)))))
  const named = asAtom(source)
  return valueOf(named, await $.state.get(named.ref))
}

/** @type {($: Api, target: Atom | Address, change: (value: unknown) => unknown, options?: object) => Promise<unknown>} */
export async function update($, target, change, options) {
  const named = asAtom(target)
  const { ref, shape } = named
  for (;;) {
    const stored = await $.state.get(ref)
    const value = change(valueOf(named, stored))
    const kept = shape === undefined ? value : { shape, value }
    if ((await $.state.set(ref, kept, { ...options, ifVersion: stored.version })).isSet) return value
  }
}
