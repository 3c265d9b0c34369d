// Only what these four mods use of Claude Code's mod API, for the type check.
declare module 'claude-code' {
  export type Host = {
    clock: { every(ms: number, tick: () => Promise<void>): void }
    http: { fetch(url: string): Promise<{ ok: boolean }> }
    process: { run(argv: string[]): Promise<{ stdout: string }> }
    tool: { register(tool: { name: string; description: string; inputSchema: object; isDeferred: boolean }): Promise<void> }
    ui: { status(text: string): void; toast(text: string): void }
  }
  type Answer = { deny?: string; result?: unknown; context?: string[] }
  type Hook<Given> = ($: Host, e: Given, next: (e: Given) => Promise<Answer>) => Promise<Answer>
  export type On = {
    (event: 'session.start', hook: Hook<object>): void
    (event: 'tool.call', filter: { tool: 'Bash'; command?: RegExp }, hook: Hook<{ command: string }>): void
    (event: 'tool.call', filter: { tool: 'mcp__query__prod_query' }, hook: Hook<{ sql: string }>): void
  }
}
