import type { On } from 'claude-code'

export function register(on: On, options: { slow_seconds: number }): void {
  on('tool.call', { tool: 'Bash' }, async ($, e, next) => {
    const began = await $.clock.now()
    const outcome = await next(e)
    const seconds = Math.floor(((await $.clock.now()) - began) / 1000)
    if (seconds >= options.slow_seconds) {
      $.ui.toast(`Finished after ${seconds} s: ${e.command}`)
    }
    return outcome
  })
}
