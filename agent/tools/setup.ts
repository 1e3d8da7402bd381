import type { Environment, Invocation } from '../../src/classify/types';
import { attempt } from '../../src/diagnostics/error';
import type { OpenVault } from '../../src/vault/types';
import { isPersonsOwnCommand, type Request } from '../pipeline';
import { callersEnvironment } from '../runs/environment';

/** Where a tool's traffic goes. A harness can edit any of its sources, so only the person's counts. */
export interface Setup {
  /** Endpoints or daemons that the tool is pointed at, beside its service's own. */
  places?: string[];
  /** CA files, and the proxy, from the tool's own settings. */
  authorities?: string[];
  proxy?: string;
  /** Variables for the programs that the agent runs on the person's behalf. */
  variables?: Environment;
  /** Variables that say where the tool keeps its files. */
  files?: Environment;
}

const MAX_PLACES = 500;
const noteOf = (tool: string): string => `setup:${tool}`;

export function rememberedSetup(vault: OpenVault | undefined, tool: string): Setup {
  return vault?.note<Setup>(noteOf(tool)) ?? {};
}

/** Places add up. The rest is as the person last had it. */
export function rememberSetup(vault: OpenVault, tool: string, setup: Setup): Setup {
  const known = rememberedSetup(vault, tool);
  const places = [...new Set([...(known.places ?? []), ...(setup.places ?? [])])].slice(-MAX_PLACES);
  const merged = { ...setup, places };
  // A full disk need not stop the command.
  if (JSON.stringify(merged) !== JSON.stringify(known)) attempt(() => vault.setNote(noteOf(tool), merged));
  return merged;
}

export function invocationOf({ tool, args, call }: Request): Invocation {
  return { tool, args, cwd: call.cwd, env: callersEnvironment(call.env) };
}

/** The caller's setup if the caller is the person, else what the person last had. */
export function personsSetup({ call, tool }: Request, callers: Setup): Setup {
  const vault = call.agent.store.unlocked;
  return vault && isPersonsOwnCommand(call) ? rememberSetup(vault, tool, callers) : rememberedSetup(vault, tool);
}

/** The first place in the caller's setup that the person has never used. */
export function strangePlace(request: Request, callers: Setup): string | undefined {
  const { places = [] } = personsSetup(request, callers);
  return callers.places?.find((place) => !places.includes(place));
}

const setups = new WeakMap<Request, Setup>();

/** Read once, so that a run is sealed for the same places that its request was checked for. */
export function callersSetup(request: Request, read: (invocation: Invocation) => Setup): Setup {
  const setup = setups.get(request) ?? read(invocationOf(request));
  setups.set(request, setup);
  return setup;
}
