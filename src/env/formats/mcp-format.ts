import { referencedName } from '../../secrets/reference';
import { applyEdits, type Edit } from '../text-file';
import type { Format } from './format';
import { type Server, serversIn } from './mcp-servers';

const ADDED_ARGS = /^(?:, "args": |\r?\nargs = )\[$/;

const isWrapped = ({ command, args }: Server): boolean =>
  /(?:^|[/\\])cw$/.test(command.value) && args[0]?.value === 'inject';
const endOfWrapper = (server: Server): number =>
  isWrapped(server) ? server.args.findIndex(({ value }) => value === '--') : -1;
const wordsOf = ({ command, args }: Server): string[] => [command, ...args].map(({ value }) => value);
/** The server's own command, without `cw inject`. */
const commandOf = (server: Server): string[] =>
  wordsOf(server).slice(endOfWrapper(server) < 0 ? 0 : endOfWrapper(server) + 2);

/** Puts `cw inject … --` before a server's command. It only inserts text, so `unwrap` gives the same bytes back. */
function wrap(server: Server, text: string, wrapper: string[], isToml: boolean): Edit[] {
  const { command, args, argsAt } = server;
  const [program = '', ...added] = wrapper.map((word) => JSON.stringify(word));
  const words = [...added, text.slice(command.start, command.end)].join(', ');
  const replaced = (by: string): Edit => ({ ...command, text: by });
  if (argsAt === 'inline') return [replaced(`${program}, ${words}`)];
  if (argsAt !== undefined)
    return [replaced(program), { start: argsAt, end: argsAt, text: args.length > 0 ? `${words}, ` : `${words} ` }];
  return [replaced(`${program}${isToml ? `${text.includes('\r\n') ? '\r' : ''}\nargs = ` : ', "args": '}[${words}]`)];
}

function unwrap(server: Server, text: string): Edit[] {
  const { command, args, argsAt } = server;
  const [first, original] = [args[0], args[endOfWrapper(server) + 1]];
  if (!first || !original) return [];
  const restored = { ...command, text: text.slice(original.start, original.end) };
  if (argsAt === 'inline') return [{ ...restored, end: original.end }];
  if (ADDED_ARGS.test(text.slice(command.end, first.start)) && text[original.end] === ']')
    return [{ ...restored, end: original.end + 1 }];
  const gap = /^(?:\s*,)? ?/.exec(text.slice(original.end))?.[0] ?? '';
  return [restored, { start: first.start, end: original.end + gap.length, text: '' }];
}

export const format: Format = {
  slots: (path, { text }) =>
    serversIn(path, text)
      .flatMap((server) => {
        const command = commandOf(server);
        const obstacle = command.some((word) => word.includes('${'))
          ? "the harness fills in the server's command"
          : undefined;
        return server.env.map((variable) => ({ ...variable, command, obstacle }));
      })
      .sort((one, other) => one.start - other.start),

  spellings: (value, like) => [
    ...(like.startsWith("'") && !/['\n]/.test(value) ? [`'${value}'`] : []),
    JSON.stringify(value),
  ],

  adapt(path, text, names, cw) {
    const isOurs = (server: Server): boolean =>
      endOfWrapper(server) > 1 &&
      server.args.slice(1, endOfWrapper(server)).every(({ value }) => names.has(value.replace(/^\+(?:\w+=)?/, '')));
    const bare = applyEdits(
      text,
      serversIn(path, text)
        .filter(isOurs)
        .flatMap((server) => unwrap(server, text)),
    );
    const edits = serversIn(path, bare).flatMap((server) => {
      const wanted = server.env.flatMap(({ key, value }) => {
        const name = referencedName(value);
        return name && names.has(name) ? [`+${key}=${name}`] : [];
      });
      return wanted.length > 0 ? wrap(server, bare, [cw, 'inject', ...wanted, '--'], path.endsWith('.toml')) : [];
    });
    return applyEdits(bare, edits);
  },
};
