const BUSY_AFTER_CALLS = 500;
let calls = 0;

/**
 * Under a flood of calls V8 lets its old space grow to four times what is live. This holds it to one and a half.
 * A changed flag makes Node compile its own modules anew, so it waits until the agent has proved busy.
 */
export function boundHeapOnceBusy(): void {
  if (++calls === BUSY_AFTER_CALLS) process.getBuiltinModule('node:v8').setFlagsFromString('--heap-growing-percent=50');
}
