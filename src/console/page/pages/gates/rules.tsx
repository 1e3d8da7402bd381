import { Plus } from 'lucide-react';
import { type ReactElement, useState } from 'react';
import { COMMAND_CLASSES, type CommandClass } from '../../../../classify/types';
import { contained } from '../../../../gate/describe';
import { describeRule } from '../../../../policy/describe-rule';
import { isInForce } from '../../../../policy/rules';
import type { Effect, Policy, Rule } from '../../../../policy/types';
import { call } from '../../link';
import { ActionButton } from '../../parts/actions';
import { Badge, EFFECT_TONES, Panel, Table } from '../../parts/basics';
import { Field, FieldError, Form } from '../../parts/form';
import { capitalised, launcherName, Time } from '../../text';

const HOUR_MS = 3600_000;
const LIFETIMES = { 0: 'Until removed', 1: '1 hour', 8: '8 hours', 24: '1 day', 168: '7 days' };
const BLAME = { branch: /branches/, repo: /repository/, command: /pack|command/ };

async function addRule(value: (name: string) => string): Promise<string> {
  const given = (name: string): string | undefined => value(name).trim() || undefined;
  const [tool, ...command] = given('command')?.split(/\s+/) ?? [];
  if (!tool) throw new FieldError('command', 'the command is empty');
  if (command.some((word) => word.startsWith('-')))
    throw new FieldError('command', 'a flag is not a command word; for flags, use `cw policy` with `--flag`');
  const [commandClass, hours] = [given('class') as CommandClass | undefined, Number(value('lasts'))];
  const rule = await call('policy.addRule', {
    effect: value('effect') as Effect,
    tool: tool === '*' ? undefined : tool,
    command: command.length > 0 ? command : undefined,
    classes: commandClass && [commandClass],
    launcher: given('launcher'),
    repo: given('repo')?.toLowerCase(),
    branch: given('branch'),
    expiresAt: hours > 0 ? new Date(Date.now() + hours * HOUR_MS).toISOString() : undefined,
  });
  return `Added a rule: ${rule.effect} ${describeRule(rule)}`;
}

export function Rules({ policy, builtIn }: { policy: Policy; builtIn: Rule[] }): ReactElement {
  const [isAdding, setAdding] = useState(false);
  const launchers = Object.fromEntries(Object.keys(policy.launchers).map((key) => [key, launcherName(key)]));
  const classes = Object.fromEntries(COMMAND_CLASSES.map((name) => [name, name]));
  const own = policy.rules.filter(isInForce);
  const add = (
    <button onClick={() => setAdding(true)}>
      <Plus /> Add a rule
    </button>
  );
  return (
    <Panel
      title="Rules"
      note="Add one to refine a level for a command, repository or branch. The strictest match wins."
      actions={add}
    >
      {isAdding && (
        <Form title="New rule" submit="Save rule" onSubmit={addRule} onClose={() => setAdding(false)} blame={BLAME}>
          <Field name="effect" label="Effect" options={{ allow: 'Allow', ask: 'Ask', deny: 'Deny' }} />
          <Field
            name="command"
            label="Command"
            placeholder="gh pr create"
            hint="A tool and its first words, or * for all."
          />
          <Field name="class" label="Class" options={{ '': 'As the command has it', ...classes }} />
          <Field name="launcher" label="Launcher" options={{ '': 'Any launcher', ...launchers }} />
          <Field name="repo" label="Repository" placeholder="Any" hint="Such as acme/widgets or acme/*." />
          <Field name="branch" label="Branch" placeholder="Any" hint="Such as main or feature/*." />
          <Field name="lasts" label="Lasts" options={LIFETIMES} />
        </Form>
      )}
      <Table label="Rules" columns={['Effect', 'Applies to', 'Until', '']}>
        {[...(policy.team?.rules ?? []), ...own, ...builtIn].map((rule) => (
          <tr key={rule.id}>
            <td>
              <Badge tone={EFFECT_TONES[rule.effect]}>{capitalised(rule.effect)}</Badge>
            </td>
            <td className="wide">{contained(describeRule(rule))}</td>
            <td>{rule.expiresAt ? <Time at={rule.expiresAt} /> : <span className="quiet">No end</span>}</td>
            <td className="end">
              {own.includes(rule) ? (
                <ActionButton
                  look="ghost"
                  label={`Remove the rule ${describeRule(rule)}`}
                  question="Remove this rule?"
                  action={async () => (await call('policy.removeRule', { id: rule.id }), 'Removed the rule.')}
                >
                  Remove
                </ActionButton>
              ) : (
                <Badge>{builtIn.includes(rule) ? 'Built in' : 'Team'}</Badge>
              )}
            </td>
          </tr>
        ))}
      </Table>
    </Panel>
  );
}
