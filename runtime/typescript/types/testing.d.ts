declare module 'claude-code/testing' {
  import type { Calls, EventName, Filter, Input, Options, Output } from 'claude-code'

  export function test(name: string, body: Body): void
  export function test(name: string, setting: { options?: Options }, body: Body): void
  export function describe(name: string, body: () => void): void
  export function expect(actual: unknown): Matchers & { not: Matchers }

  /** `$` raises events, and `on` answers for the world beneath the mod. */
  export type Body = ($: Raisers, on: Answer) => unknown

  type Noun<Name> = Name extends `${infer First}.${string}` ? First : never
  export type Raisers = {
    [First in Noun<EventName>]: {
      [Name in EventName as Name extends `${First}.${infer Verb}` ? Verb : never]: (
        e?: Partial<Input<Name>>,
      ) => Promise<Output<Name>>
    }
  }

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
    'env.get': { name: string }
    'fs.exists': { path: string }
    'fs.read': { path: string }
    'fs.write': { path: string; text: string }
    'http.fetch': { url: string }
    'process.run': { argv: readonly string[] }
    'ui.status': { text?: string }
    'ui.toast': { text: string }
  }

  export const mock: {
    /** A clock that moves only when the test says. */
    clock(on: Answer, start?: { now?: number }): { advance(milliseconds: number): Promise<void> }
    store(on: Answer, values?: Record<string, unknown>): void
    env(on: Answer, variables: Record<string, string>): void
  }

  export interface Matchers {
    toBe(expected: unknown): void
    toBeDefined(): void
    toBeFalsy(): void
    toBeGreaterThan(bound: number): void
    toBeLessThan(bound: number): void
    toBeTruthy(): void
    toBeUndefined(): void
    toContain(part: unknown): void
    toEqual(expected: unknown): void
    toHaveLength(length: number): void
    toMatch(pattern: string | RegExp): void
    toMatchObject(part: object): void
    toThrow(message?: string | RegExp): void
  }
}
