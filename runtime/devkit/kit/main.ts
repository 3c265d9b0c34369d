// The mod that runs one test file. It lists the tests as it registers, and runs the one whose
// number comes as the prompt of a turn. Each note that it leaves is JSON for `src/testing/scripted`.

import { AssertionError } from './expect.ts'
import { declared, type Test } from './testing.ts'
import { type Subject, World } from './world.ts'

// @ts-expect-error The host says which file this is.
import 'modhost:test-file'

const { native } = import.meta

/** Keeps a note within what the host takes of one, even if every character needs an escape. */
const clipped = (text: string) => (text.length > 1200 ? `${text.slice(0, 1200)}…` : text).toWellFormed()

const tell = (kind: string, { text, file, line }: Placed, more?: object) =>
  native.note(JSON.stringify({ kind, text: clipped(text), file, line, ...more }))

const remark = (kind: string, text: string) => tell(kind, { text, file: '', line: 0 })

async function run({ body, options, timeoutMs, tier }: Test, subject: Subject) {
  const world = new World(subject, tier, options)
  const overdue = new Promise((_, reject) => {
    setTimeout(() => reject(new AssertionError(`the test did not end within ${timeoutMs} ms`)), timeoutMs)
  })
  try {
    await Promise.race([body(world.engine, world.on), overdue])
  } catch (error) {
    world.failures.push(error)
  }
  await world.end()
  for (const error of [...new Set(world.failures)].slice(0, 5)) tell('failure', native.explain(error))
  for (const text of [...world.remarks].slice(0, 10)) remark('remark', text)
  for (const text of world.lacks) remark('lack', text)
  if (world.hasSkipped) remark('skip', '')
  remark('end', '')
}

export function register(on: Registry['on'], subject: Subject) {
  for (const { place, timeoutMs } of declared) tell('test', place, { timeoutMs: Math.ceil(Math.min(Math.max(timeoutMs, 1), 2 ** 31)) })
  on('turn.start', async (_: unknown, { text }: { text: string }) => {
    await run(declared[Number(text)], subject)
    return {}
  })
}
