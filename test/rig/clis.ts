import { join } from 'node:path';
import { checkout } from './tools';

const conda = join(checkout, '.cache/tools/clis/bin');

/** The real tools that have a pack, and glab. `npm run test:full` fetches them with scripts/setup/heavy/clis.mjs. */
export const clis = {
  aws: join(conda, 'aws'),
  /** The Python that has `awscli` and its botocore. */
  awsPython: join(conda, 'python'),
  az: '/usr/bin/az',
  azPython: '/usr/bin/python3',
  docker: join(conda, 'docker'),
  /** docker finds these two once they are linked into `$DOCKER_CONFIG/cli-plugins`. */
  dockerBuildx: join(conda, 'docker-buildx'),
  dockerCompose: join(conda, 'docker-compose'),
  glab: join(conda, 'glab'),
  kubectl: join(conda, 'kubectl'),
  ssh: join(checkout, '.cache/tools/conda/bin/ssh'),
};

/** No telemetry, update check or instance-metadata look-up. Every run of these tools gets it. */
export const QUIET_ENV = {
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_MAX_ATTEMPTS: '1',
  AWS_PAGER: '',
  AZURE_CORE_COLLECT_TELEMETRY: '0',
  AZURE_CORE_SURVEY_MESSAGE: 'false',
  AZURE_EXTENSION_USE_DYNAMIC_INSTALL: 'no',
  DOCKER_CLI_HINTS: 'false',
  DO_NOT_TRACK: '1',
  GLAB_CHECK_UPDATE: 'false',
  GLAB_SEND_TELEMETRY: 'false',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
};
