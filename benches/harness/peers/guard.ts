// Claude Code's side of vps-guard, much reduced.
import type { On } from 'claude-code'

const RULES: [RegExp, string][] = [
  [/\bdocker\s+volume\s+(prune|rm)\b/, 'Volumes hold data. Prune images instead.'],
  [/\bdocker\s+compose\s+down\b.*\s(-v|--volumes)\b/, 'Leave out -v.'],
  [/\bdocker\s+system\s+prune\b/, 'Prune images instead.'],
  [/\bgit\s+push\b.*\s(-f|--force)\b/, 'Do not rewrite shared history.'],
]

export function register(on: On): void {
  on('tool.call', { tool: 'Bash' }, async ($, e, next) => {
    const broken = RULES.find(([pattern]) => pattern.test(e.command))
    return broken ? { deny: `Refused by vps-guard: ${broken[1]}` } : next(e)
  })
}
