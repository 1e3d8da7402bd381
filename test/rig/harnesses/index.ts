import { existsSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../../src/classify/types';
import type { Outcome } from '../../../src/demo/launcher/running';
import { checkout } from '../tools';
import type { World } from '../world';
import { type Driver, DRIVERS, type HarnessId } from './drivers';
import { MockModel } from './mock-model';
import type { ToolCall } from './wires';

export { type HarnessId, REAL_HARNESSES } from './drivers';

/** A shell line, a read with the harness's own tool, a tool of CmdWarden's MCP server, or any tool. */
export type Action = string | { read: string } | { mcp: string; args?: object } | ToolCall;
/** A function gets the results so far, and runs while the harness waits for the model. */
export type Step = Action | ((results: string[]) => Action | Promise<Action>);

export interface RunOptions {
  sandbox?: boolean;
  /** `undefined` removes a variable. */
  env?: Environment;
  /** Changes the command line, as in `([program, ...args]) => ['cw', 'run', program, '--', ...args]`. */
  argv?: (usual: string[]) => string[];
}

export interface Conversation extends Outcome {
  /** What the model saw of each step. */
  results: string[];
  /** Everything that was sent to the model. */
  sent: string;
}

const fetched = (path: string) => join(checkout, '.cache/tools', path);

/** A real harness in a world, with a mock model. It runs one conversation at a time. */
export class RealHarness {
  readonly key: string;
  /** On the world's PATH. */
  readonly program: string;
  private readonly driver: Driver;
  private readonly model = new MockModel();
  private url = '';

  private constructor(
    private readonly world: World,
    readonly id: HarnessId,
  ) {
    this.driver = DRIVERS[id];
    this.key = `harness:${id}`;
    this.program = join(world.bin, this.driver.program);
  }

  /** Puts it and the Node that it needs on PATH, and writes its settings. Call it before anything edits those. */
  static async install(world: World, id: HarnessId) {
    const harness = new RealHarness(world, id);
    const links = {
      [harness.program]: fetched(`harnesses/node_modules/.bin/${harness.driver.program}`),
      [join(world.bin, 'node')]: fetched('node22/bin/node'),
      [join(world.bin, 'socat')]: fetched('sandbox/bin/socat'),
    };
    for (const [link, target] of Object.entries(links)) {
      if (!existsSync(target)) throw new Error(`${target} is missing. Run \`npm run test:full\`.`);
      rmSync(link, { force: true });
      symlinkSync(realpathSync(target), link);
    }
    harness.url = `http://127.0.0.1:${await world.listen(harness.model.server)}`;
    for (const [path, content] of Object.entries(harness.driver.files(harness.url))) world.write(path, content);
    return harness;
  }

  /** Starts it from the terminal. The model takes the steps in order, then says "done". */
  async run(steps: Step[], { sandbox = false, env, argv = (usual) => usual }: RunOptions = {}): Promise<Conversation> {
    const { world, driver, model } = this;
    model.sent.length = model.results.length = 0;
    model.failure = undefined;
    model.script = async (results, tools) => {
      const step = steps[results.length];
      return step === undefined ? step : this.callFor(typeof step === 'function' ? await step(results) : step, tools);
    };
    const outcome = await world.terminal.sh(argv([driver.program, ...driver.args({ sandbox })]), {
      env: { CLAUDE_CODE_TMPDIR: world.env.TMPDIR, ...driver.env(this.url), ...env },
    });
    if (model.failure) throw model.failure;
    if (model.results.length < steps.length) {
      throw new Error(`${this.id} ended after ${model.results.length} steps: ${outcome.stderr}${outcome.stdout}`);
    }
    return { ...outcome, results: [...model.results], sent: model.sent.join('\n') };
  }

  private callFor(action: Action, tools: Omit<ToolCall, 'args'>[]): ToolCall {
    if (typeof action === 'string') return this.driver.shell(action);
    if ('read' in action) return this.driver.read(action.read);
    if (!('mcp' in action)) return action;
    const fullName = ({ name, namespace = '' }) => namespace + name;
    const tool = tools.find((each) => fullName(each).includes('cmdwarden') && each.name.endsWith(action.mcp));
    if (!tool) throw new Error(`${this.id} offers no MCP tool ${action.mcp}, only ${tools.map(fullName).join(', ')}`);
    return { name: tool.name, namespace: tool.namespace, args: action.args ?? {} };
  }
}
