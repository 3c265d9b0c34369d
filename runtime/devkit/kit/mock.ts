// Hooks that stand in for the clock, the store, the environment and the conversation.

import { type Data, settle } from './world.ts'

type On = Registry['on']

const answer = (on: On, call: string, value: (e: Data) => unknown) =>
  on(call, async (_: unknown, e: Data) => ({ value: await value(e) }))

export function clock(on: On, { now = 0 } = {}) {
  const waits: { due: number; wake: () => void }[] = []

  const sleep = (ms: number) =>
    new Promise<void>(wake => {
      const due = now + ms
      waits.splice(waits.findLastIndex(wait => wait.due <= due) + 1, 0, { due, wake })
    })

  async function set(time: number) {
    if (!(time >= now)) throw new RangeError(`the clock is at ${now}, and cannot go to ${time}`)
    await settle()
    while (waits.length > 0 && waits[0].due <= time) {
      const [{ due, wake }] = waits.splice(0, 1)
      now = Math.max(now, due)
      wake()
      await settle()
    }
    now = Math.max(now, time)
  }

  answer(on, 'clock.now', () => now)
  for (const call of ['clock.sleep', 'clock.after', 'clock.every']) answer(on, call, e => sleep(e.ms))
  return { now: () => now, sleep, set, advance: (ms: number) => set(now + ms), settle: () => set(now) }
}

export function store(on: On, entries: Data = {}) {
  let writes = 0
  const stamped = (value: unknown) => ({ value, version: ++writes })
  const kept = new Map(Object.entries(entries).map(([key, value]) => [key, stamped(value)]))
  const read = (key: string) => kept.get(key) ?? { value: undefined, version: 0 }

  const write = (outcome: string, change: (e: Data) => void) => (e: Data) => {
    const isWanted = e.ifVersion === undefined || e.ifVersion === read(e.key).version
    if (isWanted) change(e)
    return e.ifVersion === undefined ? undefined : { [outcome]: isWanted, version: read(e.key).version }
  }

  answer(on, 'store.get', e => (e.isVersioned ? read(e.key) : read(e.key).value))
  answer(on, 'store.set', write('isSet', e => kept.set(e.key, stamped(e.value))))
  answer(on, 'store.delete', write('isDeleted', e => kept.delete(e.key)))
  answer(on, 'store.keys', () => [...kept.keys()])
}

export function env(on: On, variables: Record<string, string>) {
  answer(on, 'env.get', e => (Object.hasOwn(variables, e.name) ? variables[e.name] : undefined))
}

export function session(on: On) {
  const rows: Data[] = []
  on('session.append', (_: unknown, e: Data, next: (e: Data) => unknown) => {
    rows.push(e)
    return next(e)
  })
  return { appended: () => [...rows] }
}
