// What `src/native.rs` gives the files here and the test kit, as `import.meta.native`.

/** A text, and the line of a mod's source that it is about. The line is 0 if none is known. */
interface Placed {
  text: string
  file: string
  line: number
}

/** One mod's hooks. */
interface Registry {
  id: number
  on: (pattern: string, ...rest: unknown[]) => unknown
}

interface ChainEnds {
  origin: { plugin: string; tier: string }
  /** What the last `next` reaches. */
  beneath: (event: any) => unknown
  /** Hears of a hook that is skipped. */
  failed: (owner: string, error: unknown, isMisfit: boolean) => void
}

interface Native {
  digest(algorithm: string, bytes: Uint8Array): Uint8Array<ArrayBuffer>
  /** The IANA name of the person's time zone. */
  timeZone(): string | undefined
  /** In seconds. The zone is the person's by default. */
  utcOffset(zone: string | undefined, atMs: number): number | undefined
  /** The table of what modhost supports. */
  support(): Record<'events' | 'calls' | 'everyCall' | 'elements' | 'lackingElements', string[]> & { site: string }
  /** `api` is the `$` that the hooks get. */
  open(owner: string, api: object): Registry
  /** Evaluates the mod's modules anew, and calls each entry's `register`. */
  load(registry: Registry, entries: string[], options: unknown): Promise<void>
  /** This and `dispatch` close the registries to further hooks. */
  isHooked(registries: Registry[], name: string): boolean
  dispatch(registries: Registry[], name: string, event: unknown, ends: ChainEnds): Promise<any>
  /** Forgets these hooks, and ends every timer. */
  release(registries: Registry[]): void
  /** Resolves once nothing else can run. */
  idle(): Promise<void>
  explain(thrown: unknown): Placed
  caller(text: string): Placed
  note(text: string): void
}

interface ImportMeta {
  native: Native
}
