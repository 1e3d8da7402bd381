export type None = Record<string, never>;
export type Method<Params, Result> = { params: Params; result: Result };
