// Claude Code's side of finish-task, much reduced.
import type { On } from 'claude-code'

export function register(on: On): void {
  on('tool.call', { tool: 'Bash', command: /commit/ }, async ($, e, next) => {
    const result = await next(e)
    const last = await $.process.run(['git', 'log', '-1', '--name-only', '--format=%s'])
    return last.stdout.includes('wiki/') ? result : { ...result, context: ['Update the wiki.'] }
  })
}
