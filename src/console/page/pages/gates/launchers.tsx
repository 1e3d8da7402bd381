import { AppWindow, Bot, type LucideIcon, Plus, SquareTerminal } from 'lucide-react';
import { type ReactElement, useState } from 'react';
import { contained } from '../../../../gate/describe';
import { levelOf } from '../../../../policy/decide';
import { type LauncherKind, type Level, LEVELS, type Policy } from '../../../../policy/types';
import { call } from '../../link';
import { ActionButton, perform } from '../../parts/actions';
import { Empty, Panel, Table } from '../../parts/basics';
import { Field, FieldError, Form } from '../../parts/form';
import { capitalised, launcherName } from '../../text';

const KINDS: Record<LauncherKind, string> = { 'ai-harness': 'AI harness', terminal: 'Terminal', app: 'App' };
const ICONS: Record<LauncherKind, LucideIcon> = { 'ai-harness': Bot, terminal: SquareTerminal, app: AppWindow };
const MEANINGS: Record<Level, string> = {
  deny: 'only local commands',
  read: 'asks before a write',
  trusted: 'asks before it destroys or reveals',
  full: 'never asks',
};

function LevelSelect({ policy, launcher, tool }: { policy: Policy; launcher: string; tool: string }): ReactElement {
  const level = levelOf(policy, { launcher, tool, kind: policy.launchers[launcher]?.kind ?? null }) ?? 'deny';
  const what = `${launcherName(launcher)} for ${tool === '*' ? 'all tools' : tool}`;
  const set = async (chosen: Level): Promise<string> => {
    await call('policy.set', { key: launcher, tool, level: chosen });
    return `Set ${what} to ${capitalised(chosen)}.`;
  };
  return (
    <select
      className={`level ${level}`}
      aria-label={`Level of ${what}`}
      value={level}
      onChange={({ target }) => void perform(() => set(target.value as Level))}
    >
      {LEVELS.map((each) => (
        <option key={each} value={each}>
          {capitalised(each)}
        </option>
      ))}
    </select>
  );
}

async function enrol(value: (name: string) => string): Promise<string> {
  const key = value('key').trim();
  if (!key) throw new FieldError('key', 'the key is empty');
  await call('policy.enroll', { key, kind: value('kind') as LauncherKind });
  return `Enrolled ${launcherName(key)}.`;
}

export function Launchers({ policy }: { policy: Policy }): ReactElement {
  const [isAdding, setAdding] = useState(false);
  const launchers = Object.entries(policy.launchers);
  const tools = [
    ...new Set(['*', ...Object.keys(policy.pins), ...launchers.flatMap(([, { levels }]) => Object.keys(levels))]),
  ];
  const add = (
    <button onClick={() => setAdding(true)}>
      <Plus /> Enrol a launcher
    </button>
  );
  return (
    <Panel title="Launchers" note="A launcher that is not enrolled is asked for every remote command." actions={add}>
      {isAdding && (
        <Form
          title="Enrol a launcher"
          submit="Enrol"
          onSubmit={enrol}
          onClose={() => setAdding(false)}
          blame={{ kind: /cannot be enrolled/, key: /./ }}
        >
          <Field
            name="key"
            label="Key"
            placeholder="harness:claude-code"
            hint="What cw whoami prints in that program."
          />
          <Field name="kind" label="Kind" options={KINDS} hint="A terminal starts at Trusted, the others at Read." />
        </Form>
      )}
      {launchers.length === 0 ? (
        <Empty icon={SquareTerminal} title="No launcher is enrolled" text="Enrol your terminal first." />
      ) : (
        <Table label="Levels" columns={['Launcher', 'All tools', ...tools.slice(1), '']}>
          {launchers.map(([key, { kind }]) => {
            const Icon = ICONS[kind];
            const remove = async (): Promise<string> => (
              await call('policy.unenroll', { key }),
              `Removed ${launcherName(key)}.`
            );
            return (
              <tr key={key}>
                <th scope="row" className="wide">
                  <div className="named">
                    <span className="tile">
                      <Icon />
                    </span>
                    <div>
                      <strong>{launcherName(key)}</strong>
                      <p className="quiet clipped" title={contained(key)}>
                        {KINDS[kind]} · {contained(key)}
                      </p>
                    </div>
                  </div>
                </th>
                {tools.map((tool) => (
                  <td key={tool}>
                    <LevelSelect policy={policy} launcher={key} tool={tool} />
                  </td>
                ))}
                <td className="end">
                  <ActionButton
                    look="ghost"
                    label={`Remove ${launcherName(key)}`}
                    question="Its levels go too."
                    action={remove}
                  >
                    Remove
                  </ActionButton>
                </td>
              </tr>
            );
          })}
        </Table>
      )}
      <ul className="legend">
        {LEVELS.map((level) => (
          <li key={level}>
            <strong>{capitalised(level)}</strong> {MEANINGS[level]}
          </li>
        ))}
      </ul>
    </Panel>
  );
}
