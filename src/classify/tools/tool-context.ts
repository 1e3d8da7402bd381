import type { PlannedPush } from '../../git/push-target';
import type { Verdict } from '../classes';
import type { Parsed } from '../parse';
import type { Classification, Target } from '../types';

/** The arguments that an alias stands for, or why they cannot be told. */
export type Expansion = { args: string[] } | { why: string };

/** What a tool's config and folder add to one invocation. */
export interface ToolContext {
  /** The alias that the first `wordCount` command words name, if there is one. */
  alias?(parsed: Parsed, args: string[], wordCount: number): Promise<Expansion | undefined>;
  /** Whether the tool would hand this word to a program of the user's. Only where that is all that could take it. */
  hasPlugin?(word: string, parsed: Parsed): boolean | Promise<boolean>;
  /** The command with the flags that config adds to it. */
  withDefaults?(parsed: Parsed): Promise<Parsed>;
  /** The class that config gives the command at the least. */
  floor?(parsed: Parsed): Promise<Verdict | undefined>;
  /** For a push: what goes where. */
  push?(parsed: Parsed): Promise<PlannedPush | undefined>;
  target(parsed: Parsed, classification: Classification): Promise<Target>;
}
