import { Flags } from '@oclif/core';
import { CwCommand } from '../cli/command';
import { becomeRunner } from '../cli/runner';

/** These flags are for help and completion. The agent parses them, in `src/inject/arguments.ts`. */
export default class Inject extends CwCommand {
  static override summary = 'Run a command with secrets in its environment, and mask them in its output';
  static override description =
    '+NAME sets the variable NAME to that secret, and +VARIABLE=NAME sets another. ' +
    'A variable that holds cw://NAME gets the value too.';
  static override usage = 'inject [+NAME...] [FLAGS] -- COMMAND [ARG...]';
  static override examples = ['cw inject +API_TOKEN -- ./deploy.sh', 'cw inject --env-file .env -- npm start'];
  static override enableJsonFlag = false;
  static override strict = false;
  static override flags = {
    'env-file': Flags.string({
      description: 'Set the variables of this .env file, with each cw://NAME filled in',
      helpValue: 'FILE',
      multiple: true,
    }),
    template: Flags.string({
      description: "Fill in a copy of FILE, in memory. Its path replaces FILE in the command, and is VARIABLE's value",
      helpValue: '[VARIABLE=]FILE',
      multiple: true,
    }),
    timeout: Flags.string({ description: 'End the command after this long, such as 30s or 5m', helpValue: 'DURATION' }),
    'max-output': Flags.string({ description: 'Drop the output beyond this size, such as 64k', helpValue: 'SIZE' }),
    'clean-env': Flags.boolean({
      description: 'Pass on only PATH, HOME, and the user, language and terminal settings',
    }),
  };

  run(): never {
    becomeRunner('inject', this.argv);
  }
}
