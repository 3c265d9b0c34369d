// One test's world: the mod, loaded anew, with the test's hooks beneath it.

import { api } from './api.ts'
import { isObject } from './equality.ts'
import { AssertionError, awaited } from './expect.ts'
import { Screen } from './screen.ts'
import { callTool } from './tool.ts'

export type Data = Record<string, any>
export type Origin = ChainEnds['origin']

/** The mod under test. */
export interface Subject {
  name: string
  root: string
  entries: string[]
  options: Data
}

export interface TestOptions {
  options?: Data
  timeoutMs?: number
  plugins?: { name: string; tier?: string; register: (on: Registry['on'], options: Data) => unknown }[]
}

export class HooksError extends Error {
  override name = 'HooksError'
}

const { native } = import.meta
export const support = native.support()
export const ENGINE: Origin = { plugin: 'engine', tier: 'core' }
const TEST: Origin = { plugin: 'test', tier: 'core' }
const TIERS = ['prepend', 'user', 'append', 'builtin']

export const settled = { count: 0 }

/** Lets all that is under way run as far as it can. */
export async function settle() {
  await native.idle()
  settled.count += 1
}

/** Data crosses between a mod and its host as a copy. */
function copied(value: any, finish = (copy: object) => copy): any {
  if (Array.isArray(value)) return finish(value.map(item => copied(item, finish)))
  if (!isObject(value) || Object.getPrototypeOf(value) !== Object.prototype) return value
  return finish(Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copied(item, finish)])))
}

export class World {
  readonly subject: Subject
  readonly screen = new Screen(this)
  readonly failures: unknown[] = []
  /** What went wrong without failing the test. */
  readonly remarks = new Set<string>()
  /** What the test used that a session of modhost's does not have. */
  readonly lacks = new Set<string>()
  hasSkipped = false
  hasEnded = false

  #stubs: Registry
  #mods: { origin: Origin; registry: Registry; load: (registry: Registry) => unknown }[]
  #loading?: Promise<void>
  #state = new Map<string, Data>()
  #sessionId?: string

  constructor(subject: Subject, subjectTier: string, { options, plugins = [] }: TestOptions) {
    this.subject = subject
    const open = (origin: Origin) => native.open(origin.plugin, api(this, origin))
    const seat = (plugin: string, tier: string, load: (registry: Registry) => unknown) => {
      const origin = { plugin, tier }
      return { origin, load, registry: open(origin) }
    }
    const given = copied({ ...subject.options, ...options }, Object.freeze)
    this.#stubs = open(TEST)
    this.#mods = [
      seat(subject.name, subjectTier, registry => native.load(registry, subject.entries, given)),
      ...plugins.map(({ name, tier = 'user', register }) => seat(name, tier, ({ on }) => register(on, {}))),
    ].toSorted((one, other) => TIERS.indexOf(one.origin.tier) - TIERS.indexOf(other.origin.tier))
  }

  /** The test's `on`. */
  get on() {
    return this.#stubs.on
  }

  /** The test's `$`, on which each call raises the event of its name. */
  get engine(): Data {
    const named = (make: (name: string) => unknown) =>
      new Proxy({}, { get: (_, name) => (typeof name === 'string' && name !== 'then' ? make(name) : undefined) })
    return named(noun => named(method => (event: Data = {}) => this.#act(`${noun}.${method}`, event)))
  }

  async #act(name: string, event: Data) {
    await (this.#loading ??= this.#load())
    if (/^ui\.(input|mount|press|render|select)$/.test(name)) return this.screen.act(name, event)
    if (name === 'turn.step') throw new HooksError('modhost does not support the event turn.step')
    if (!support.events.includes(name)) this.lacks.add(name)
    if (name.startsWith('classic.')) event = this.classic(name, event)
    const result = await this.raise(name, event, ENGINE)
    await settle()
    return result
  }

  async #load() {
    for (const { load, registry } of this.#mods) await load(registry)
  }

  classic(name: string, fields: Data) {
    this.#sessionId ??= crypto.randomUUID()
    const session = { session_id: this.#sessionId, transcript_path: '', cwd: this.subject.root }
    return { ...session, ...fields, hook_event_name: name.slice('classic.'.length) }
  }

  /** The hooks that hear what `origin` does. As in a session, a mod does not hear its own calls. */
  hearers(origin: Origin) {
    const mods = this.#mods.filter(mod => mod.origin !== origin).map(mod => mod.registry)
    return { mods, stubs: origin === TEST ? [] : [this.#stubs] }
  }

  /** Sends an event through the mods, and then the test's hooks. */
  async raise(name: string, event: Data, origin: Origin, beneath = (e: Data) => this.#answer(name, e)): Promise<Data> {
    if (this.hasEnded) return new Promise(() => {})
    if (name === 'tool.call') return callTool(this, event, origin)
    const previous = name === 'state.set' ? this.#state.get(address(event))?.value : undefined
    if (previous !== undefined) event = { ...event, previous }
    const { mods, stubs } = this.hearers(origin)
    const result = await this.dispatch([...mods, ...stubs], name, event, origin, beneath)
    if (name === 'state.set' || name === 'ui.invalidate') this.screen.invalidate()
    return result
  }

  async dispatch(registries: Registry[], name: string, event: Data, origin: Origin, beneath: (e: Data) => unknown) {
    const failed = (owner: string, error: unknown, isMisfit: boolean) => {
      if (owner === TEST.plugin && (isMisfit || error instanceof AssertionError)) return void this.failures.push(error)
      this.hasSkipped ||= owner === this.subject.name && /^(tool\.|prompt\.submit|classic\.PreToolUse)/.test(name)
      this.remark(`${owner}'s ${name} hook was skipped`, error)
    }
    return copied(await native.dispatch(registries, name, copied(event, Object.freeze), { origin, beneath, failed }))
  }

  /** What lies beneath the test's hooks. */
  #answer(name: string, e: Data): unknown {
    if (name === 'ui.invalidate') return { value: undefined }
    if (name === 'session.append') return { message: e.message, uuid: e.uuid }
    if (!name.startsWith('state.')) return unanswered(name)
    const { value, version = 0 } = this.#state.get(address(e)) ?? {}
    if (name === 'state.get') return { value: { value, version } }
    if (e.ifVersion !== undefined && e.ifVersion !== version) return { value: { isSet: false, version } }
    this.#state.set(address(e), { value: e.value, version: version + 1 })
    return { value: { isSet: true, version: version + 1 } }
  }

  remark(what: string, error: unknown) {
    const { text, file, line } = native.explain(error)
    this.remarks.add(`${what}: ${text}${line > 0 ? ` (${file}:${line})` : ''}`)
  }

  async end() {
    for (const check of awaited.splice(0)) check.catch(error => this.failures.push(error))
    await settle()
    this.hasEnded = true
    native.release([this.#stubs, ...this.#mods.map(mod => mod.registry)])
  }
}

const address = ({ plugin, key, id }: Data) => JSON.stringify([plugin, key, id])

export function unanswered(name: string): never {
  const isLacking = !support.calls.includes(name) && !support.events.includes(name)
  const cure = isLacking ? 'modhost does not support it' : `answer it with on('${name}', …)`
  throw new HooksError(`no implementation for ${name}; ${cure}`)
}
