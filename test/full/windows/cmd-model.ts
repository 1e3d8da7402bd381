// What Microsoft's cmd and C runtime make of a line, where Wine's cmd differs. Written from their documentation.

/** On a command line, a name that is no variable stays, and the search goes on after its first `%`. */
function expand(line: string, variables: Record<string, string>) {
  let done = '';
  for (let at = 0; at < line.length;) {
    const [whole = '', name = '', from, length] = /^%([^%:]+)(?::~(\d*),(\d*))?%/.exec(line.slice(at)) ?? [];
    const value = variables[name.toUpperCase()];
    if (value === undefined) done += line[at++];
    else {
      done += from === undefined ? value : value.slice(+from, +from + +length!);
      at += whole.length;
    }
  }
  return done;
}

/** Throws for a character outside quotes that cmd would act on. */
function assertPlain(line: string) {
  const bare = line.replace(/"[^"]*("|$)/g, '');
  if (/[&|<>^()]/.test(bare)) throw new Error(`cmd would act on ${bare}`);
}

function split(line: string) {
  const words: string[] = [];
  let [word, quoted] = [undefined as string | undefined, false];
  for (let at = 0; at < line.length;) {
    const [run, slashes] = /^(\\*)"/.exec(line.slice(at)) ?? [line[at]!];
    at += run.length;
    if (slashes !== undefined) {
      word = (word ?? '') + slashes.slice(0, slashes.length >> 1);
      if (slashes.length % 2) word += '"';
      else if (quoted && line[at] === '"') word += line[at++];
      else quoted = !quoted;
    } else if (quoted || !/[ \t]/.test(run)) word = (word ?? '') + run;
    else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return word === undefined ? words : [...words, word];
}

/** The arguments of the program to which a batch file passes `%*`. cmd does not expand those a second time. */
export function throughBatchFile(cmdLine: string, variables: Record<string, string>) {
  const [, command] = /^cmd\.exe \/d \/e:on \/v:off \/s \/c "(.*)"$/s.exec(cmdLine)!;
  const line = expand(command!, variables);
  assertPlain(line);
  return split(line).slice(1);
}
