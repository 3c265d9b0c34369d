declare module 'claude-code' {
  /** What a mod's module exports as `register`. */
  export type Register = (on: On, options: Options) => void | Promise<void>

  /** The values of `userConfig`. One that is not set and has no default is an empty string. */
  export type Options = Readonly<Record<string, string | number | boolean | readonly string[]>>

  export type EventName = keyof Events
  export type Input<Name extends EventName> = Readonly<Events[Name]['input']>
  export type Output<Name extends EventName> = Events[Name]['result']

  /** Sets a hook. It works only while `register` runs. */
  export interface On {
    <Name extends EventName>(event: Name, hook: Hook<Name>): Registration<Name>
    <Tool extends keyof Tools>(
      event: 'tool.call',
      filter: { tool: Tool | readonly Tool[] } & Filter<Tools[Tool]>,
      hook: Hook<'tool.call', Readonly<ToolCall<Tool>>>,
    ): Registration<'tool.call'>
    <Name extends EventName>(event: Name, filter: Filter<Input<Name>>, hook: Hook<Name>): Registration<Name>
    (pattern: `${string}*` | `!${string}`, hook: Hook<EventName>): Registration<EventName>
  }

  /** A part of an event. Each field is a value, a list of values, a pattern or a further part. */
  export type Filter<Event> = { [Key in keyof Event]?: Test<Event[Key]> | readonly Test<Event[Key]>[] }
  type Test<Field> = Field extends string ? string | RegExp : Field extends object ? Filter<Field> : Field

  export type Hook<Name extends EventName, Event = Input<Name>, More = unknown> = (
    $: EngineInterface,
    e: Event,
    next: Next<Name, Event> & More,
  ) => Output<Name> | Promise<Output<Name>>

  /** Runs the rest of the chain, once. */
  export interface Next<Name extends EventName, Event> {
    (e: Event): Promise<Output<Name>>
    /** Aborts when no one waits for this event any more. */
    readonly signal: AbortSignal
  }

  export interface Registration<Name extends EventName> {
    /** Answers for the hook if that throws. Without it, a guard's error refuses the call. */
    catch(handler: Hook<Name, Input<Name>, Failure>): void
  }

  export interface Failure {
    readonly error: { kind: string; message: string }
    /** Whether the hook had called `next`. */
    readonly called: boolean
  }

  /** The inputs of the usual tools. Every agent's calls come in this form. */
  export interface Tools {
    Bash: { command: string; description?: string; timeout?: number; run_in_background?: boolean }
    Edit: { file_path: string; old_string: string; new_string: string; replace_all?: boolean }
    Glob: { pattern: string; path?: string }
    Grep: { pattern: string; path?: string; glob?: string }
    NotebookEdit: { notebook_path: string; new_source: string }
    PowerShell: { command: string }
    Read: { file_path: string; offset?: number; limit?: number }
    WebFetch: { url: string; prompt: string }
    Write: { file_path: string; content: string }
  }

  type ToolCall<Tool> = Tool extends keyof Tools ? { tool: Tool } & Caller & Tools[Tool] : never
  type Caller = { tool_use_id: string; agentId?: string }
  type AnyToolCall = { tool: string; [field: string]: unknown } & Caller

  type Classic<Name extends string> = { hook_event_name: Name; session_id: string; cwd: string }
  type AfterTool = { tool_name: string; tool_input: Record<string, unknown>; tool_use_id: string }

  interface Inputs {
    'agent.spawn': { subagentType: string; prompt: string }
    'command.run': { command: string; args: string }
    'prompt.submit': { text: string; context?: readonly string[] }
    'session.compact': { trigger: 'manual' | 'auto'; instructions?: string }
    'session.end': { reason: string; sessionId: string }
    'session.start': { cwd: string; surface: string; isInteractive: boolean }
    'tool.call': AnyToolCall
    'tool.check': { tool: string; input: Record<string, unknown> } & Caller
    'turn.complete': { answer: string; durationMs: number; isAborted: boolean; turnId: string }
    'turn.start': { text: string; turnId: string }
    'ui.render': { component: 'AbovePrompt'; surface: string; props: { bodyColumns: number; maxRows: number; isWorking: boolean } }
    'classic.PostToolUse': Classic<'PostToolUse'> & AfterTool & { tool_response: unknown }
    'classic.PostToolUseFailure': Classic<'PostToolUseFailure'> & AfterTool & { error: string }
    'classic.PreCompact': Classic<'PreCompact'> & { trigger: 'manual' | 'auto' }
    'classic.PreToolUse': AnyToolCall
    'classic.SessionEnd': Classic<'SessionEnd'> & { reason: string }
    'classic.SessionStart': Classic<'SessionStart'> & { source: string }
    'classic.Stop': Classic<'Stop'> & { stop_hook_active: boolean; last_assistant_message: string }
    'classic.SubagentStart': Classic<'SubagentStart'> & { agent_type: string }
    'classic.SubagentStop': Classic<'SubagentStop'> & { agent_type: string }
    'classic.UserPromptSubmit': Classic<'UserPromptSubmit'> & { prompt: string }
  }

  /** The keys of a result that take effect. */
  interface Effects {
    /** Text for the model. */
    additionalContext: readonly string[]
    /** Why a person must approve. */
    ask: string
    /** Why not, for the model to read. */
    block: string
    /** Text for the model. */
    context: readonly string[]
    /** `allow` lifts no refusal. */
    decision: 'allow' | 'ask' | 'deny'
    /** Why not, and what to do instead. */
    deny: string
    /** Why the prompt is not sent. */
    drop: string
    preventContinuation: boolean
    result: unknown
    text: string
    updatedMCPToolOutput: unknown
    updatedToolOutput: unknown
  }

  /** What else `next` tells of these events. */
  interface Reports {
    'tool.call': { text?: string; isError?: boolean }
    'turn.complete': { text?: string }
    'tool.check': { reason?: string }
    'classic.PreToolUse': { updatedInput?: Record<string, unknown> }
  }

  type Result<Name, Keys extends keyof Effects> = Name extends 'ui.render'
    ? RenderElement
    : Partial<Pick<Effects, Keys>> & (Name extends keyof Reports ? Reports[Name] : object)

  export interface EngineInterface {
    plugin: { readonly name: string; readonly root: string }
  }

  /** Times are in milliseconds, and a relative path starts at the project's root. */
  interface Calls {
    'clock.after': (delay: number, run: () => unknown) => Timer
    'clock.every': (period: number, run: () => unknown) => Timer
    'clock.now': () => Promise<number>
    'clock.sleep': (delay: number) => Promise<void>
    'command.register': (command: { name: string; description: string; argumentHint?: string }) => Promise<unknown>
    'env.get': (name: string) => Promise<string | undefined>
    'fs.exists': (path: string) => Promise<boolean>
    'fs.list': (folder?: string) => Promise<{ name: string; kind: FileKind }[]>
    'fs.read': (path: string) => Promise<string>
    'fs.stat': (path: string) => Promise<{ kind: FileKind; size: number; mtimeMs: number }>
    'fs.write': (path: string, text: string) => Promise<void>
    'http.fetch': (url: string, init?: FetchInit) => Promise<Fetched>
    'process.run': (argv: readonly string[], init?: RunInit) => Promise<Ran>
    'session.cwd': () => Promise<string>
    'session.id': () => Promise<string>
    'session.root': () => Promise<string>
    'session.surface': () => Promise<string | null>
    'session.surfaces': () => Promise<string[]>
    'session.turns': () => Promise<number>
    'state.get': <Value = unknown>(name: StateName) => Promise<{ value?: Value }>
    'state.set': (name: StateName, value: unknown) => Promise<unknown>
    'store.delete': (key: string) => Promise<void>
    'store.get': (key: string) => Promise<unknown>
    'store.keys': () => Promise<string[]>
    'store.set': (key: string, value: unknown) => Promise<void>
    'tool.register': (tool: { name: string; description: string; inputSchema?: object; isDeferred?: boolean }) => Promise<unknown>
    'ui.ask': (question: string, choices?: readonly string[]) => Promise<string>
    'ui.invalidate': (event: 'ui.render') => void
    'ui.log': (text: string) => void
    'ui.notify': (text: string, options?: { title?: string }) => Promise<unknown>
    'ui.resolve': (e: Input<'ui.render'>) => Elements
    'ui.status': (text: string | undefined) => void
    'ui.toast': (text: string) => void
  }

  export type Timer = { cancel(): void }
  export type FileKind = 'file' | 'dir' | 'other'
  export type FetchInit = { method?: string; headers?: Record<string, string>; body?: string }
  export type Fetched = { ok: boolean; status: number; headers: Record<string, string>; text: string }
  export type RunInit = { cwd?: string; stdin?: string; timeoutMs?: number }
  export type Ran = { exitCode: number; stdout: string; stderr: string }

  export type StateName = { readonly plugin: string; readonly key: string }

  /** A value that lasts for the session, through reloads. A change draws the band again. */
  export interface Atom<Value> {
    readonly ref: StateName
    readonly initial: Value
  }
  export function atom<Value>(name: StateName, initial: Value): Atom<Value>
  export function read<Value>($: EngineInterface, atom: Atom<Value>): Promise<Value>
  export function update<Value>($: EngineInterface, atom: Atom<Value>, change: (old: Value) => Value): Promise<Value>

  export type RenderElement = { readonly type: string }
  export type Child = RenderElement | string | number | boolean | null | undefined | readonly Child[]
  export type Component<Props> = (props: Props & { key?: string; children?: Child }) => RenderElement
  export type BoxProps = { flexDirection?: 'row' | 'column'; gap?: number; paddingX?: number; borderColor?: string }
  export type TextProps = { color?: string; bold?: boolean; dimColor?: boolean }
}

