import type { Pack, PlaceData } from '../pack-format';
import { lastValue, type Parsed } from '../parse';
import type { Environment, Invocation, Target } from '../types';
import type { ToolContext } from './tool-context';

/** For a tool whose pack says all that there is to say. */
export function declaredContext(pack: Pack, { env }: Invocation): ToolContext {
  return { target: (parsed) => Promise.resolve(declaredTarget(pack, parsed, env)) };
}

function declaredTarget({ places = {} }: Pack, parsed: Parsed, env: Environment): Target {
  const valueOf = ({ flag = '', env: names = [], default: otherwise }: PlaceData = {}): string | undefined =>
    lastValue(parsed, flag) || names.map((name) => env[name]).find(Boolean) || otherwise;
  return { host: hostOf(valueOf(places.host)), profile: valueOf(places.profile), context: valueOf(places.context) };
}

/** Of an address with or without its scheme, as a target spells it. */
export function hostOf(address: string | undefined): string | undefined {
  if (!address) return undefined;
  return URL.parse(address.includes('://') ? address : `https://${address}`)?.host.toLowerCase() || undefined;
}

/** The value that all of these have. A command that acts on several places has none. */
export function sole<T>(values: T[]): T | undefined {
  return new Set(values).size === 1 ? values[0] : undefined;
}
