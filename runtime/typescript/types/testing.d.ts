declare module 'claude-code/testing' {
  import type { Calls, EventName, Filter, Input, Options, Output } from 'claude-code'

  export function test(name: string, body: Body): void
  export function test(name: string, setting: { options?: Options; timeoutMs?: number }, body: Body): void
  export function describe(name: string, body: () => void): void

  export const expect: {
    (actual: unknown, message?: string): Checks<void> & Record<'resolves' | 'rejects', Checks<Promise<void>>>
    any(type: Function): unknown
    anything(): unknown
    arrayContaining(items: readonly unknown[]): unknown
    objectContaining(part: object): unknown
    stringContaining(part: string): unknown
    stringMatching(pattern: string | RegExp): unknown
  }

  /** `$` raises events, and `on` answers for the world beneath the mod. */
  export type Body = ($: Raisers, on: Answer) => unknown

  type Noun<Name> = Name extends `${infer First}.${string}` ? First : never
  export type Raisers = {
    [First in Noun<EventName>]: {
      [Name in EventName as Name extends `${First}.${infer Verb}` ? Verb : never]: (
        e?: Partial<Input<Name>>,
      ) => Promise<Output<Name>>
    }
  } & { ui: { mount(e: Record<string, unknown>): Promise<Drawing> } }

  export interface Drawing {
    find(query: Query): Promise<Found | undefined>
    findAll(query: Query): Promise<Found[]>
    unmount(): Promise<void>
  }
  type Query = { type?: string; key?: string; text?: string | RegExp }
  type Found = { type: string; text: string; props: Record<string, unknown> }

  export interface Answer {
    <Name extends EventName>(event: Name, hook: Answering<Input<Name>, Output<Name>>): void
    <Name extends EventName>(event: Name, filter: Filter<Input<Name>>, hook: Answering<Input<Name>, Output<Name>>): void
    <Name extends keyof Calls>(call: Name, hook: Answering<Asked<Name>, Given<Name>>): void
  }
  type Answering<Event, Result> = ($: Raisers, e: Event) => Result | Promise<Result>
  type Given<Name extends keyof Calls> = { value: Awaited<ReturnType<Calls[Name]>> } | { deny: string }
  type Asked<Name> = Name extends keyof Arguments ? Arguments[Name] : Record<string, unknown>

  /** What a test's hook is told of a call on `$`. */
  interface Arguments {
    'command.register': { name: string }
    'env.get': { name: string }
    'fs.exists': { path: string }
    'fs.read': { path: string }
    'fs.write': { path: string; text: string }
    'http.fetch': { url: string }
    'process.run': { argv: readonly string[] }
    'tool.register': { name: string }
    'ui.status': { text?: string }
    'ui.toast': { text: string }
  }

  export const mock: {
    /** A clock that moves only when the test says. */
    clock(on: Answer, start?: { now?: number }): Clock
    store(on: Answer, values?: Record<string, unknown>): void
    env(on: Answer, variables: Record<string, string>): void
  }

  export interface Clock {
    now(): number
    advance(milliseconds: number): Promise<void>
    set(time: number): Promise<void>
    /** Lets all that is due run. */
    settle(): Promise<void>
  }

  type Checks<Done> = Matchers<Done> & { not: Matchers<Done> }

  export interface Matchers<Done> {
    toBe(expected: unknown): Done
    toBeDefined(): Done
    toBeFalsy(): Done
    toBeGreaterThan(bound: number): Done
    toBeGreaterThanOrEqual(bound: number): Done
    toBeInstanceOf(type: Function): Done
    toBeLessThan(bound: number): Done
    toBeLessThanOrEqual(bound: number): Done
    toBeNaN(): Done
    toBeNull(): Done
    toBeTruthy(): Done
    toBeUndefined(): Done
    toContain(part: unknown): Done
    toContainEqual(item: unknown): Done
    toEndWith(suffix: string): Done
    toEqual(expected: unknown): Done
    toHaveLength(length: number): Done
    toHaveProperty(path: string, value?: unknown): Done
    toMatch(pattern: string | RegExp): Done
    toMatchObject(part: object): Done
    toStartWith(prefix: string): Done
    toStrictEqual(expected: unknown): Done
    toThrow(expected?: string | RegExp | Function): Done
  }
}
