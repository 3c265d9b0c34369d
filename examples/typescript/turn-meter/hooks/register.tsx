import { atom, read, update } from 'claude-code'
import type { Register } from 'claude-code'

const LONG_MS = 5 * 60_000

const tally = atom({ plugin: 'turn-meter', key: 'tally' } as const, { calls: 0, failed: 0 })

export const register: Register = on => {
  let reminder: { cancel(): void } | undefined

  on('turn.start', async ($, e, next) => {
    await update($, tally, () => ({ calls: 0, failed: 0 }))
    reminder?.cancel()
    reminder = $.clock.after(LONG_MS, () => $.ui.toast('This turn has run for five minutes.'))
    return next(e)
  })

  on('tool.call', async ($, e, next) => {
    const result = await next(e)
    await update($, tally, ({ calls, failed }) => ({ calls: calls + 1, failed: failed + Number(result.isError === true) }))
    return result
  })

  on('turn.complete', (_$, e, next) => {
    reminder?.cancel()
    return next(e)
  })

  on('ui.render', { component: 'AbovePrompt' }, async ($, e, next) => {
    const { calls, failed } = await read($, tally)
    if (calls === 0) return next(e)
    const { Box, Text } = $.ui.resolve(e)
    return (
      <Box gap={1}>
        <Text dimColor>Tool calls: {calls.toLocaleString('en-US')}</Text>
        {failed > 0 && <Text color="red">({failed} failed)</Text>}
      </Box>
    )
  })
}
