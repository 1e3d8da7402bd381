import type { Command, Interfaces } from '@oclif/core';
import { shellQuote } from '../diagnostics/printable';
import { spaced } from './usage';

export const SHELLS = ['bash', 'zsh', 'fish'] as const;
export type Shell = (typeof SHELLS)[number];

/** The manifest's commands, and the topics: every command and every group of them. */
export interface Catalogue {
  commands: Pick<Command.Cached, 'id' | 'args' | 'flags'>[];
  topics: Interfaces.Topic[];
}

type Offer = [word: string, description: string];

/**
 * What to offer in each place. A place is named by the command words so far (`cw policy set`), then by the flag that
 * wants a value (`cw audit --class`), `-` for a flag being typed, or the number of arguments before the cursor.
 */
function offersByPlace({ commands, topics }: Catalogue): Map<string, Offer[]> {
  const places = new Map<string, Offer[]>([['cw -', [['--version', 'Show the version']]]]);
  const add = (place: string, offers: Offer[]): unknown => places.set(place, [...(places.get(place) ?? []), ...offers]);
  const plain = (options: readonly string[] = []): Offer[] => options.map((option) => [option, '']);
  for (const { name, description = '' } of topics) {
    const words = ['cw', ...name.split(':')];
    add(`${words.slice(0, -1).join(' ')} 0`, [[words.at(-1) ?? '', description]]);
  }
  for (const path of ['cw', ...topics.map(({ name }) => `cw ${spaced(name)}`)])
    add(`${path} -`, [['--help', 'Show help']]);
  for (const { id, args, flags } of commands) {
    const path = `cw ${spaced(id)}`;
    Object.values(args).forEach(({ options }, index) => add(`${path} ${index}`, plain(options)));
    for (const [name, flag] of Object.entries(flags)) {
      add(`${path} -`, [[`--${name}`, flag.summary ?? flag.description ?? '']]);
      if (flag.type === 'option') add(`${path} --${name}`, plain(flag.options));
    }
  }
  return places;
}

/** A function that prints a place's offers, one a line, and fails for a place that does not exist. */
function shOffers(places: Map<string, Offer[]>, line: (offer: Offer) => string): string {
  const cases = [...places].map(
    ([place, offers]) =>
      `    '${place}') ${offers.length > 0 ? `printf '%s\\n' ${offers.map(line).map(shellQuote).join(' ')}` : ':'} ;;`,
  );
  return `_cw_offers() {
  case $1 in
${cases.join('\n')}
    *) return 1 ;;
  esac
}

_cw_place() {
  local place=cw position=0 flag= current=$1 word
  shift
  for word; do
    if [[ -n $flag ]]; then [[ $word == '=' ]] || flag=
    elif [[ $word == -- ]]; then return
    elif [[ $word == -* ]]; then _cw_offers "$place $word" >/dev/null && flag=$word
    elif _cw_offers "$place $word -" >/dev/null; then place="$place $word"
    else position=$((position + 1))
    fi
  done
  if [[ -n $flag ]]; then echo "$place $flag"
  elif [[ $current == -* ]]; then echo "$place -"
  else echo "$place $position"
  fi
}
`;
}

function bashScript(places: Map<string, Offer[]>): string {
  return `${shOffers(places, ([word]) => word)}
_cw() {
  local current=\${COMP_WORDS[COMP_CWORD]#=}
  local place=$(_cw_place "$current" "\${COMP_WORDS[@]:1:COMP_CWORD-1}")
  COMPREPLY=($(compgen -W "$(_cw_offers "$place")" -- "$current"))
}
complete -F _cw cw cmdwarden`;
}

function zshScript(places: Map<string, Offer[]>): string {
  return `${shOffers(places, (offer) => offer.filter(Boolean).join(':'))}
_cw() {
  local -a offers=(\${(f)"$(_cw_offers "$(_cw_place "$PREFIX" "\${(@)words[2,CURRENT-1]}")")"})
  _describe cw offers
}
compdef _cw cw cmdwarden`;
}

function fishScript(places: Map<string, Offer[]>): string {
  const cases = [...places].map(([place, offers]) => {
    const pairs = offers.flat().map(shellQuote).join(' ');
    return `    case '${place}'\n      ${pairs ? `printf '%s\\t%s\\n' ${pairs}` : 'true'}`;
  });
  return `function __cw_offers
  switch $argv[1]
${cases.join('\n')}
    case '*'
      return 1
  end
end

function __cw_complete
  set -l place cw
  set -l position 0
  set -l flag
  for word in (commandline -opc)[2..]
    if test -n "$flag"
      set flag
    else if test "$word" = --
      return
    else if string match -q -- '-*' $word
      __cw_offers "$place $word" >/dev/null; and set flag $word
    else if __cw_offers "$place $word -" >/dev/null
      set place "$place $word"
    else
      set position (math $position + 1)
    end
  end
  if test -n "$flag"
    __cw_offers "$place $flag"
  else if string match -q -- '-*' (commandline -ct)
    __cw_offers "$place -"
  else
    __cw_offers "$place $position"
  end
end
complete -c cw -c cmdwarden -f -a '(__cw_complete)'`;
}

export function completionScript(shell: Shell, catalogue: Catalogue): string {
  return { bash: bashScript, zsh: zshScript, fish: fishScript }[shell](offersByPlace(catalogue));
}
