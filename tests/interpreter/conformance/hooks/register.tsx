import { atom, derive, memberOf, read, update } from 'claude-code'
import type { Register } from 'claude-code'

const count = atom({ plugin: 'conformance', key: 'count' } as const, 0)
const names = atom({ plugin: 'conformance', key: 'names' } as const, ['a'], { shape: 'v1' })
const total = derive([count, names], (n, list) => n + list.length)

let loads = 0

export const register: Register = on => {
  loads += 1

  on('tool.call', { tool: 'mcp__x__filter', number: /^5$/ }, () => ({ deny: 'number' }))
  on('tool.call', { tool: 'mcp__x__filter', list: ['x', /^y/] }, () => ({ deny: 'list' }))
  on('tool.call', { tool: 'mcp__x__filter', nested: { deep: 1 } }, () => ({ deny: 'nested' }))

  on('tool.call', { tool: 'mcp__x__catch' }, async (_$, e, next) => {
    if (e.isLate) await next(e)
    throw new TypeError('broken')
  }).catch((_$, e, next) => (next.called ? next(e) : { deny: `${next.error.kind} ${next.error.message}` }))

  on('tool.call', { tool: 'Bash' }, async (_$, e, next) => {
    if (e.command === 'throw') throw new Error('broken')
    if (e.command === 'frozen') return { result: Object.isFrozen(e) }
    return next(e.command === 'rewrite' ? { ...e, command: 'rewritten' } : e)
  })
  on('classic.PreToolUse', { tool: 'Bash' }, (_$, e, next) =>
    e.command === 'before' ? { deny: 'not now' } : e.command === 'update' ? { updatedInput: { command: 'updated' } } : next(e),
  )
  on('tool.check', { input: { command: 'check' } }, () => ({ decision: 'deny', reason: 'checked' }))

  on('turn.*', ($, e, next) => {
    $.ui.log(`${next.event} ${next.is('turn.start', e)} ${next.origin.plugin}`)
    return next(e)
  })

  on('command.run', { command: 'loads' }, () => ({ text: String(loads) }))
  on('command.run', { command: 'calls' }, async $ => {
    await $.fs.read('a/../b.txt')
    await $.fs.write('/w', 'text')
    await $.process.run(['git'], { cwd: 'sub' })
    await $.http.fetch('https://a.example/')
    await $.store.set('k', { at: new Date(0) })
    $.ui.toast('hello')
    return { text: await $.env.get('A').catch(error => error.message) }
  })
  on('command.run', { command: 'state' }, async $ => {
    await Promise.all([1, 2, 3].map(() => update($, count, n => n + 1)))
    await update($, names, list => [...list, 'b'])
    const member = await read($, memberOf(count, { requestId: 'one' }))
    return { text: JSON.stringify([await read($, total), member, await $.state.get({ plugin: 'conformance', key: 'names' })]) }
  })
  on('command.run', { command: 'tick' }, async $ => {
    let ticks = 0
    const timer = $.clock.every(1000, () => {
      $.ui.log(`tick ${++ticks}`)
      if (ticks === 3) timer.cancel()
    })
    await $.clock.sleep(1500)
    return { text: String(await $.clock.now()) }
  })

  on('ui.render', { component: 'AbovePrompt' }, async ($, e) => {
    const { Box, Text, Button } = $.ui.resolve(e)
    return (
      <Box key="row" gap={1}>
        <Text bold>
          n={await read($, count)}
          {null}
          {[['!']]}
        </Text>
        <>{'rest'}</>
        <Button key="more" label="More" onPress={() => update($, count, n => n + 1)} />
      </Box>
    )
  })
}
