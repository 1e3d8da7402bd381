function quantile(samples: number[], share: number): number {
  const sorted = samples.toSorted((one, other) => one - other);
  const place = (sorted.length - 1) * share;
  const [below, above] = [sorted[Math.floor(place)]!, sorted[Math.ceil(place)]!];
  return below + (above - below) * (place % 1);
}

export const median = (samples: number[]): number => quantile(samples, 0.5);

/** Round by round, so that a slow moment of the machine falls on both sides. */
export const minus = (these: number[], those: number[]): number[] => these.map((each, round) => each - those[round]!);
export const over = (these: number[], those: number[]): number[] => these.map((each, round) => each / those[round]!);

/** The median, then the quartiles. */
export function spread(samples: number[], digits = 1): string {
  const [low, middle, high] = [0.25, 0.5, 0.75].map((share) => quantile(samples, share).toFixed(digits));
  return samples.length > 1 ? `${middle} (${low} to ${high})` : `${middle}`;
}
