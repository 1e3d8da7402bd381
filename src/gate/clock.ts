/** Less than this is rounding, or a clock being tuned. */
const STEP_MS = 1000;

const leadNow = (): number => Date.now() - performance.now();
let lead = leadNow();
let setBack = 0;

/**
 * The time for deadlines in memory: the wall clock, plus all that it was set back by. A monotonic clock would not do,
 * since it stops while the machine sleeps.
 */
export function steadyNow(): number {
  const step = lead - (lead = leadNow());
  if (step > STEP_MS) setBack += Math.round(step);
  return Date.now() + setBack;
}

/** A steady time as the wall clock now has it. */
export function wallTime(steady: number): string {
  return new Date(steady - setBack).toISOString();
}
