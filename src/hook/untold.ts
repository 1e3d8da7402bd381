/** Stands in a word for what only running the line would tell. */
export const UNTOLD = '\uFFFC';
