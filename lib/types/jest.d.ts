/** Jest's Node environment, with each test recorded. Name it as `testEnvironment`, or extend it. */
declare class LooptraceEnvironment {
  constructor(config: unknown, context: unknown);
  global: typeof globalThis;
  setup(): Promise<void>;
  teardown(): Promise<void>;
  handleTestEvent(event: unknown, state: unknown): void | Promise<void>;
}
export = LooptraceEnvironment;
