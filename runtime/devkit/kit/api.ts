// The `$` that hooks get in a test. Each call becomes an event, which a hook of the test's answers.

import { unlessAborted } from 'modhost:abort'

import { type Data, HooksError, type Origin, settled, support, type World } from './world.ts'

type Shape = (...given: any[]) => Data

/** The event of each call that takes more than one object. */
function shapes(root: string, plugin: string): Record<string, Shape> {
  function absolute(path = '.') {
    const parts: string[] = []
    for (const part of (path.startsWith('/') ? path : `${root}/${path}`).split('/')) {
      if (part === '..') parts.pop()
      else if (part !== '' && part !== '.') parts.push(part)
    }
    return `/${parts.join('/')}`
  }
  const atPath: Shape = (path, options) => ({ path: absolute(path), ...options })
  const fromTo: Shape = (from, to) => ({ from: absolute(from), to: absolute(to) })
  const withText: Shape = (text, options) => ({ text, ...options })
  const withKey: Shape = (key, options) => ({ key, ...options })
  const origin = { kind: 'plugin', name: plugin }
  return {
    'audio.play': (clip, options) => ({ clip, shouldLoop: false, ...options }),
    'audio.speak': withText,
    'clock.sleep': ms => ({ ms }),
    'command.run': input => ({ args: '', ...input, origin }),
    'env.get': name => ({ name }),
    'env.set': (name, value) => ({ name, value }),
    'fs.copy': fromTo,
    'fs.exists': atPath,
    'fs.list': atPath,
    'fs.read': (path, options) => atPath(path, { as: 'text', ...(typeof options === 'object' && options) }),
    'fs.remove': atPath,
    'fs.rename': fromTo,
    'fs.stat': (path, options) => atPath(path, { resolve: false, ...options }),
    'fs.write': (path, data, options) =>
      atPath(path, { ...(typeof data === 'string' ? { text: data } : { text: '', ...data }), ...options }),
    'http.fetch': (url, init) => ({ url, ...(init && { init }) }),
    'mcp.call': (server, tool, args = {}) => ({ server, tool, args }),
    'model.classify': (text, labels, options) => ({ text, labels, ...(options && { options }) }),
    'process.run': (argv, init) => ({ argv, ...(init && { init }) }),
    'prompt.fill': input => ({ mode: 'replace', ...input, origin }),
    'prompt.submit': ({ asUser, ...input }) => ({ wait: false, ...input, origin: { ...origin, ...(asUser && { asUser }) } }),
    'session.append': input => ({ ...input, door: 'note', origin, uuid: crypto.randomUUID() }),
    'session.compact': input => ({ trigger: 'plugin', messages: [], ...input }),
    'session.redact': withText,
    'session.send': ({ to, ...input }) => ({ ...input, to: to?.sessionId ?? to, origin }),
    'settings.read': input => ({ ...input, layers: [] }),
    'state.set': (ref, value, options) => ({ ...ref, value, ...options }),
    'store.delete': withKey,
    'store.get': withKey,
    'store.set': (key, value, options) => {
      if (value === undefined) throw new HooksError('$.store.set takes a value that is JSON data')
      return { key, value: JSON.parse(JSON.stringify(value)), ...options }
    },
    'tool.register': tool => ({ ...tool, inputSchema: tool.inputSchema ?? { type: 'object' } }),
    'ui.close': pane => ({ ...pane, origin: { kind: 'plugin' } }),
    'ui.invalidate': event => ({ event }),
    'ui.log': (text, options) => ({ text, to: 'transcript', ...options }),
    'ui.notice': (id, text) => ({ tool_use_id: id, text }),
    'ui.notify': (text, options) => ({ text, ...options, title: options?.title || plugin }),
    'ui.status': withText,
    'ui.toast': withText,
  }
}

/** These return nothing, and never throw. */
const UNAWAITED = ['ui.invalidate', 'ui.log', 'ui.notice', 'ui.status', 'ui.toast']

/** A hook answers these with the result itself, and the rest with `{ value }` or `{ deny }`. */
const BARE =
  /^(agent\.spawn|command\.run|config\.set|prompt\.(compose|fill|submit|suggest)|session\.(append|compact|load|send)|tool\.(call|check)|ui\.(focus|scroll)|vcs\..*)$/

export function api(world: World, origin: Origin) {
  const shaped = shapes(world.subject.root, origin.plugin)

  async function call(name: string, ...given: unknown[]) {
    const event = shaped[name]?.(...given) ?? given[0] ?? {}
    if (!support.calls.includes(name)) world.lacks.add(`$.${name}`)
    const result = await world.raise(name, event, origin)
    if (BARE.test(name)) return result
    if (typeof result.deny === 'string') throw new HooksError(`${origin.plugin}: $.${name}: ${result.deny}`)
    return result.value
  }

  const dropped = (name: string) => (error: unknown) => world.remark(`$.${name} was dropped`, error)

  function timer(name: string, ms: number, callback: () => unknown) {
    let isCancelled = false
    async function tick() {
      do {
        const before = settled.count
        await call(name, { ms })
        if (isCancelled || world.hasEnded) return
        ;(async () => callback())().catch(error => world.remark('a timer failed', error))
        // A hook that answers at once would otherwise keep everything else from running.
        if (name === 'clock.every' && settled.count === before) await new Promise(wake => setTimeout(wake, ms))
      } while (name === 'clock.every')
    }
    tick().catch(dropped(name))
    return { cancel: () => void (isCancelled = true) }
  }

  async function ask(question: string, given: string[] | Data = []) {
    const { options = [], header = 'Plugin', multiSelect = false } = Array.isArray(given) ? { options: given } : given
    const labels = [...new Set<string>([...options, 'Yes', 'No'])].slice(0, Math.max(options.length, 2))
    const questions = [{ question, header, options: labels.map(label => ({ label, description: '' })), multiSelect }]
    const { result, deny, text } = await world.raise('tool.call', { tool: 'AskUserQuestion', questions }, origin)
    const answer = result?.answers?.[question]
    if (typeof answer !== 'string') throw new HooksError(`${origin.plugin}: $.ui.ask: ${deny ?? text ?? 'no answer'}`)
    return answer
  }

  const special: Record<string, (...given: any[]) => unknown> = {
    'clock.after': (ms, callback) => timer('clock.after', ms, callback),
    'clock.every': (ms, callback) => timer('clock.every', ms, callback),
    'clock.sleep': (ms, { signal } = {}) => (signal ? unlessAborted(call('clock.sleep', ms), signal) : call('clock.sleep', ms)),
    'ui.ask': ask,
    'ui.resolve': () => world.screen.elements(origin.plugin),
  }
  for (const name of UNAWAITED) special[name] = (...given) => void call(name, ...given).catch(dropped(name))

  const $: Data = { plugin: { name: origin.plugin, root: world.subject.root } }
  for (const name of support.everyCall) {
    const [noun, method] = name.split('.')
    $[noun] ??= {}
    $[noun][method] = special[name] ?? call.bind(null, name)
  }
  return $
}
