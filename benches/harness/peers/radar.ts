// Claude Code's side of prod-radar, much reduced.
import type { Host, On } from 'claude-code'

async function poll($: Host): Promise<void> {
  const response = await $.http.fetch('HEALTH_URL').catch(() => undefined)
  $.ui.status(response?.ok ? 'shop up' : 'shop DOWN')
}

export function register(on: On): void {
  on('session.start', async ($, e, next) => {
    void poll($)
    $.clock.every(60_000, () => poll($))
    return next(e)
  })
  on('tool.call', { tool: 'Bash', command: /push/ }, async ($, e, next) => {
    const result = await next(e)
    $.ui.toast('Following the push')
    return result
  })
}