declare namespace JSX {
  type Element = import('claude-code').RenderElement
  interface ElementChildrenAttribute {
    children: unknown
  }
}

declare function h(type: unknown, props?: object | null, ...children: import('claude-code').Child[]): JSX.Element
declare const Fragment: import('claude-code').Component<object>

interface AbortSignal {
  readonly aborted: boolean
  readonly reason: unknown
  addEventListener(type: 'abort', listener: () => void): void
}
declare class AbortController {
  readonly signal: AbortSignal
  abort(reason?: unknown): void
}
declare class TextEncoder {
  encode(text?: string): Uint8Array
}
declare class TextDecoder {
  decode(bytes?: Uint8Array): string
}
declare class URL {
  constructor(url: string, base?: string)
  hash: string
  host: string
  hostname: string
  href: string
  readonly origin: string
  pathname: string
  port: string
  protocol: string
  search: string
}
declare function setTimeout(run: () => unknown, delay?: number): number
declare function setInterval(run: () => unknown, period?: number): number
declare function clearTimeout(timer: number | undefined): void
declare function clearInterval(timer: number | undefined): void
declare const console: Record<'debug' | 'error' | 'info' | 'log' | 'warn', (...values: unknown[]) => void>
declare function atob(base64: string): string
declare function btoa(text: string): string
declare function structuredClone<Value>(value: Value): Value
