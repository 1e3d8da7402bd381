/** A card that appears under someone's fingers must not take their keys for an answer. */
export const GUARD_MS = 500;
